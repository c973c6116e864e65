package forecast

import (
	"cmp"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/controlplane"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/machinedeployment"
	"slipway.dev/slipway/internal/protection"
)

func (f *forecaster) store(objects []v1alpha1.Object) {
	for _, obj := range objects {
		f.next[refOf(obj)] = lifecycle.Copy(obj)
	}
	for _, obj := range objects {
		if cluster, ok := obj.(*v1alpha1.Cluster); ok {
			f.passDown(cluster)
			f.changeLifetime(cluster)
		}
		if before := f.now[refOf(obj)]; before != nil {
			lifted := LiftedProtection(before, obj)
			f.Warnings, f.Deletes = append(f.Warnings, lifted...), f.Deletes+len(lifted)
		}
	}
	byName := func(a, b Ref) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.String(), b.String()))
	}
	for _, ref := range slices.SortedFunc(maps.Keys(f.next), byName) {
		switch obj := f.next[ref].(type) {
		case *v1alpha1.ControlPlane:
			f.changeControlPlane(obj)
		case *v1alpha1.MachineDeployment:
			f.changeDeployment(obj)
		case *v1alpha1.MachineSet:
			f.changeSet(obj)
		case *v1alpha1.Machine:
			if f.now[ref] == nil {
				f.effect(Add, ref, 1, nil)
			}
		}
	}
}

// passDown does to a cluster's children what its controller would.
func (f *forecaster) passDown(cluster *v1alpha1.Cluster) {
	if cluster.Spec.Provider.Managed() {
		f.changeManaged(cluster)
		return
	}
	sync(f, ControlPlaneOf(cluster))
	for _, pool := range PoolsOf(cluster, cluster.Spec.Version) {
		sync(f, pool)
	}
	f.changeKeys(cluster)
	removed := map[string]int{}
	for _, deployment := range RemovedPools(cluster, f.deploymentsOf(cluster)) {
		names := f.livingNames(refOf(deployment))
		f.effect(Remove, refOf(deployment), len(names), names)
		removed[deployment.Name] = len(names)
		delete(f.next, refOf(deployment))
	}
	for _, was := range f.poolsBefore(cluster) {
		if count := removed[cluster.PoolName(was.Name)]; findPool(cluster, was.Name) == nil {
			f.warnOfRemoval(cluster, was.Name, count)
		}
	}
}

// changeLifetime warns of a ttl that ends a cluster sooner. It counts from when the first was set, so it may have run out already.
func (f *forecaster) changeLifetime(cluster *v1alpha1.Cluster) {
	ref, ttl := refOf(cluster), cluster.Spec.TTL
	before, exists := f.now[ref].(*v1alpha1.Cluster)
	if !exists || ttl == nil || before.Spec.TTL != nil && before.Spec.TTL.Duration <= ttl.Duration {
		return
	}
	when := ttl.Duration.String() + " after its clock starts"
	if end := before.ExpiresAt(); !end.IsZero() {
		when = "at " + end.Add(ttl.Duration-before.Spec.TTL.Duration).UTC().Format(time.DateTime+" MST") + ", or at once if that has passed"
	}
	f.warn(LifetimeShortened, ref, 0, "has cluster %s delete itself %s", cluster.Name, when)
}

// changeKeys stands for the restarts of all phases by one.
func (f *forecaster) changeKeys(cluster *v1alpha1.Cluster) {
	before, exists := f.now[refOf(cluster)].(*v1alpha1.Cluster)
	if !exists {
		return
	}
	was, wanted, request := before.Spec.Security, cluster.Spec.Security, cluster.Spec.Rotation.RequestedAt
	rotates := request != nil && !request.Equal(before.Spec.Rotation.RequestedAt) && !request.Time.Before(v1alpha1.CreatedAt(before))
	workers := rotates || wanted.VerifyKubelets && !was.VerifyKubelets
	restart := &metav1.MicroTime{Time: time.Unix(1, 0)}
	for _, child := range f.children[refOf(cluster)] {
		switch child := lifecycle.Copy(cmp.Or(f.next[refOf(child)], child)).(type) {
		case *v1alpha1.ControlPlane:
			if rotates || was.EncryptSecrets != wanted.EncryptSecrets || was.VerifyKubelets != wanted.VerifyKubelets {
				child.Spec.RestartedAt, f.next[refOf(child)] = restart, child
			}
		case *v1alpha1.MachineDeployment:
			if workers {
				child.Spec.RestartedAt, f.next[refOf(child)] = restart, child
			}
		}
	}
}

func sync[T v1alpha1.Object](f *forecaster, child Child[T]) {
	ref := refOf(child.Fresh)
	next, changed := f.next[ref].(T)
	if stored, exists := f.now[ref].(T); !changed && exists {
		next = lifecycle.Copy(stored)
	} else if !changed {
		next = child.Fresh
	}
	child.Sync(next)
	f.next[ref] = next
}

func (f *forecaster) poolsBefore(cluster *v1alpha1.Cluster) []v1alpha1.WorkerPool {
	if before, exists := f.now[refOf(cluster)].(*v1alpha1.Cluster); exists {
		return before.Spec.Workers
	}
	return nil
}

