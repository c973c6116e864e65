package external

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/controlplane"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/machinedeployment"
	"slipway.dev/slipway/internal/forecast"
	"slipway.dev/slipway/internal/provider"
)

// addMembers gives each host that runs a Machine, and the parents that would have made it.
func (p *Plan) addMembers() {
	cluster := p.Bundle.Cluster
	p.addControlPlane(p.hosts(func(host *provider.RunningHost) bool { return host.ControlPlane }))
	for i, pool := range forecast.PoolsOf(cluster, cluster.Status.Version) {
		pool.Sync(pool.Fresh)
		p.addDeployment(pool.Fresh, p.hosts(func(host *provider.RunningHost) bool { return host.Pool == cluster.Spec.Workers[i].Name }))
	}
	for _, member := range p.Members {
		hosts := p.hosts(func(host *provider.RunningHost) bool { return host.Member == member.GetName() })
		switch member := member.(type) {
		case *v1alpha1.MachineDeployment:
			p.addDeployment(member, hosts)
		case *v1alpha1.MachineSet:
			member.Spec.Replicas = p.size("MachineSet "+member.Name, member.Spec.Replicas, hosts)
			p.addSet(member, hosts)
		case *v1alpha1.Machine:
			for _, host := range hosts {
				p.addMachine(nil, &v1alpha1.MachineTemplate{Metadata: v1alpha1.TemplateMetadata{Labels: member.Labels}, Spec: member.Spec}, host)
			}
		}
	}
	cluster.Status.Ledger.Adoption.Machines = count(p.Bundle.Machines)
}

func count[T any](items []T) int32 { return int32(len(items)) } //nolint:gosec // No cluster has that many.

func (p *Plan) hosts(chosen func(*provider.RunningHost) bool) []*provider.RunningHost {
	return slices.DeleteFunc(slices.Clone(p.Hosts), func(host *provider.RunningHost) bool { return !runs(host) || !chosen(host) })
}

// size returns the size that is wanted, which is the one that runs where somebody else sets it.
func (p *Plan) size(what string, wanted *int32, hosts []*provider.RunningHost) *int32 {
	if wanted != nil && *wanted != count(hosts) {
		p.Lose("size", "%s should have %d machines and has %d, so Slipway would scale it at once", what, *wanted, len(hosts))
	}
	return new(ptr.Deref(wanted, count(hosts)))
}

func (p *Plan) noteVersion(host *provider.RunningHost, wanted v1alpha1.Version) {
	if host.Version != wanted {
		p.Lose("rollout", "machine %s runs %s and should run %s, so Slipway would replace it at once", host.Name, host.Version, wanted)
	}
}

func (p *Plan) addControlPlane(hosts []*provider.RunningHost) {
	cluster := p.Bundle.Cluster
	child := forecast.ControlPlaneOf(cluster)
	child.Sync(child.Fresh)
	controlPlane := child.Fresh
	controlPlane.CreationTimestamp, controlPlane.Spec.Replicas = cluster.CreationTimestamp, p.size("the control plane", controlPlane.Spec.Replicas, hosts)
	p.Bundle.ControlPlanes = append(p.Bundle.ControlPlanes, controlPlane)
	cluster.Status.Version = slices.MinFunc(hosts, func(a, b *provider.RunningHost) int { return a.Version.Compare(b.Version) }).Version
	for _, host := range hosts {
		p.noteVersion(host, cluster.Spec.Version)
		if time.Since(host.Created) >= controlplane.MaxAge {
			p.Lose("certificates", "the certificates of machine %s are from %s, so Slipway would replace it at once", host.Name, host.Created.Format(time.DateOnly))
		}
		asMade := controlPlane.DeepCopy()
		asMade.Spec.Version = host.Version
		p.addMachine(controlPlane, controlplane.Template(asMade), host)
	}
}

