package openstack

import (
	"context"

	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/layer3/floatingips"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

const (
	floatingIPType = "floating-ip"
	attachmentType = "floating-ip-attachment"
	portOutput     = "port"
)

// floatingIPKind has its address as its name.
func floatingIPKind() kind {
	return kind{
		Name: floatingIPType, Requires: neutron, List: resource.Listing((*session).floatingIPs, floatingIPItem),
		Remove: func(s *session, ctx context.Context, _ engine.Ref, id string) error {
			return floatingips.Delete(ctx, s.client(neutron), id).ExtractErr()
		},
	}
}

func (s *session) floatingIPs(ctx context.Context, q query) ([]floatingips.FloatingIP, error) {
	options := floatingips.ListOpts{ID: q.ID, FloatingIP: q.Name, Description: descriptionOf(q), ProjectID: s.project(q)}
	return collect(ctx, floatingips.List(s.client(neutron), options), floatingips.ExtractFloatingIPs)
}

func floatingIPItem(ip floatingips.FloatingIP) item {
	it := newItem(ip.ID, ip.FloatingIP, ip.Description, ip.CreatedAt)
	it.Outputs = map[string]string{provider.PublicAddressOutput: ip.FloatingIP}
	return it
}

// addFloatingIP declares an address that is on no port. So one that cannot be deleted holds nothing back.
func (p *plan) addFloatingIP(key, name string) *engine.Resource {
	return p.add(floatingIPKind(), engine.Resource{
		Key: key, Name: name, DependsOn: []string{externalKey},
		Create: func(ctx context.Context, ref engine.Ref, l *ledger) (engine.Found, error) {
			return made(floatingIPItem)(floatingips.Create(ctx, p.client(neutron), floatingips.CreateOpts{Description: markOf(ref).String(), FloatingNetworkID: l.ID(externalKey)}).Extract())
		},
	})
}

// attachmentKind is a floating IP's being on a port, and has the address's ID. One whose
// reply was lost is never found, which leaks nothing: it ends when the port is deleted.
func attachmentKind() kind {
	return kind{
		Name: attachmentType, Requires: neutron, Untagged: true,
		List: func(s *session, ctx context.Context, q query) (items []item, _ error) {
			if q.Ref.ID == "" {
				return nil, nil
			}
			ips, err := s.floatingIPs(ctx, query{ID: q.Ref.ID})
			for _, ip := range ips {
				if ip.ID == q.Ref.ID && ip.PortID != "" && ip.PortID == q.Ref.Outputs[portOutput] {
					items = append(items, item{Found: engine.Found{ID: ip.ID, Outputs: q.Ref.Outputs}})
				}
			}
			return items, err
		},
		Remove: func(s *session, ctx context.Context, _ engine.Ref, id string) error {
			return s.moveFloatingIP(ctx, id, "")
		},
	}
}

// moveFloatingIP puts an address on a port, or with "" on none.
func (s *session) moveFloatingIP(ctx context.Context, id, port string) error {
	return floatingips.Update(ctx, s.client(neutron), id, floatingips.UpdateOpts{PortID: &port}).Err
}

func (p *plan) addAttachment(key, name, addressKey string, portOf func(*ledger) string, dependsOn ...string) {
	p.add(attachmentKind(), engine.Resource{
		Key: key, Name: name, DependsOn: append([]string{addressKey}, dependsOn...),
		Create: func(ctx context.Context, _ engine.Ref, l *ledger) (engine.Found, error) {
			found := engine.Found{ID: l.ID(addressKey), Outputs: map[string]string{portOutput: portOf(l)}}
			ip, err := floatingips.Get(ctx, p.client(neutron), found.ID).Extract()
			switch {
			case err != nil || ip.PortID == portOf(l):
				return found, err
			case ip.PortID != "":
				return found, addressTaken(ip)
			}
			return found, p.moveFloatingIP(ctx, found.ID, portOf(l))
		},
	})
}

func addressTaken(ip *floatingips.FloatingIP) error {
	return engine.Errorf(v1alpha1.Invalid, "floating IP %s is on port %s, and is not taken from it", ip.FloatingIP, ip.PortID).
		WithFix("openstack floating ip unset --port %s", ip.FloatingIP)
}
