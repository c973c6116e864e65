package simulation

import (
	"errors"
	"path"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/internal/workload"
)

func encrypted(cluster *v1alpha1.Cluster) { cluster.Spec.Security.EncryptSecrets = true }

func (w *World) backedUp(controlPlanes int32) *v1alpha1.Cluster {
	cluster := w.running(controlPlanes, 1, encrypted)
	w.GiveStore(cluster)
	w.Settle()
	w.Refresh(cluster)
	return cluster
}

func (w *World) awaitKeys(cluster *v1alpha1.Cluster, what string, reached func(v1alpha1.KeysStatus) bool) {
	w.Await(what, func() bool { return w.Refresh(cluster) && reached(cluster.Status.Keys) })
}

func (w *World) awaitRotation(cluster *v1alpha1.Cluster) {
	w.awaitKeys(cluster, "the rotation is through", func(keys v1alpha1.KeysStatus) bool { return keys.RotatedFor != nil && keys.Phase == "" })
	w.Settle()
}

func TestARotationEndsTheOldKeysWhereverThePlaneIsKilled(t *testing.T) {
	for point := 1 + int(*seed%37); point < 1400; point += 37 {
		scenario(t, func(t *testing.T, w *World) {
			cluster := w.backedUp(3)
			id := cluster.Status.Ledger.Owner
			old := w.audit.runningKeys(id)[w.ControlPlanes(cluster)[0].Name]
			w.CrashAt(point, time.Second)
			w.Rotate(cluster, false)
			w.awaitRotation(cluster)
			running := w.audit.runningKeys(id)
			equal(t, "the number of hosts", len(running), 4)
			for name, keys := range running {
				for file, key := range old.signs {
					if slices.Contains(keys.trusts[file], key) || slices.Contains(keys.reads, old.writes) {
						t.Errorf("with a kill at point %d, %s still takes the old %s, or has the old encryption key", point, name, file)
					}
				}
			}
			equal(t, "the revision of the keys", cluster.Status.Keys.Revision, 5)
		})
	}
}

func TestARotationStraightAfterAnotherStartsFromItsKeys(t *testing.T) {
	scenario(t, func(_ *testing.T, w *World) {
		cluster := w.running(1, 1)
		w.Rotate(cluster, false)
		w.awaitKeys(cluster, "the old keys are being dropped", func(keys v1alpha1.KeysStatus) bool { return keys.Phase == v1alpha1.DroppingPhase })
		first := cluster.Status.Keys.RotatedFor
		w.HoldCache("Secret", time.Minute)
		w.Pass(time.Second)
		w.Rotate(cluster, false)
		w.awaitKeys(cluster, "the second is through", func(keys v1alpha1.KeysStatus) bool { return !keys.RotatedFor.Equal(first) && keys.Phase == "" })
	})
}

func TestAClusterIsMovedAndDeletedInEveryPhaseOfARotation(t *testing.T) {
	for _, phase := range []v1alpha1.KeysPhase{v1alpha1.TrustingPhase, v1alpha1.SwitchingPhase, v1alpha1.DroppingPhase} {
		for _, moves := range []bool{false, true} {
			scenario(t, func(t *testing.T, w *World) {
				cluster := w.backedUp(1)
				w.Rotate(cluster, false)
				w.awaitKeys(cluster, "the phase begins", func(keys v1alpha1.KeysStatus) bool { return keys.Phase == phase })
				if w.Pass(time.Second); moves {
					w.Kill()
					w.RestoreBackup()
					w.Start()
					w.awaitRotation(cluster)
					equal(t, "the revision of the keys", cluster.Status.Keys.Revision, 5)
				}
			})
		}
	}
}

func TestAPausedRotationTakesBothAndASnapshotFromBeforeItIsRestored(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.backedUp(1)
		id, before := cluster.Status.Ledger.Owner, w.Snapshots(cluster)[0]
		old := w.audit.runningKeys(id)[w.ControlPlanes(cluster)[0].Name]
		w.Rotate(cluster, true)
		w.awaitKeys(cluster, "it is held", func(keys v1alpha1.KeysStatus) bool { return keys.Held })
		w.Settle()
		for name, keys := range w.audit.runningKeys(id) {
			equal(t, "what "+name+" refuses", keys.refuses(old), "")
		}
		w.Edit(cluster, func() { cluster.Spec.Rotation.Paused = false })
		w.awaitRotation(cluster)

		calls := w.recordCalls()
		w.Create(NewRestore(cluster, before))
		w.Settle()
		if restored := w.audit.runningKeys(id)[w.ControlPlanes(cluster)[0].Name]; !slices.Contains(restored.reads, old.writes) || restored.refuses(old) == "" {
			t.Error("the restored host cannot read the snapshot's Secrets, or trusts the old keys")
		}
		equal(t, "the calls", calls.of("api:rewrite-secrets"), []string{"api:rewrite-secrets"})
	})
}

