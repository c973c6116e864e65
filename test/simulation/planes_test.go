package simulation

import (
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/move"
	"slipway.dev/slipway/internal/provider/sim"
)

// restoredBeside returns a second plane that has a paused copy of the first one's clusters.
func (w *World) restoredBeside() *World {
	second := w.SecondPlane()
	second.Restore(w.BackUp())
	second.Pass(time.Second)
	return second
}

func TestEarlierPlaneStandsDownAndCanTakeTheClusterBack(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 2)
		second, resources := w.restoredBeside(), w.resourceIDs()
		copied := cluster.DeepCopy()
		second.Resume(copied)
		second.Await("the copy has been taken up", func() bool { return second.Refresh(copied) && !copied.Status.Ledger.Unproven })

		w.Edit(cluster, func() { cluster.Spec.Workers[0].Replicas = new(int32(5)) })
		mentions(t, "the wait", w.AwaitReason(cluster, v1alpha1.HeldElsewhereReason).Fix, "slipway release cluster shop", "--take-over")
		w.Edit(cluster, func() { cluster.Annotations = nil })
		w.Pass(time.Minute)
		equal(t, "resources", w.resourceIDs(), resources)

		check(t, move.TakeOver(t.Context(), w.command(false), client.ObjectKeyFromObject(cluster)))
		second.AwaitReason(copied, v1alpha1.HeldElsewhereReason)
		second.Release(copied)
		w.Settle()
		equal(t, "workers", w.workerHosts(), 5)
	})
}

func TestPlaneWhoseCredentialsAreMendedReadsTheMarkBeforeItActs(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 1, withCredentials)
		second, resources := w.restoredBeside(), w.resourceIDs()
		w.SetAccount(cluster, garbled)
		copied := cluster.DeepCopy()
		second.Resume(copied)
		second.Await("the copy has been taken up", func() bool { return second.Refresh(copied) && !copied.Status.Ledger.Unproven })

		w.Create(NewMachine("refused", cluster))
		w.Pass(200 * time.Millisecond)
		w.SetAccount(cluster, ownAccount)
		w.Pass(100 * time.Millisecond)
		w.Create(NewMachine("extra", cluster))
		w.AwaitReason(cluster, v1alpha1.HeldElsewhereReason)
		equal(t, "resources", w.resourceIDs(), resources)
		w.Release(cluster)
	})
}

func TestRestoredCopyCanBeDroppedAndTheClusterRunsOn(t *testing.T) {
	for name, drop := range map[string]func(*World, *v1alpha1.Cluster){
		"by a release": (*World).Release,
		"by a delete, and then a release": func(w *World, cluster *v1alpha1.Cluster) {
			w.Delete(cluster)
			w.Pass(time.Minute)
			w.Release(cluster)
		},
		"by a delete, with its finalizer removed by hand": func(w *World, cluster *v1alpha1.Cluster) {
			w.Delete(cluster)
			w.Edit(cluster, func() { cluster.Finalizers = nil })
		},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(t *testing.T, w *World) {
				cluster := w.running(3, 2)
				second, resources := w.restoredBeside(), w.resourceIDs()
				wait := second.AwaitReason(cluster, v1alpha1.PausedReason)
				mentions(t, "the wait", wait.Message+wait.Fix, "restored copy", "slipway release cluster shop")
				drop(second, cluster)
				second.Pass(time.Minute)
				equal(t, "objects left", len(List(second, Every[v1alpha1.Object])), 0)
				equal(t, "resources", w.resourceIDs(), resources)
				w.Settle()
			})
		})
	}
}

func TestOlderBackupDoesNotLiftAProtection(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 1)
		second, resources := w.restoredBeside(), w.resourceIDs()
		w.Annotate(cluster, v1alpha1.ProtectAnnotation, "true")
		w.Pass(time.Minute)
		copied := NewCluster("shop", 0, 0)
		second.Delete(copied)
		second.Resume(copied)
		second.AwaitReason(copied, "Protected")
		second.Pass(time.Minute)
		equal(t, "resources", w.resourceIDs(), resources)

		w.Release(cluster)
		second.Refresh(copied)
		copied.Status.Protection.Cluster = false
		check(t, second.user.Status().Update(t.Context(), copied))
		second.AwaitGone(copied)
	})
}

func TestMarkThatIsDeniedStopsNothing(t *testing.T) {
	for _, fault := range []sim.Fault{{Kind: sim.Deny, Type: sim.Mark}, {Kind: sim.Deny, Type: sim.Mark, Operation: sim.Write}, {Kind: sim.Hang, Type: sim.Mark}} {
		t.Run(fault.String(), func(t *testing.T) {
			scenario(t, func(t *testing.T, w *World) {
				w.SetFault(fault)
				cluster := w.running(1, 1)
				backup := w.BackUp()
				w.Release(cluster)
				w.Restore(backup)
				w.Resume(cluster)
				w.Settle()
				w.Delete(cluster)
				w.AwaitGone(cluster)
				equal(t, "resources", w.resourceIDs(), nil)
			})
		})
	}
}

func TestSecondPlaneWarnsOfTheFirstClusterOfAName(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		first, second := w.running(1, 0), w.SecondPlane()
		second.running(1, 0)
		mentions(t, "the warnings", strings.Join(second.Events.Warnings, "\n"), "already has a cluster default/shop", first.Status.Ledger.Owner, w.id)
		equal(t, "the first plane's warnings", w.Events.Warnings, nil)
	})
}

func TestPausedClusterGetsItsFinalizerBack(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 1)
		w.Edit(cluster, func() { cluster.Annotations, cluster.Finalizers, cluster.Spec.Paused = nil, nil, true })
		w.Pass(time.Second)
		w.Delete(cluster)
		w.AwaitReason(cluster, v1alpha1.PausedReason)
		w.Resume(cluster)
		w.AwaitGone(cluster)
		equal(t, "resources", w.resourceIDs(), nil)
	})
}

func TestNameThatStaysTakenIsExplainedAndNotHammered(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := NewCluster("shop", 1, 1)
		// The cache lacks a child that exists, so each create of it collides.
		w.HoldCache("ControlPlane", time.Minute)
		w.Create(cluster)
		mentions(t, "the wait", w.AwaitReason(cluster, "NameTaken").Message, `"shop" already exists`)
		writes := w.Writes
		w.Pass(40 * time.Second)
		if tries := w.Writes - writes; tries > 20 {
			t.Errorf("it wrote %d times in 40 s", tries)
		}
		w.Settle()
	})
}
