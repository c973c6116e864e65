package simulation

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/test/simulation/memapi"
)

func TestRestoredObjectsFindTheirResourcesAndMakeNoSecondOnes(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		w.running(3, 2)
		resources, deleted := w.resourceIDs(), w.recordDeletes()
		w.Kill()
		w.RestoreBackup()
		w.Start()
		w.Pass(time.Minute)
		w.Settle()
		equal(t, "resources", w.resourceIDs(), resources)
		equal(t, "deletes", *deleted, nil)
		equal(t, "warnings", w.Events.Warnings, nil)
	})
}

func TestUnprovenLedgerDoesNotPassForAnEmptyOne(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 1)
		w.Kill()
		w.RestoreBackup()
		w.Delete(cluster)
		w.Start()
		w.AwaitGone(cluster)
		equal(t, "resources", w.resourceIDs(), nil)
	})
}

func TestRestoredMachineThatIsDeletedAtOnceIsStillDrained(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 0)
		before, machine := w.resourceIDs(), NewMachine("extra", cluster)
		w.Create(machine)
		w.Settle()
		w.Kill()
		w.RestoreBackup()
		w.Delete(machine)
		calls := w.recordCalls()
		w.Start()
		w.AwaitGone(machine)
		order := []string{"api:evict", "instance:delete", "api:delete-node"}
		equal(t, "calls", slices.Compact(calls.of(order...)), order)
		equal(t, "resources", w.resourceIDs(), before)
	})
}

func TestRestoredMachineWhoseHostIsGoneIsReplacedAndNotMadeAgain(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(3, 0)
		joiners := slices.DeleteFunc(w.ControlPlanes(cluster), func(m *v1alpha1.Machine) bool { return m.Annotations[v1alpha1.InitAnnotation] != "" })
		w.Kill()
		w.destroyHost(joiners[0])
		w.RestoreBackup()
		w.Start()
		w.Settle()
		equal(t, "the machine is there", w.Refresh(joiners[0]), false)
		equal(t, "members", memberNames(w.Members(cluster)), names(w.ControlPlanes(cluster)))
	})
}

func TestRestoredClusterNeverRunsInitAgain(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 0)
		w.destroyHost(w.ControlPlanes(cluster)[0])
		w.Kill()
		w.RestoreBackup()
		w.Start()
		w.Pass(20 * time.Minute)
		equal(t, "an instance was made", slices.Contains(w.resourceTypes(), sim.Instance), false)
		controlPlane := ControlPlaneOf(cluster)
		w.Refresh(controlPlane)
		mentions(t, "the advice", controlPlane.Status.Waiting.Fix, "slipway etcd restore")
	})
}

func TestRestoredClusterDoesNotMoveToANewAddress(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 0)
		w.RemoveByHand(cluster.Status.Ledger.ID(sim.LoadBalancer))
		w.Kill()
		w.RestoreBackup()
		w.Start()
		mentions(t, "the wait", w.AwaitReason(cluster, v1alpha1.ResourcesBlockedReason).Message, "loadbalancer shop-api: it no longer exists")
	})
}

func TestDeletingACopyLeavesTheOriginalWhole(t *testing.T) {
	for name, rename := range map[string]func(*v1alpha1.Cluster){
		"another name":      func(cluster *v1alpha1.Cluster) { cluster.Name = "copy" },
		"another namespace": func(cluster *v1alpha1.Cluster) { cluster.Namespace = "staging" },
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(t *testing.T, w *World) {
				copied := w.running(1, 1)
				before := w.resourceIDs()
				rename(copied)
				w.Create(copied)
				w.Settle()
				equal(t, "resources of both", len(w.resourceIDs()), 2*len(before))
				w.Delete(copied)
				w.AwaitGone(copied)
				equal(t, "resources", w.resourceIDs(), before)
			})
		})
	}
}

func TestSavedManifestOfADeletedClusterMakesANewOne(t *testing.T) {
	for name, supplied := range map[string]bool{"with generated keys": false, "with a supplied CA": true} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(_ *testing.T, w *World) {
				if supplied {
					w.Create(NewAuthority(NewCluster("shop", 1, 1)))
				}
				saved := w.running(1, 1)
				w.Delete(saved)
				w.AwaitGone(saved)
				w.Create(saved)
				w.Settle()
			})
		})
	}
}

// olderBackup returns a way to put all objects back as they are now, under new UIDs.
func (w *World) olderBackup(withStatus bool) (restore func()) {
	backup := slices.DeleteFunc(memapi.All[client.Object](w.API.Objects), func(obj client.Object) bool { return memapi.KindOf(obj) == "Namespace" })
	return func() {
		w.Kill()
		w.emptyAPI()
		defer w.audit.noteRestore()
		for _, saved := range backup {
			obj := lifecycle.Copy(saved)
			w.Create(obj)
			if _, own := obj.(v1alpha1.Object); own && withStatus {
				restored := lifecycle.Copy(saved)
				restored.SetUID(obj.GetUID())
				restored.SetResourceVersion(obj.GetResourceVersion())
				w.must(w.user.Status().Update(context.Background(), restored))
			}
		}
	}
}

func TestBackupThatIsOlderThanSomeMachinesAdoptsThem(t *testing.T) {
	for _, withStatus := range []bool{false, true} {
		for _, deletedAtOnce := range []bool{false, true} {
			t.Run(fmt.Sprintf("status %t, deleted at once %t", withStatus, deletedAtOnce), func(t *testing.T) {
				scenario(t, func(t *testing.T, w *World) {
					cluster := w.running(3, 2)
					restore := w.olderBackup(withStatus)
					w.Delete(w.ControlPlanes(cluster)[0])
					w.Delete(w.Workers(cluster)[0])
					w.Pass(time.Minute)
					w.Settle()
					resources, machines := w.resourceIDs(), names(slices.Concat(w.ControlPlanes(cluster), w.Workers(cluster)))
					restore()
					if !deletedAtOnce {
						w.Start()
						w.Pass(15 * time.Minute)
						w.Settle()
						equal(t, "machines", names(slices.Concat(w.ControlPlanes(cluster), w.Workers(cluster))), machines)
						equal(t, "resources", w.resourceIDs(), resources)
						equal(t, "members", memberNames(w.Members(cluster)), names(w.ControlPlanes(cluster)))
						w.Kill()
					}
					w.Delete(cluster)
					w.Start()
					w.AwaitGone(cluster)
					equal(t, "resources", w.resourceIDs(), nil)
				})
			})
		}
	}
}

func TestCopyThatIsRestoredWithItsStatusLeavesTheOriginalWhole(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		copied := w.running(1, 1)
		before, status := w.resourceIDs(), copied.Status
		w.Kill()
		copied.Name = "copy"
		w.Create(copied)
		copied.Status = status
		w.must(w.user.Status().Update(t.Context(), copied))
		w.Delete(copied)
		w.Start()
		w.AwaitGone(copied)
		equal(t, "resources", w.resourceIDs(), before)
	})
}
