package simulation

import (
	"testing"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider/sim"
)

func (w *World) renamePool(cluster *v1alpha1.Cluster, name string) {
	w.Edit(cluster, func() { cluster.Spec.Workers[0].Name = name })
}

func TestRenamedPoolStaysUntilItsReplacementIsReady(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 3)
		before, seen := w.Workers(cluster), w.recordExtremes()
		w.SetFault(sim.Fault{Kind: sim.Fail, Type: sim.Kubeadm})
		w.renamePool(cluster, "frontend")
		w.Pass(5 * time.Minute)
		mentions(t, "the advice", w.AwaitReason(cluster, "AwaitingReplacement").Fix, "slipway delete machinedeployment shop-pool")
		equal(t, "survivors while the new pool fails", survivors(before, w.Workers(cluster)), names(before))

		w.Calm()
		w.Settle()
		equal(t, "survivors", survivors(before, w.Workers(cluster)), nil)
		equal(t, "the fewest ready workers", seen.FewestReady, 3)
	})
}

func TestRemovedPoolGoesSoonerIfItIsDeletedByName(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 2)
		old, before := PoolOf(cluster), w.Workers(cluster)
		w.SetFault(sim.Fault{Kind: sim.Fail, Type: sim.Kubeadm})
		w.renamePool(cluster, "frontend")
		w.AwaitReason(cluster, "AwaitingReplacement")
		w.Delete(old)
		w.AwaitGone(old)
		w.AwaitReason(cluster, "MachineDeploymentNotReady")
		equal(t, "survivors", survivors(before, w.Workers(cluster)), nil)
	})
}

func TestRenameThatIsTakenBackCostsNoMachine(t *testing.T) {
	for _, stale := range []string{"nothing", "Cluster", "MachineDeployment"} {
		scenario(t, func(t *testing.T, w *World) {
			cluster := w.running(1, 2)
			before := names(w.Workers(cluster))
			w.renamePool(cluster, "frontend")
			w.AwaitReason(cluster, "AwaitingReplacement")
			w.HoldCache(stale, time.Minute)
			w.renamePool(cluster, "pool")
			w.Pass(2 * time.Minute)
			w.Settle()
			equal(t, "workers with "+stale+" stale", names(w.Workers(cluster)), before)
		})
	}
}
