package lifecycle

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"slipway.dev/slipway/api/v1alpha1"
)

// tenure is what the controllers have learnt of a cluster since they began to act on it. It is not stored, since
// stored state may be an old copy: after each start, and each time that another plane has held it, the cloud is asked anew.
type tenure struct {
	mutex sync.Mutex
	fence fence
	// doubts counts the reasons to compare the ledgers with the cloud, and verified those that a comparison has dealt with.
	doubts, verified int
	// missed is true if one of those reasons is a Machine that went with no teardown.
	missed bool
	// againAt is when to repeat a comparison that was not conclusive. The start of a delete repeats it too.
	againAt  time.Time
	deleting bool
	// These count the machines that have been seen, and not yet torn down.
	workers, controlPlanes int
}

func (e *Env) tenureOf(cluster *v1alpha1.Cluster) *tenure {
	return e.tenures.loadOrStore(cluster.UID, func() *tenure { return &tenure{doubts: 1} })
}

func (t *tenure) locked(do func()) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	do()
}

func (t *tenure) isVerified() (verified bool) {
	t.locked(func() { verified = t.verified == t.doubts })
	return verified
}

// verify has a cluster's ledgers compared with its cloud, if that is due. Its members wait for that.
func (e *Env) verify(cluster *v1alpha1.Cluster, compare func() (again time.Duration, _ error)) error {
	t := e.tenureOf(cluster)
	var doubts int
	var due bool
	deleting := cluster.DeletionTimestamp != nil
	t.locked(func() {
		again := !t.againAt.IsZero() && (deleting != t.deleting || !e.Clock.Now().Before(t.againAt))
		doubts, due = t.doubts, t.verified != t.doubts || again
	})
	if !due {
		return nil
	}
	again, err := compare()
	t.locked(func() {
		if t.againAt, t.deleting = (time.Time{}), deleting; err != nil {
			t.verified = t.doubts - 1
			return
		}
		if t.verified, t.missed = doubts, t.missed && doubts != t.doubts; again > 0 {
			t.againAt = e.Clock.Now().Add(again)
		}
	})
	return err
}

// MissesMachine reports whether one of a cluster's Machines has gone with no teardown since the last comparison.
func (e *Env) MissesMachine(cluster *v1alpha1.Cluster) (missed bool) {
	t := e.tenureOf(cluster)
	t.locked(func() { missed = t.missed })
	return missed
}

// awaitVerification holds a member back while its cluster may have machines that no object stands for.
func (e *Env) awaitVerification(cluster *v1alpha1.Cluster) error {
	switch deleting := cluster.DeletionTimestamp != nil; {
	case deleting && !controllerutil.ContainsFinalizer(cluster, v1alpha1.Finalizer):
	case !deleting && cluster.Status.Ledger.Unproven:
		return Waitf(v1alpha1.ClusterNotReadyReason, "its cluster first looks for the machines that this plane does not know of")
	case !e.tenureOf(cluster).isVerified():
		return Waitf(v1alpha1.ClusterNotReadyReason, "its cluster first compares its ledgers with the cloud").Briefly().Poll(PollInterval / 4)
	}
	return nil
}

// trackedMachine lets a Machine be missed if it goes with no teardown, as it does once someone has removed its finalizer.
type trackedMachine struct {
	uid    types.UID
	tenure *tenure
	count  *int
}

func (e *Env) trackMachine(machine *v1alpha1.Machine, cluster *v1alpha1.Cluster) {
	key, t := client.ObjectKeyFromObject(machine), e.tenureOf(cluster)
	tracked := trackedMachine{machine.UID, t, &t.workers}
	if machine.IsControlPlane() {
		tracked.count = &t.controlPlanes
	}
	if stored, _ := e.machines.load(key); stored != tracked {
		e.untrackMachine(key, true)
		e.machines.store(key, tracked)
		t.locked(func() { *tracked.count++ })
	}
}

func (e *Env) untrackMachine(key client.ObjectKey, vanished bool) {
	if tracked, ok := e.machines.remove(key); ok {
		tracked.tenure.locked(func() {
			if *tracked.count--; vanished {
				tracked.tenure.doubts, tracked.tenure.missed = tracked.tenure.doubts+1, true
			}
		})
	}
}

// AwaitMachinesAccountedFor is for a cluster that has no Machine left. It waits if one of them may have left resources.
func (e *Env) AwaitMachinesAccountedFor(cluster *v1alpha1.Cluster) error {
	return e.awaitAccounted(cluster, func(t *tenure) bool { return t.workers+t.controlPlanes > 0 })
}

// AwaitWorkersAccountedFor is AwaitMachinesAccountedFor for a cluster that has only its control plane left.
func (e *Env) AwaitWorkersAccountedFor(cluster *v1alpha1.Cluster) error {
	return e.awaitAccounted(cluster, func(t *tenure) bool { return t.workers > 0 })
}

// AwaitOnlyControlPlane is for a machine that is about to start an etcd cluster. It waits if another may have left a host that does.
func (e *Env) AwaitOnlyControlPlane(cluster *v1alpha1.Cluster) error {
	return e.awaitAccounted(cluster, func(t *tenure) bool { return t.controlPlanes > 1 })
}

func (e *Env) awaitAccounted(cluster *v1alpha1.Cluster, missing func(*tenure) bool) (wait error) {
	t := e.tenureOf(cluster)
	t.locked(func() {
		if missing(t) || t.verified != t.doubts {
			wait = Waitf(v1alpha1.LookingForStraysReason, "a Machine has gone without its teardown, so its resources are looked for").Briefly().Poll(PollInterval / 10)
		}
	})
	return wait
}
