package openstack

import (
	"context"
	"fmt"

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
	case machine.IsControlPlane():
		at, l.group = placeIn(&cluster.Status.Ledger, nodesGroupKey, controlPlaneGroupKey), cluster.Status.Ledger.ID(serverGroupKey)
	default:
		at = placeIn(&cluster.Status.Ledger, nodesGroupKey)
	}
	at.usersGroups = settings.SecurityGroups
	plan.addPort(portKey, machine.Name, func(*ledger) place { return at }).Irreplaceable = true
	needs := []string{portKey}
	if settings.BootVolume != nil {
		plan.addBootVolume(settings.BootVolume, settings.Image)
		l.volumeKey, needs = volumeKey, append(needs, volumeKey)
	}
	host := plan.addServer(provider.HostKey, machine.Name, l)
	host.DependsOn, host.Irreplaceable = needs, true

	switch {
	case cluster == nil || !machine.IsControlPlane():
	case hasBalancer(cluster):
		plan.addMember(at.subnet)
	default:
		plan.addAddressHolder(cluster.Status.Ledger.ID(machineAddressKey))
	}
	return plan.Resources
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