func findPool(cluster *v1alpha1.Cluster, name string) *v1alpha1.WorkerPool {
	if i := slices.IndexFunc(cluster.Spec.Workers, func(pool v1alpha1.WorkerPool) bool { return pool.Name == name }); i >= 0 {
		return &cluster.Spec.Workers[i]
	}
	return nil
}

func (f *forecaster) warnOfRemoval(cluster *v1alpha1.Cluster, pool string, count int) {
	f.warn(PoolRemoved, refOf(cluster), count, "removes pool %s of cluster %s, with its %s", pool, cluster.Name, machines(count))
}

// changeManaged goes by the specs alone, since the nodes of such a cluster are not Machines.
func (f *forecaster) changeManaged(cluster *v1alpha1.Cluster) {
	for _, was := range f.poolsBefore(cluster) {
		group, had := refNear(cluster, "NodeGroup", cluster.PoolName(was.Name)), size(was.Replicas)
		switch pool := findPool(cluster, was.Name); {
		case pool == nil:
			f.effect(Remove, group, had, nil)
			f.warnOfRemoval(cluster, was.Name, had)
		case pool.Replicas != nil:
			f.effect(Remove, group, had-size(pool.Replicas), nil)
			f.warnIfEmptied(group, was.Replicas, pool.Replicas, had)
		}
	}
	f.Machines = append(f.Machines, Effect{Action: Unknown, Ref: refOf(cluster), Note: "its nodes are run by " + cluster.Spec.Provider.Name()})
}

func size(replicas *int32) int { return int(ptr.Deref(replicas, 1)) }

func (f *forecaster) changeControlPlane(next *v1alpha1.ControlPlane) {
	ref := refOf(next)
	_, removed := f.resize(ref, next.Spec.Replicas, controlplane.Template(next).Metadata.Labels[v1alpha1.TemplateHashLabel])
	if before, exists := f.now[ref].(*v1alpha1.ControlPlane); exists && size(next.Spec.Replicas) < size(before.Spec.Replicas) {
		f.warn(ControlPlaneShrunk, ref, removed, "shrinks the control plane of cluster %s from %d to %s", next.Name, size(before.Spec.Replicas), machines(size(next.Spec.Replicas)))
	}
}

func (f *forecaster) changeDeployment(next *v1alpha1.MachineDeployment) {
	ref, hash := refOf(next), machinedeployment.TemplateHash(next)
	replaced, removed := f.resize(ref, next.Spec.Replicas, hash)
	before, exists := f.now[ref].(*v1alpha1.MachineDeployment)
	if !exists {
		return
	}
	f.warnIfEmptied(ref, before.Spec.Replicas, next.Spec.Replicas, removed)

	owner := refNear(next, "Cluster", v1alpha1.ClusterOf(next))
	cluster, _ := cmp.Or(f.next[owner], f.now[owner]).(*v1alpha1.Cluster)
	_, unavailable := machinedeployment.Limits(&next.Spec, protection.PoolOf(cluster, next) != "")
	if replaced > 0 && int(unavailable) == replaced && replaced == size(next.Spec.Replicas) && hash != machinedeployment.TemplateHash(before) {
		f.warn(PoolEmptied, ref, 0, "empties %s before any new machine is ready, as its strategy allows", ref)
	}
}

func (f *forecaster) changeSet(next *v1alpha1.MachineSet) {
	ref := refOf(next)
	_, removed := f.resize(ref, next.Spec.Replicas, "")
	if before, exists := f.now[ref].(*v1alpha1.MachineSet); exists {
		f.warnIfEmptied(ref, before.Spec.Replicas, next.Spec.Replicas, removed)
	}
}

func (f *forecaster) warnIfEmptied(pool Ref, before, next *int32, removed int) {
	if size(before) > 0 && size(next) == 0 {
		f.warn(PoolEmptied, pool, removed, "empties %s of its %s", pool, machines(removed))
	}
}

// resize takes the hash that a pool's machines should have, or none for a pool that never replaces them.
func (f *forecaster) resize(pool Ref, replicas *int32, hash string) (replaced, removed int) {
	all, wanted := f.livingNames(pool), size(replicas)
	outdated := family.Names(f.living(pool), func(m *v1alpha1.Machine) bool { return hash != "" && m.Labels[v1alpha1.TemplateHashLabel] != hash })
	replaced, removed = min(len(outdated), wanted-(len(all)-len(outdated))), len(all)-wanted
	f.effect(Add, pool, wanted-len(all), nil)
	f.effect(Replace, pool, replaced, outdated)
	f.effect(Remove, pool, removed, all)
	return max(replaced, 0), max(removed, 0)
}

// LiftedProtection returns a warning for each protection that an object has before a change, and not after it.
func LiftedProtection(before, next v1alpha1.Object) (warnings []Warning) {
	ref := refOf(next)
	if protection.Own(before) && !protection.Own(next) {
		warnings = append(warnings, Warning{ProtectionLifted, ref, "lifts the protection of " + ref.String()})
	}
	for _, pool := range protection.Pools(before) {
		if !slices.Contains(protection.Pools(next), pool) {
			warnings = append(warnings, Warning{ProtectionLifted, ref, "lifts the protection of pool " + pool + " of cluster " + ref.Name})
		}
	}
	return warnings
}