func TestARestoreFromTheStoreHappensOnceWhereverThePlaneIsKilled(t *testing.T) {
	for point := 1 + int(*seed%5); point < 200; point += 5 {
		scenario(t, func(t *testing.T, w *World) {
			cluster := w.backedUp(1)
			request := NewRestore(cluster, w.Snapshots(cluster)[0])
			w.destroyHost(w.ControlPlanes(cluster)[0])
			w.CrashAt(point, time.Second)
			w.Create(request.DeepCopy())
			w.Settle()
			restored := names(w.ControlPlanes(cluster))

			w.Delete(request)
			w.Create(request)
			w.AwaitReason(request, v1alpha1.AlreadyRestoredReason)
			w.Delete(request)
			w.Settle()
			equal(t, "the control plane after the same request again", names(w.ControlPlanes(cluster)), restored)
		})
	}
}

func TestRetentionKeepsTheLatestWhereverThePlaneIsKilled(t *testing.T) {
	for point := 1; point < 40; point += 1 + int(*seed%3) {
		scenario(t, func(t *testing.T, w *World) {
			cluster := w.backedUp(1)
			users := path.Join("default/shop", cluster.Status.Ledger.Owner, "19990101-000000-scheduled-000000.json")
			w.store.objects[users] = []byte("{}")
			w.Pass(time.Until(time.Now().Truncate(10*time.Minute).Add(20*time.Minute)) - time.Second)
			w.CrashAt(point, time.Second)
			w.Pass(time.Minute)
			w.Refresh(cluster)
			kept := w.Snapshots(cluster)
			slices.Reverse(kept)
			equal(t, "the snapshots in the status", cluster.Status.Backup.Snapshots, kept)
			equal(t, "the number of objects in the store", len(w.store.objects), 2*3+1)
			equal(t, "the number of EtcdSnapshots", len(List(w, Every[*v1alpha1.EtcdSnapshot])), 2)
		})
	}
}

func TestABrokenStoreHoldsAnUpgradeButNoHealingAndNoDelete(t *testing.T) {
	for _, silently := range []bool{false, true} {
		scenario(t, func(t *testing.T, w *World) {
			cluster := w.backedUp(1)
			good := w.Snapshots(cluster)
			if w.store.cutShort = silently; !silently {
				w.store.failure = errors.New("the store is full")
			}
			w.Edit(cluster, func() { cluster.Spec.Version = nextVersion })
			w.Pass(30 * time.Minute)
			mentions(t, "the wait", w.AwaitReason(cluster, v1alpha1.AwaitingSnapshotReason).Fix, "check the store", "remove spec.backup")
			equal(t, "whether it is backed up", meta.IsStatusConditionFalse(cluster.Status.Conditions, v1alpha1.BackedUpCondition), true)
			equal(t, "the release", w.ControlPlanes(cluster)[0].Spec.Version, FirstVersion)

			worker := w.Workers(cluster)[0]
			w.destroyHost(worker)
			w.AwaitGone(worker)
			w.Delete(cluster)
			takes(t, "the delete", 0, time.Minute, func() { w.AwaitGone(cluster) })
			equal(t, "the snapshots", w.Snapshots(cluster), good)
		})
	}
}

func TestAPoolThatKeepsFailingIsHealedLessAndLessOften(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 0, func(cluster *v1alpha1.Cluster) { cluster.Spec.Workers[0].MachineSettings = impatient })
		fault := sim.Fault{Kind: sim.Fail, Type: sim.Kubeadm}
		w.SetFault(fault)
		calls := w.recordCalls()
		w.Edit(cluster, func() { cluster.Spec.Workers[0].Replicas = new(int32(1)) })
		w.Pass(time.Hour)
		equal(t, "the hosts that an hour has cost", len(calls.of("instance:create")), 8)
		set := List(w, Every[*v1alpha1.MachineSet])[0]
		mentions(t, "the wait", w.AwaitReason(set, v1alpha1.KeepsFailingReason).Message, "7 were replaced without ever coming up", "30m longer")
		w.ClearFault(fault)
		w.Settle()
		w.Refresh(set)
		equal(t, "the count once all are ready", set.Status.Healing.FailedStarts, 0)
	})
}

func TestOneMachinesDrainIsSkipped(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		machine := w.Workers(w.running(1, 1))[0]
		w.Tenants[machine.Name] = Tenants{Pods: []workload.StayingPod{{Name: "shop/db", Refusal: "its budget has no room"}}, Volumes: []string{"data"}}
		w.Delete(machine)
		mentions(t, "the fix", w.AwaitReason(machine, v1alpha1.EvictionRefusedReason).Fix, machine.Name+" --skip-drain")
		w.Annotate(machine, v1alpha1.SkipDrainAnnotation, "true")
		takes(t, "the delete", 0, 10*time.Second, func() { w.AwaitGone(machine) })
	})
}