func (p *Plan) addDeployment(deployment *v1alpha1.MachineDeployment, hosts []*provider.RunningHost) {
	deployment.CreationTimestamp = p.Bundle.Cluster.CreationTimestamp
	if slices.ContainsFunc(p.Bundle.Cluster.Spec.Workers, func(pool v1alpha1.WorkerPool) bool {
		return p.Bundle.Cluster.PoolName(pool.Name) == deployment.Name && pool.Replicas == nil
	}) {
		deployment.Spec.Replicas = nil // The autoscaler's size stands.
	}
	deployment.Spec.Replicas = p.size("pool "+deployment.Name, deployment.Spec.Replicas, hosts)
	p.Bundle.MachineDeployments = append(p.Bundle.MachineDeployments, deployment)
	byVersion := map[v1alpha1.Version][]*provider.RunningHost{}
	for _, host := range hosts {
		p.noteVersion(host, deployment.Spec.Template.Spec.Version)
		byVersion[host.Version] = append(byVersion[host.Version], host)
	}
	for _, version := range slices.Sorted(maps.Keys(byVersion)) {
		asMade := deployment.DeepCopy()
		asMade.Spec.Template.Spec.Version = version
		set := machinedeployment.NewSet(asMade, machinedeployment.TemplateHash(asMade))
		set.Spec.Replicas = new(count(byVersion[version]))
		p.addSet(set, byVersion[version])
	}
}

func (p *Plan) addSet(set *v1alpha1.MachineSet, hosts []*provider.RunningHost) {
	set.CreationTimestamp = p.Bundle.Cluster.CreationTimestamp
	p.Bundle.MachineSets = append(p.Bundle.MachineSets, set)
	for _, host := range hosts {
		p.addMachine(set, &set.Spec.Template, host)
	}
}

// addMachine takes a nil parent for a machine that stands alone.
func (p *Plan) addMachine(parent v1alpha1.Object, template *v1alpha1.MachineTemplate, host *provider.RunningHost) {
	cluster, id := p.Bundle.Cluster, p.ID(host.Name)
	if host.Trouble != "" && parent != nil {
		p.Lose("unhealthy", "Slipway would replace machine %s within minutes: %s", host.Name, host.Trouble)
	}
	name := strings.ToLower(strings.ReplaceAll(host.Name, ".", "-"))
	if validation.IsDNS1123Label(name) != nil {
		name = cluster.Name + "-" + provider.ShortID(id)
	}
	machine := &v1alpha1.Machine{ObjectMeta: family.ChildMeta(cmp.Or(parent, v1alpha1.Object(cluster)), name, template.Metadata.Labels), Spec: *template.Spec.DeepCopy()}
	if parent == nil {
		machine.OwnerReferences = nil
	}
	machine.Spec.Version, machine.Spec.ProviderID, machine.Spec.FailureDomain = host.Version, host.ProviderID, host.FailureDomain
	identify(machine, id, host.Created)
	status, shared := &machine.Status, &cluster.Status.Ledger
	status.Membership = &v1alpha1.Membership{ClusterName: cluster.Name}
	status.Ledger = v1alpha1.Ledger{
		Provider: shared.Provider, Owner: id, Cluster: shared.Owner, ObjectUID: machine.UID, Access: shared.Access, Account: shared.Account,
		Adoption: &v1alpha1.Adoption{Name: cmp.Or(host.Node, name)}, Entries: p.inOrder(host.Resources),
	}
	if status.Addresses = provider.Addresses(&status.Ledger); host.Node != "" {
		status.NodeRef = &v1alpha1.NodeReference{Name: host.Node}
	}
	if _, isPool := p.adopter.(provider.Pool); isPool {
		metav1.SetMetaDataAnnotation(&machine.ObjectMeta, v1alpha1.HostAnnotation, status.Ledger.Entry(provider.HostKey).Location)
	}
	p.Bundle.Machines = append(p.Bundle.Machines, machine)
}
