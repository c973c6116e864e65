package adopt

import (
	"cmp"
	"context"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/machinedeployment"
	"slipway.dev/slipway/internal/provider"
)

// group is the running hosts of one parent.
type group []*foundMachine

// running returns the hosts that are chosen, and are not being deleted.
func (a *adoption) running(chosen func(provider.Placement) bool) (hosts group) {
	for _, machine := range a.found {
		if machine.host != nil && (machine.object == nil || machine.object.DeletionTimestamp == nil) && chosen(machine.placement) {
			hosts = append(hosts, machine)
		}
	}
	return hosts
}

// changed reports whether the group has a host that the plane did not know of. Only then is its spec out of date.
func (g group) changed() bool {
	return slices.ContainsFunc(g, func(machine *foundMachine) bool { return machine.object == nil })
}

func (g group) size() int32 { return int32(len(g)) } //nolint:gosec // A pool has at most 10,000.

func (g group) newest() (version v1alpha1.Version) {
	for _, machine := range g {
		version = newer(version, machine.placement.Version)
	}
	return version
}

func newer(a, b v1alpha1.Version) v1alpha1.Version {
	if b.Compare(a) > 0 {
		return b
	}
	return a
}

// keepWhatRuns raises the versions and sizes of the spec to those that run, so that nothing is downgraded or shrunk.
func (a *adoption) keepWhatRuns(ctx context.Context) error {
	joined := a.joined || a.running(func(p provider.Placement) bool { return p.Role != provider.FirstRole }).changed()
	if joined && !a.cluster.Initialized() {
		if err := a.Annotate(ctx, a.cluster, v1alpha1.InitializedAnnotation, a.cluster.Status.Ledger.Owner); err != nil {
			return err
		}
	}
	if err := a.keepControlPlane(ctx); err != nil {
		return err
	}
	parents := map[[2]string]bool{}
	for _, machine := range a.running(func(p provider.Placement) bool { return p.Set != "" }) {
		if p := machine.placement; machine.object == nil && p.Deployment != "" {
			parents[[2]string{p.Deployment, ""}] = true
		} else if machine.object == nil {
			parents[[2]string{"", p.Set}] = true
		}
	}
	for _, parent := range slices.SortedFunc(maps.Keys(parents), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		keep, name := a.keepDeployment, parent[0]
		if name == "" {
			keep, name = a.keepSet, parent[1]
		}
		if err := keep(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// raise edits an object's spec, and says so if that changes a version or a size.
func (a *adoption) raise(ctx context.Context, obj v1alpha1.Object, what string, version *v1alpha1.Version, replicas *int32, hosts group, size int32) error {
	wantedVersion, wantedSize := *version, max(ptr.Deref(replicas, size), size)
	if *version != "" {
		wantedVersion = newer(*version, hosts.newest())
	}
	fromVersion, fromSize := *version, ptr.Deref(replicas, wantedSize)
	if wantedVersion == fromVersion && wantedSize == fromSize {
		return nil
	}
	err := a.Patch(ctx, obj, func() {
		if *version = wantedVersion; replicas != nil {
			*replicas = wantedSize
		}
	})
	if err == nil && wantedVersion != fromVersion {
		a.Announce(a.cluster, v1alpha1.SpecAdjustedCondition, "%s runs %s, so its spec now has that in place of %s.", what, wantedVersion, fromVersion)
	}
	if err == nil && wantedSize != fromSize {
		a.Announce(a.cluster, v1alpha1.SpecAdjustedCondition, "%s runs %d machines, so its spec now has that in place of %d. Scale it if you want fewer.", what, wantedSize, fromSize)
	}
	return err
}

// unlessScaled returns the size that runs, or 0 if the user has chosen another since the Cluster last passed its own on to its child.
func unlessScaled(inCluster, inChild *int32, running int32) int32 {
	if inCluster != nil && inChild != nil && *inCluster != *inChild {
		return 0
	}
	return running
}

func (a *adoption) keepControlPlane(ctx context.Context) error {
	const what, mostMembers = "The control plane", 5
	hosts := a.running(inControlPlane)
	if !hosts.changed() {
		return nil
	}
	// The schema allows an upgrade by one minor version from this.
	spec, status := &a.cluster.Spec, &a.cluster.Status
	if status.Version = newer(status.Version, hosts.newest()); status.Version != "" {
		if err := a.Save(ctx); err != nil {
			return err
		}
	}
	var inCluster, inChild *int32
	if spec.ControlPlane != nil {
		inCluster = spec.ControlPlane.Replicas
	}
	if a.controlPlane != nil {
		inChild = a.controlPlane.Spec.Replicas
	}
	size := min((hosts.size()-1)|1, hosts.size(), mostMembers) // An even number is a rollout's.
	if err := a.raise(ctx, a.cluster, what, &spec.Version, inCluster, hosts, unlessScaled(inCluster, inChild, size)); err != nil {
		return err
	}
	if own := a.controlPlane; own != nil {
		if err := a.dropEtcdRestore(ctx, own); err != nil {
			return err
		}
		if err := a.Patch(ctx, own, func() { own.Spec.Version, own.Spec.Replicas = spec.Version, new(*cmp.Or(inCluster, inChild, &size)) }); err != nil {
			return err
		}
		if inCluster == nil {
			if err := a.raise(ctx, own, what, &own.Spec.Version, own.Spec.Replicas, hosts, size); err != nil {
				return err
			}
		}
	}
	return a.deleteReplaced(ctx, inControlPlane)
}

// dropEtcdRestore refuses a restore that was asked for with no knowledge of some of the hosts. They
// are most likely its own outcome, and to carry it out again would lose all that etcd has stored since.
func (a *adoption) dropEtcdRestore(ctx context.Context, controlPlane *v1alpha1.ControlPlane) error {
	snapshot := cmp.Or(controlPlane.Annotations[v1alpha1.RestoreAnnotation], controlPlane.Status.Restoring)
	if snapshot == "" {
		return nil
	}
	// The machine that was to start from the snapshot would need it to find out that it has.
	for _, host := range a.running(inControlPlane) {
		if machine := host.object; machine != nil && machine.Annotations[v1alpha1.RestoreAnnotation] != "" && machine.Status.Ledger.ID(provider.HostKey) == "" {
			if err := a.giveLedger(ctx, machine, host); err != nil {
				return err
			}
		}
	}
	if err := a.Snapshots().DropAll(ctx, a.cluster); err != nil {
		return err
	}
	controlPlane.Status.Restoring, controlPlane.Status.RefusedRestore = "", &v1alpha1.RefusedRestore{
		Snapshot: snapshot, Reason: v1alpha1.ControlPlaneChangedReason, Message: "the control plane has machines that this plane did not know of",
		Fix: "if you still want the snapshot, run slipway etcd restore again.",
	}
	if err := a.Client.Status().Update(ctx, controlPlane); err != nil {
		return err
	}
	a.Announce(a.cluster, v1alpha1.SpecAdjustedCondition, "The control plane has machines that are newer than its etcd restore, so that is not carried out again.")
	return a.Patch(ctx, controlPlane, func() { delete(controlPlane.Annotations, v1alpha1.RestoreAnnotation) })
}

func (a *adoption) keepDeployment(ctx context.Context, name string) error {
	inDeployment := func(p provider.Placement) bool { return p.Deployment == name }
	hosts, deployment := a.running(inDeployment), a.deployments[name]
	var pool *v1alpha1.WorkerPool
	if i := slices.IndexFunc(a.cluster.Spec.Workers, func(pool v1alpha1.WorkerPool) bool { return a.cluster.PoolName(pool.Name) == name }); i >= 0 {
		pool = &a.cluster.Spec.Workers[i]
	}
	if err := a.keepPool(ctx, pool, deployment, hosts); err != nil {
		return err
	}
	for _, machine := range hosts {
		if p := machine.placement; p.Set != "" && a.sets[p.Set] == nil {
			set := a.newSet(p, pool, deployment)
			set.Spec.Replicas = new(a.running(func(other provider.Placement) bool { return other.Set == p.Set }).size())
			if err := a.Client.Create(ctx, set); err != nil {
				return err
			}
			if a.sets[p.Set] = set; pool == nil && deployment == nil {
				a.Announce(a.cluster, v1alpha1.SpecAdjustedCondition, "The spec has no pool for MachineSet %s, whose machines run on and are not healed. Apply the file that has the pool, or delete the set.", set.Name)
			}
		}
	}
	for _, setName := range slices.Sorted(maps.Keys(a.sets)) {
		set, size := a.sets[setName], a.running(func(p provider.Placement) bool { return p.Set == setName }).size()
		if set.Labels[v1alpha1.DeploymentNameLabel] == name {
			if err := a.resizeSet(ctx, set, size); err != nil {
				return err
			}
		}
	}
	return a.deleteReplaced(ctx, inDeployment)
}

// resizeSet gives a deployment's set the size that runs, and counts no more than those as ready.
// The stored count is the copy's, and a rollout that trusted it would remove machines that have no replacement yet.
func (a *adoption) resizeSet(ctx context.Context, set *v1alpha1.MachineSet, size int32) error {
	if set.Status.ReadyReplicas > size {
		set.Status.ReadyReplicas = size
		if err := a.Client.Status().Update(ctx, set); err != nil {
			return err
		}
	}
	if ptr.Deref(set.Spec.Replicas, 1) == size {
		return nil
	}
	return a.Patch(ctx, set, func() {
		// The guard of a protected pool lets only a set that has been replaced be emptied.
		if delete(set.Annotations, v1alpha1.RetiredAnnotation); size == 0 {
			metav1.SetMetaDataAnnotation(&set.ObjectMeta, v1alpha1.RetiredAnnotation, "true")
		}
		set.Spec.Replicas = &size
	})
}

// keepPool raises the Cluster's entry for a pool, and then its MachineDeployment. Either may be nil.
func (a *adoption) keepPool(ctx context.Context, pool *v1alpha1.WorkerPool, deployment *v1alpha1.MachineDeployment, hosts group) error {
	var inCluster, inChild *int32
	if deployment != nil {
		inChild = deployment.Spec.Replicas
	}
	if pool != nil {
		inCluster = pool.Replicas
		if err := a.raise(ctx, a.cluster, "Pool "+pool.Name, &pool.Version, inCluster, hosts, unlessScaled(inCluster, inChild, hosts.size())); err != nil {
			return err
		}
		// A pool with no version of its own is given this one.
		if own := a.controlPlane; own != nil && pool.Version == "" && hosts.newest().Compare(own.Status.AddonsVersion) > 0 {
			own.Status.AddonsVersion = hosts.newest()
			if err := a.Client.Status().Update(ctx, own); err != nil {
				return err
			}
		}
	}
	if deployment == nil {
		return nil
	}
	spec := &deployment.Spec
	if pool != nil {
		err := a.Patch(ctx, deployment, func() {
			spec.Replicas, spec.Template.Spec.Version = new(*cmp.Or(inCluster, inChild, new(hosts.size()))), newer(spec.Template.Spec.Version, hosts.newest())
		})
		if err != nil || inCluster != nil {
			return err
		}
	}
	return a.raise(ctx, deployment, "MachineDeployment "+deployment.Name, &spec.Template.Spec.Version, spec.Replicas, hosts, hosts.size())
}

// newSet stands for a template that no object has any more. The deployment corrects the guess if it comes to have that template again.
func (a *adoption) newSet(p provider.Placement, pool *v1alpha1.WorkerPool, deployment *v1alpha1.MachineDeployment) *v1alpha1.MachineSet {
	if deployment == nil {
		identity := map[string]string{v1alpha1.ClusterNameLabel: a.cluster.Name, v1alpha1.PoolLabel: p.Pool}
		deployment = &v1alpha1.MachineDeployment{ObjectMeta: family.ChildMeta(a.cluster, p.Deployment)}
		deployment.Spec.Selector.MatchLabels, deployment.Spec.Template.Metadata.Labels = identity, identity
		if deployment.Spec.Remediation.MaxInFlight = new(int32(0)); pool != nil {
			deployment.Spec.Template.Spec.MachineSettings = pool.MachineSettings
		}
	}
	set := machinedeployment.NewSet(deployment, p.TemplateHash)
	if set.Spec.Template.Spec.Version = cmp.Or(p.Version, set.Spec.Template.Spec.Version); deployment.UID == "" || deployment.DeletionTimestamp != nil {
		set.OwnerReferences = nil
	}
	return set
}

// keepSet is for a MachineSet of the user's own. The machines of one that the plane lacks are left on their own.
func (a *adoption) keepSet(ctx context.Context, name string) error {
	set, inSet := a.sets[name], func(p provider.Placement) bool { return p.Set == name }
	if set == nil {
		return nil
	}
	hosts := a.running(inSet)
	if err := a.raise(ctx, set, "MachineSet "+name, &set.Spec.Template.Spec.Version, set.Spec.Replicas, hosts, hosts.size()); err != nil {
		return err
	}
	return a.deleteReplaced(ctx, inSet)
}

// deleteReplaced deletes a parent's Machines that have no host. Left to itself, the parent might keep them in place of those that run.
func (a *adoption) deleteReplaced(ctx context.Context, chosen func(provider.Placement) bool) error {
	hosted := a.hosted()
	for _, machine := range a.machines {
		owned := machine.IsControlPlane() || metav1.GetControllerOfNoCopy(machine) != nil || machine.Labels[v1alpha1.DeploymentNameLabel] != ""
		if !hosted[machine] && owned && chosen(a.withSet(provider.PlacementOf(machine))) && !v1alpha1.Protected(machine) {
			if err := a.Delete(ctx, machine); err != nil {
				return err
			}
		}
	}
	return nil
}
