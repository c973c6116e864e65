package openstack

import (
	"context"
	"net/netip"
	"slices"

	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/layer3/routers"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/ports"

	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

const (
	routerType          = "router"
	routerKey           = "router"
	routerInterfaceType = "router-interface"
	routerInterfaceKey  = "router-interface"
)

func routerKind() kind {
	return kind{
		Name: routerType, Requires: neutron,
		List: resource.Listing(func(s *session, ctx context.Context, q query) ([]routers.Router, error) {
			options := routers.ListOpts{ID: q.ID, Name: q.Name, Description: descriptionOf(q), ProjectID: s.project(q)}
			return collect(ctx, routers.List(s.client(neutron), options), routers.ExtractRouters)
		}, routerItem),
		Remove: func(s *session, ctx context.Context, _ engine.Ref, id string) error {
			return routers.Delete(ctx, s.client(neutron), id).ExtractErr()
		},
	}
}

func routerItem(router routers.Router) item {
	it := newItem(router.ID, router.Name, router.Description, router.CreatedAt)
	for _, address := range router.GatewayInfo.ExternalFixedIPs {
		if parsed, _ := netip.ParseAddr(address.IPAddress); parsed.Is4() && it.Outputs == nil { // An external network may have IPv6 too.
			it.Outputs = map[string]string{provider.AddressOutput: address.IPAddress}
		}
	}
	return it
}

func (p *plan) addRouter() {
	p.add(routerKind(), engine.Resource{
		Key: routerKey, Name: p.name, DependsOn: []string{externalKey},
		Create: func(ctx context.Context, ref engine.Ref, l *ledger) (engine.Found, error) {
			return made(routerItem)(routers.Create(ctx, p.client(neutron), routers.CreateOpts{
				Name: ref.Name, Description: markOf(ref).String(), GatewayInfo: &routers.GatewayInfo{NetworkID: l.ID(externalKey)},
			}).Extract())
		},
	})
}

// routerInterfaceKind is a port that Slipway makes and then adds to the router. One that Neutron made could have no mark.
func routerInterfaceKind() kind {
	return kind{
		Name: routerInterfaceType, Requires: neutron, Needs: []string{routerType, subnetType},
		List: resource.Listing(func(s *session, ctx context.Context, q query) ([]ports.Port, error) {
			all, err := s.ports(ctx, q)
			return slices.DeleteFunc(all, func(port ports.Port) bool { return q.ID == "" && markIn(port.Description).key != routerInterfaceKey }), err
		}, portItem),
		Remove: func(s *session, ctx context.Context, _ engine.Ref, id string) error {
			port, err := ports.Get(ctx, s.client(neutron), id).Extract()
			if err != nil {
				return err
			}
			if port.DeviceID == "" {
				return ports.Delete(ctx, s.client(neutron), id).ExtractErr()
			}
			return routers.RemoveInterface(ctx, s.client(neutron), port.DeviceID, routers.RemoveInterfaceOpts{PortID: id}).Err // That deletes the port.
		},
	}
}

func (p *plan) addRouterInterface() {
	p.add(routerInterfaceKind(), engine.Resource{
		Key: routerInterfaceKey, Name: p.name, DependsOn: []string{routerKey, subnetKey},
		Create: func(ctx context.Context, ref engine.Ref, l *ledger) (engine.Found, error) {
			return made(portItem)(ports.Create(ctx, p.client(neutron), ports.CreateOpts{
				Name: ref.Name + "-router", Description: markOf(ref).String(), NetworkID: l.Output(subnetKey, networkOutput), SecurityGroups: &[]string{},
				FixedIPs: []ports.IP{{SubnetID: l.ID(subnetKey), IPAddress: l.Output(subnetKey, gatewayOutput)}},
			}).Extract())
		},
		Update: func(ctx context.Context, found engine.Found, l *ledger) (engine.Found, error) {
			if found.Outputs[deviceOutput] != "" {
				return found, nil
			}
			err := routers.AddInterface(ctx, p.client(neutron), l.ID(routerKey), routers.AddInterfaceOpts{PortID: found.ID}).Err
			if isNotFound(err) && l.Entry(routerKey).Problem == nil { // It has just been seen.
				return found, p.denial(neutron, "add the subnet to the router", "it lists the router, and answers the call with 404")
			}
			if err == nil {
				found.Outputs[deviceOutput] = l.ID(routerKey)
			}
			return found, err
		},
	})
}
