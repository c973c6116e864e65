package openstack

import (
	"context"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/subnets"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider/resource"
)

const (
	subnetType = "subnet"
	subnetKey  = "subnet"

	cidrOutput    = "cidr"
	gatewayOutput = "gateway"
	dnsOutput     = "dnsServers"
	networkOutput = "network"
)

func subnetKind() kind {
	return kind{
		Name: subnetType, Requires: neutron, Needs: []string{networkType},
		List: resource.Listing(func(s *session, ctx context.Context, q query) ([]subnets.Subnet, error) {
			options := subnets.ListOpts{ID: q.ID, Name: q.Name, Description: descriptionOf(q), ProjectID: s.project(q)}
			return collect(ctx, subnets.List(s.client(neutron), options), subnets.ExtractSubnets)
		}, subnetItem),
		Remove: func(s *session, ctx context.Context, _ engine.Ref, id string) error {
			return subnets.Delete(ctx, s.client(neutron), id).ExtractErr()
		},
	}
}

func subnetItem(subnet subnets.Subnet) item {
	it := newItem(subnet.ID, subnet.Name, subnet.Description, subnet.CreatedAt)
	it.Outputs = map[string]string{networkOutput: subnet.NetworkID, cidrOutput: subnet.CIDR, gatewayOutput: subnet.GatewayIP}
	if len(subnet.DNSNameservers) > 0 {
		it.Outputs[dnsOutput] = strings.Join(subnet.DNSNameservers, " ")
	}
	return it
}

func (p *plan) addSubnet(spec v1alpha1.OpenStackNetwork) {
	p.add(subnetKind(), engine.Resource{
		Key: subnetKey, Name: p.name, DependsOn: []string{networkKey},
		Create: func(ctx context.Context, ref engine.Ref, l *ledger) (engine.Found, error) {
			return made(subnetItem)(subnets.Create(ctx, p.client(neutron), subnets.CreateOpts{
				Name: ref.Name, Description: markOf(ref).String(), NetworkID: l.ID(networkKey),
				IPVersion: gophercloud.IPv4, CIDR: string(spec.CIDR), DNSNameservers: spec.DNSServers,
			}).Extract())
		},
		// With none in the spec, those that somebody has added by hand stay.
		Update: func(ctx context.Context, found engine.Found, _ *ledger) (engine.Found, error) {
			if len(spec.DNSServers) == 0 || found.Outputs[dnsOutput] == strings.Join(spec.DNSServers, " ") {
				return found, nil
			}
			return made(subnetItem)(subnets.Update(ctx, p.client(neutron), found.ID, subnets.UpdateOpts{DNSNameservers: &spec.DNSServers}).Extract())
		},
	})
}
