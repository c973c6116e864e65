package openstack

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/trunks"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/ports"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

const (
	portType     = "port"
	deviceOutput = "device"
)

func portKind() kind {
	return kind{
		Name: portType, Requires: neutron, PerMachine: true, Needs: []string{subnetType, securityGroupType, routerInterfaceType},
		List: resource.Listing(func(s *session, ctx context.Context, q query) ([]ports.Port, error) {
			all, err := s.ports(ctx, q)
			return slices.DeleteFunc(all, func(port ports.Port) bool { return markIn(port.Description).key == routerInterfaceKey }), err
		}, portItem),
		Remove: func(s *session, ctx context.Context, _ engine.Ref, id string) error {
			err := ports.Delete(ctx, s.client(neutron), id).ExtractErr()
			if gophercloud.ResponseCodeIs(err, http.StatusConflict) && strings.Contains(err.Error(), "PortInUseAsTrunkParent") {
				if err := s.deleteAdoptedTrunk(ctx, id); err != nil {
					return err
				}
				return ports.Delete(ctx, s.client(neutron), id).ExtractErr()
			}
			return err
		},
	}
}

// deleteAdoptedTrunk deletes the trunk that Cluster API made with a port, and gave the port's name and description. Any other holds the port back.
func (s *session) deleteAdoptedTrunk(ctx context.Context, portID string) error {
	port, err := ports.Get(ctx, s.client(neutron), portID).Extract()
	if err != nil {
		return err
	}
	all, err := collect(ctx, trunks.List(s.client(neutron), trunks.ListOpts{PortID: portID}), trunks.ExtractTrunks)
	for _, trunk := range all {
		if trunk.PortID == portID && trunk.Name == port.Name && trunk.Description == adoptedPattern.ReplaceAllString(port.Description, "") {
			return ignoreNotFound(trunks.Delete(ctx, s.client(neutron), trunk.ID).ExtractErr())
		}
	}
	return err
}

func (s *session) ports(ctx context.Context, q query) ([]ports.Port, error) {
	return s.portsWith(ctx, ports.ListOpts{ID: q.ID, Description: descriptionOf(q), ProjectID: s.project(q)})
}

func (s *session) portsWith(ctx context.Context, options ports.ListOpts) ([]ports.Port, error) {
	return collect(ctx, ports.List(s.client(neutron), options), ports.ExtractPorts)
}

func portItem(port ports.Port) item {
	it := newItem(port.ID, port.Name, port.Description, port.CreatedAt)
	if it.Outputs = map[string]string{networkOutput: port.NetworkID}; len(port.FixedIPs) > 0 {
		it.Outputs[provider.AddressOutput] = port.FixedIPs[0].IPAddress
	}
	if it.Tags[resource.KeyTag] == routerInterfaceKey {
		it.Outputs[deviceOutput] = port.DeviceID
	}
	return it
}

// place is where a port goes.
type place struct {
	subnet, network string
	groups          []string
	// The user's are looked up when the port is made.
	usersSubnet v1alpha1.NameOrID
	usersGroups []v1alpha1.NameOrID
}

func placeIn(l *ledger, groupKeys ...string) place {
	return place{subnet: l.ID(subnetKey), network: l.Output(subnetKey, networkOutput), groups: resource.Map(groupKeys, l.ID)}
}

func (p *plan) addPort(key, name string, placeOf func(*ledger) place) *engine.Resource {
	return p.add(portKind(), engine.Resource{
		Key: key, Name: name,
		Create: func(ctx context.Context, ref engine.Ref, l *ledger) (engine.Found, error) {
			at, err := p.settle(ctx, placeOf(l))
			if err != nil {
				return engine.Found{}, err
			}
			options := ports.CreateOpts{Name: name, Description: markOf(ref).String(), NetworkID: at.network, FixedIPs: []ports.IP{{SubnetID: at.subnet}}}
			if at.groups != nil {
				options.SecurityGroups = &at.groups
			}
			return made(portItem)(ports.Create(ctx, p.client(neutron), options).Extract())
		},
	})
}

// settle looks up what the user has named of a place.
func (s *session) settle(ctx context.Context, at place) (place, error) {
	if at.usersSubnet != "" {
		subnet, err := s.driver(subnetKind()).resolve(ctx, string(at.usersSubnet))
		if err != nil {
			return at, err
		}
		at.subnet, at.network = subnet.ID, subnet.Outputs[networkOutput]
	}
	if at.subnet == "" || slices.Contains(at.groups, "") {
		return at, engine.Errorf(v1alpha1.Pending, "the cluster's network is not in place")
	}
	for _, name := range at.usersGroups {
		group, err := s.driver(securityGroupKind()).resolve(ctx, string(name))
		if err != nil {
			return at, err
		}
		at.groups = append(slices.Clip(at.groups), group.ID)
	}
	return at, nil
}
