package openstack

import (
	"context"
	"slices"

	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/attributestags"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/layer3/floatingips"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/ports"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

// addressHolderType stands in for a member where there is no load balancer: a
// control-plane machine that may hold the API's floating IP. It is a tag on the
// machine's port. Its ID is the port's, and its location the floating IP's.
const addressHolderType = "address-holder"

func holderTag(cluster string) string { return "slipway-api-" + cluster }

func addressHolderKind() kind {
	return kind{
		Name: addressHolderType, Requires: neutron, Untagged: true,
		List: func(s *session, ctx context.Context, q query) (items []item, _ error) {
			holders, err := s.holders(ctx, q.Ref.Cluster)
			for _, port := range holders {
				if markIn(port.Description).owner == q.Ref.Owner {
					items = append(items, item{Found: engine.Found{ID: port.ID}})
				}
			}
			return items, err
		},
		Remove: (*session).handOver,
	}
}

func (s *session) holders(ctx context.Context, cluster string) ([]ports.Port, error) {
	all, err := s.portsWith(ctx, ports.ListOpts{Tags: holderTag(cluster), ProjectID: s.projectID()})
	return slices.DeleteFunc(all, func(port ports.Port) bool {
		return !slices.Contains(port.Tags, holderTag(cluster)) || markIn(port.Description).cluster != cluster
	}), err
}

// handOver passes the address on before the machine leaves, since the rest of its leaving needs the API.
func (s *session) handOver(ctx context.Context, ref engine.Ref, port string) error {
	held, err := collect(ctx, floatingips.List(s.client(neutron), floatingips.ListOpts{PortID: port}), floatingips.ExtractFloatingIPs)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(held, func(ip floatingips.FloatingIP) bool { return ip.ID == ref.Location && ip.PortID == port }) {
		holders, err := s.holders(ctx, ref.Cluster)
		if err != nil {
			return err
		}
		var heir string
		if holders = slices.DeleteFunc(holders, func(other ports.Port) bool { return other.ID == port }); len(holders) > 0 {
			heir = slices.MinFunc(holders, func(a, b ports.Port) int { return a.CreatedAt.Compare(b.CreatedAt) }).ID // The newest may still be joining.
		}
		if err := s.moveFloatingIP(ctx, ref.Location, heir); err != nil {
			return err
		}
	}
	return attributestags.Delete(ctx, s.client(neutron), "ports", port, holderTag(ref.Cluster)).ExtractErr()
}

func (p *plan) addAddressHolder(floatingIP string) {
	p.add(addressHolderKind(), engine.Resource{
		Key: provider.BalancerMemberKey, Name: p.name, Location: floatingIP, DependsOn: []string{portKey, provider.HostKey},
		Create: func(ctx context.Context, ref engine.Ref, l *ledger) (engine.Found, error) {
			return engine.Found{ID: l.ID(portKey)}, attributestags.Add(ctx, p.client(neutron), "ports", l.ID(portKey), holderTag(ref.Cluster)).ExtractErr()
		},
		Update: func(ctx context.Context, found engine.Found, l *ledger) (engine.Found, error) {
			if floatingIP == "" {
				return found, engine.Errorf(v1alpha1.Pending, "the cluster's floating IP is not in place")
			}
			ip, err := floatingips.Get(ctx, p.client(neutron), floatingIP).Extract()
			switch {
			case err != nil || ip.PortID == found.ID:
				return found, err
			case ip.PortID == "":
				return found, p.moveFloatingIP(ctx, floatingIP, found.ID)
			}
			holders, err := p.holders(ctx, l.Cluster)
			if err == nil && !slices.ContainsFunc(holders, func(port ports.Port) bool { return port.ID == ip.PortID }) {
				err = addressTaken(ip)
			}
			return found, err
		},
	})
}
