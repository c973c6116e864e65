package openstack

import (
	"context"
	"fmt"
	"slices"

	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"
	"k8s.io/apimachinery/pkg/api/meta"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

const portKey = "port"

// MachineResources implements provider.Provider.
func (p project) MachineResources(cluster *v1alpha1.Cluster, machine *v1alpha1.Machine, data bootstrap.Data) []engine.Resource {
	plan := &plan{session: p.session, name: machine.Name, ledger: &machine.Status.Ledger}
	l := launch{
		portKey: portKey, zone: machine.Spec.FailureDomain, placement: provider.PlacementOf(machine).String(), delivery: deliver(data, plan.ledger.Owner),
		lock: meta.IsStatusConditionTrue(machine.Status.Conditions, v1alpha1.BootstrappedCondition),
	}
	var settings v1alpha1.OpenStackMachine
	if own := machine.Spec.Provider; own != nil && own.OpenStack != nil {
		settings = *own.OpenStack
	} else {
		l.err = engine.Errorf(v1alpha1.Invalid, "it has no image and no flavor").WithFix("set provider.openstack.image and provider.openstack.flavor of its pool or control plane.")
	}
	l.OpenStackServer = settings.OpenStackServer

	var at place
	switch {
	case cluster == nil && settings.Standalone != nil:
		at.usersSubnet = settings.Standalone.Subnet
	case cluster == nil:
	case cluster.Status.Ledger.Adoption != nil:
		at = adoptedPlace(&cluster.Status.Ledger, machine)
	case machine.IsControlPlane():
		at, l.group = placeIn(&cluster.Status.Ledger, nodesGroupKey, controlPlaneGroupKey), cluster.Status.Ledger.ID(serverGroupKey)
	default:
		at = placeIn(&cluster.Status.Ledger, nodesGroupKey)
	}
	at.usersGroups = settings.SecurityGroups
	if plan.ledger.Adoption != nil {
		plan.Resources = append(provider.Recorded(plan.ledger, portKey), provider.AdoptedHost(machine, serverType))
		plan.Resources[len(plan.Resources)-1].Update = withAddress(portKey)
	} else {
		plan.addHost(at, l, settings)
	}

	switch {
	case cluster == nil || !machine.IsControlPlane() || !slices.ContainsFunc(plan.Resources, func(r engine.Resource) bool { return r.Key == portKey }):
	case hasBalancer(cluster):
		plan.addMember(at.subnet, &cluster.Status.Ledger)
	default:
		plan.addAddressHolder(cluster.Status.Ledger.ID(machineAddressKey))
	}
	return plan.Resources
}

func (p *plan) addHost(at place, l launch, settings v1alpha1.OpenStackMachine) {
	p.addPort(portKey, p.name, func(*ledger) place { return at }).Irreplaceable = true
	needs := []string{portKey}
	if settings.BootVolume != nil {
		p.addBootVolume(settings.BootVolume, settings.Image)
		l.volumeKey, needs = volumeKey, append(needs, volumeKey)
	}
	host := p.addServer(provider.HostKey, p.name, l)
	host.DependsOn, host.Irreplaceable = needs, true
}

// adoptedPlace has the one group that Cluster API gives each kind of machine, if it manages any.
func adoptedPlace(shared *ledger, machine *v1alpha1.Machine) place {
	key := nodesGroupKey
	if machine.IsControlPlane() {
		key = controlPlaneGroupKey
	}
	if shared.Entry(key) == nil {
		return placeIn(shared)
	}
	return placeIn(shared, key)
}

// withAddress gives a server the address of its port.
func withAddress(portKey string) func(context.Context, engine.Found, *ledger) (engine.Found, error) {
	return func(_ context.Context, found engine.Found, own *ledger) (engine.Found, error) {
		found.Outputs[provider.AddressOutput] = own.Output(portKey, provider.AddressOutput)
		return found, nil
	}
}

// ProviderID implements provider.Provider.
func (project) ProviderID(machine *v1alpha1.Machine) string {
	if id := machine.Status.Ledger.ID(provider.HostKey); id != "" {
		return "openstack:///" + id
	}
	return ""
}

// Log implements provider.Provider.
func (p project) Log(ctx context.Context, machine *v1alpha1.Machine) (string, error) {
	id := machine.Status.Ledger.ID(provider.HostKey)
	if id == "" {
		return "", fmt.Errorf("machine %s has no server yet", machine.Name)
	}
	return p.consoles.Read(id, func() (string, error) {
		if _, err := p.identify(ctx); err != nil {
			return "", err
		}
		log, err := servers.ShowConsoleOutput(ctx, p.client(nova), id, servers.ShowConsoleOutputOpts{}).Extract()
		return log, p.explain(nova, "read the console", err)
	})
}
