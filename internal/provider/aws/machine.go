package aws

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"k8s.io/apimachinery/pkg/api/meta"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

// MachineResources implements provider.Provider.
func (a selfManaged) MachineResources(cluster *v1alpha1.Cluster, machine *v1alpha1.Machine, data bootstrap.Data) []engine.Resource {
	l := launch{zone: machine.Spec.FailureDomain, placement: provider.PlacementOf(machine).String()}
	if settings := machine.Spec.Provider; settings != nil && settings.AWS != nil {
		l.AWSMachine = *settings.AWS
	}
	p, folder := &plan{session: a.session}, ""
	if cluster != nil {
		p = a.planFor(cluster, &cluster.Spec.Provider.AWS.AWSSite)
		folder = p.secretFolder(l.join(cluster, machine)) + machine.Status.Ledger.Owner
	} else if l.Standalone != nil {
		l.subnet = string(l.Standalone.Subnet)
	}
	targetGroup := p.balancerName()
	p.name = machine.Name

	if machine.Status.Ledger.Adoption != nil {
		p.Resources = append(p.Resources, provider.AdoptedHost(machine, instanceType))
	} else {
		p.addHost(machine, l, data, folder, cluster != nil)
	}
	if cluster == nil || !machine.IsControlPlane() {
		return p.Resources
	}
	switch shared := &cluster.Status.Ledger; {
	case shared.Adoption == nil:
		p.addTarget(targetGroup)
	case shared.ID(targetGroupKey) != "":
		p.addTarget(shared.ID(targetGroupKey))
	default:
		p.addClassicTarget(shared.ID(balancerKey))
	}
	return p.Resources
}

// addHost declares an instance, and the secrets in a folder that bring it its files.
func (p *plan) addHost(machine *v1alpha1.Machine, l launch, data bootstrap.Data, folder string, inCluster bool) {
	var first string
	if l.Spot {
		first = "watch_for_notice " + bootstrap.Quote(machine.Name) + " " + v1alpha1.HostEndingAnnotation + "\n"
	}
	delivery := p.deliver(data, folder, first)
	l.userData, l.unfit = delivery.userData, delivery.err
	secrets := numbered(secretKeyPrefix, secretCount(machine, delivery, inCluster))
	for i, key := range secrets {
		p.addSecret(key, secretName(folder, i), delivery.part(i))
	}
	host := p.addInstance(provider.HostKey, machine.Name, func(*ledger) launch { return l })
	host.DependsOn, host.Irreplaceable = secrets, true
}

// join places an instance in its cluster, and returns which kind of machine it is.
func (l *launch) join(cluster *v1alpha1.Cluster, machine *v1alpha1.Machine) (machines string) {
	shared := &cluster.Status.Ledger
	machines, l.groups = workers, []string{shared.ID(nodesGroupKey)}
	if machine.IsControlPlane() {
		machines, l.groups = controlPlanes, append(l.groups, shared.ID(controlPlaneGroupKey))
	}
	if id := shared.ID(servicesGroupKey); id != "" {
		l.groups = append(l.groups, id)
	}
	if subnets := networkOf(cluster.Spec.Provider.AWS.Network).subnetsIn(shared, l.zone); len(subnets) > 0 {
		l.subnet = shared.ID(subnets[0])
	}
	l.InstanceProfile = cmp.Or(l.InstanceProfile, v1alpha1.IAMName(shared.ID(profileKey(machines))))
	return machines
}

// secretCount is how many secrets a machine has. They are wanted only until its script is through.
func secretCount(machine *v1alpha1.Machine, d delivery, inCluster bool) (count int) {
	switch status := &machine.Status; {
	case d.userData != nil || d.err != nil:
		return len(d.parts)
	case status.Ledger.Unproven && inCluster:
		return 1
	case meta.IsStatusConditionTrue(status.Conditions, v1alpha1.BootstrappedCondition):
		return 0
	default:
		return len(slices.DeleteFunc(slices.Clone(status.Ledger.Entries), func(entry v1alpha1.LedgerEntry) bool {
			return !strings.HasPrefix(entry.Key, secretKeyPrefix)
		}))
	}
}

// ProviderID implements provider.Provider.
func (account) ProviderID(machine *v1alpha1.Machine) string {
	l := &machine.Status.Ledger
	if l.Output(provider.HostKey, zoneOutput) == "" {
		return ""
	}
	return "aws:///" + l.Output(provider.HostKey, zoneOutput) + "/" + l.ID(provider.HostKey)
}

// Log implements provider.Provider. Only the latest output will do: the other kind is a stale copy from the boot.
func (a account) Log(ctx context.Context, machine *v1alpha1.Machine) (string, error) {
	id := machine.Status.Ledger.ID(provider.HostKey)
	if id == "" {
		return "", fmt.Errorf("machine %s has no instance yet", machine.Name)
	}
	return a.consoles.Read(id, func() (string, error) {
		if _, err := a.identify(ctx); err != nil {
			return "", err
		}
		answer, err := a.ec2.GetConsoleOutput(ctx, &ec2.GetConsoleOutputInput{InstanceId: &id, Latest: new(true)})
		if err != nil {
			return "", a.explain(err)
		}
		log, err := base64.StdEncoding.DecodeString(text(answer.Output))
		return string(log), err
	})
}
