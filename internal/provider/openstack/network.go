package openstack

import (
	"cmp"
	"context"

	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/external"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/networks"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider/resource"
)

const (
	networkType = "network"
	networkKey  = "network"
	externalKey = "external-network"
	// theOnlyOne stands for the external network of a spec that names none.
	theOnlyOne = "(the only one)"
)

func networkKind() kind {
	return kind{
		Name: networkType, Requires: neutron,
		List: resource.Listing(func(s *session, ctx context.Context, q query) ([]networks.Network, error) {
			options := networks.ListOpts{ID: q.ID, Name: q.Name, Description: descriptionOf(q), ProjectID: s.project(q)}
			return collect(ctx, networks.List(s.client(neutron), options), networks.ExtractNetworks)
		}, networkItem),
		Remove: func(s *session, ctx context.Context, _ engine.Ref, id string) error {
			return networks.Delete(ctx, s.client(neutron), id).ExtractErr()
		},
	}
}

func networkItem(network networks.Network) item {
	it := newItem(network.ID, network.Name, network.Description, network.CreatedAt)
	it.Labels = network.Tags
	return it
}

// externalNetworkKind is only ever borrowed.
func externalNetworkKind() kind {
	return kind{Name: "external-network", Requires: neutron, Untagged: true, List: func(s *session, ctx context.Context, q query) ([]item, error) {
		all, err := collect(ctx, networks.List(s.client(neutron), external.ListOptsExt{ListOptsBuilder: networks.ListOpts{}, External: new(true)}), networks.ExtractNetworks)
		candidates := resource.Map(all, networkItem)
		switch {
		case err != nil || q.Ref.ID == theOnlyOne && len(all) == 1:
			return candidates, err
		case q.Ref.ID == theOnlyOne:
			return nil, engine.Errorf(v1alpha1.Invalid, "no external network is named, and there %s", choices(candidates)).WithFix("set provider.openstack.externalNetwork.")
		}
		only, err := choose("external network", q.Ref.ID, candidates)
		return []item{only}, err
	}}
}

// addNetwork declares a subnet with a way out, and returns the keys that a floating IP on it needs.
func (p *plan) addNetwork(spec *v1alpha1.OpenStackCluster) (routed []string) {
	// All else waits for this name to be right, so that a mistake in it leaves nothing to delete.
	var first []string
	if own := spec.Network; !spec.Endpoint.Internal || spec.Bastion != nil || spec.ExternalNetwork != "" || own.Subnet == "" && own.Router == "" {
		p.borrow(externalNetworkKind(), externalKey, cmp.Or(string(spec.ExternalNetwork), theOnlyOne))
		first = []string{externalKey}
	}
	if spec.Network.Subnet != "" {
		p.borrow(subnetKind(), subnetKey, string(spec.Network.Subnet))
		return append(first, subnetKey)
	}
	p.add(networkKind(), engine.Resource{
		Key: networkKey, Name: p.name, DependsOn: first, Irreplaceable: true,
		Create: func(ctx context.Context, ref engine.Ref, _ *ledger) (engine.Found, error) {
			return made(networkItem)(networks.Create(ctx, p.client(neutron), networks.CreateOpts{Name: ref.Name, Description: markOf(ref).String()}).Extract())
		},
	})
	p.addSubnet(spec.Network)
	if spec.Network.Router != "" {
		p.borrow(routerKind(), routerKey, string(spec.Network.Router))
	} else {
		p.addRouter()
	}
	p.addRouterInterface()
	return []string{subnetKey, routerInterfaceKey}
}
