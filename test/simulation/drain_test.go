package simulation

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/internal/workload"
	"slipway.dev/slipway/test/simulation/memapi"
)

var budgeted = Tenants{Pods: []workload.StayingPod{{Name: "shop/db-0", Refusal: "The disruption budget db needs 2 healthy pods."}}}

func TestMachineIsCordonedDrainedAndDestroyedBeforeItsNodeGoes(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 1)
		worker := w.Workers(cluster)[0]
		calls := w.recordCalls()
		w.Delete(worker)
		w.AwaitGone(worker)
		order := []string{"api:update-node", "api:evict", "api:list-volumes", "instance:delete", "volume:delete", "api:delete-node"}
		equal(t, "calls", slices.Compact(calls.of(order...)), order)
		equal(t, "its Node", w.Node(cluster, worker.Name), nil)
	})
}

func TestMachineThatNeverJoinedIsNotDrained(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 0)
		w.SetFault(sim.Fault{Kind: sim.Fail, Type: sim.Kubeadm})
		machine := NewMachine("dud", cluster)
		w.Create(machine)
		w.Pass(time.Minute)
		calls := w.recordCalls()
		w.Delete(machine)
		takes(t, "the delete", 0, 2*time.Second, func() { w.AwaitGone(machine) })
		equal(t, "calls", calls.of("api:evict", "api:list-volumes", "api:delete-node", "instance:delete", "api:revoke-token"), []string{"instance:delete", "api:revoke-token"})
	})
}

func TestDrainNamesThePodAndBudgetAndWaitsAsLongAsItTakes(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 1)
		worker := w.Workers(cluster)[0]
		w.Tenants[worker.Name] = budgeted
		w.Delete(worker)
		w.Pass(time.Hour)
		wait := w.AwaitReason(worker, "EvictionRefused")
		mentions(t, "the wait", wait.Message+wait.Fix, "shop/db-0", "disruption budget db", "nodeDrainTimeoutSeconds")
		equal(t, "it has waited for an hour", time.Since(wait.Since.Time) >= time.Hour-time.Second, true)
		equal(t, "cordoned", w.Node(cluster, worker.Name).Spec.Unschedulable, true)

		w.Tenants[worker.Name] = Tenants{Pods: []workload.StayingPod{{Name: "shop/db-0"}}}
		mentions(t, "the wait", w.AwaitReason(worker, "Draining").Message, "shop/db-0")
		delete(w.Tenants, worker.Name)
		w.AwaitGone(worker)
	})
}

func TestDrainTimeoutReachesAMachineThatIsAlreadyStuck(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 1)
		worker := w.Workers(cluster)[0]
		w.Tenants[worker.Name] = budgeted
		takes(t, "the delete", 119*time.Second, 125*time.Second, func() {
			w.Delete(worker)
			w.Pass(time.Minute)
			w.Kill() // The timeout counts from the start of the drain, not from that of the controllers.
			w.Start()
			w.Edit(cluster, func() { cluster.Spec.Workers[0].Deletion.NodeDrainTimeoutSeconds = 120 })
			w.AwaitGone(worker)
		})
		mentions(t, "the warnings", strings.Join(w.Events.Warnings, "\n"), "Machine "+worker.Name+": After 2m0s, the delete no longer waits for the drain", "shop/db-0", "budget db")
	})
}

func TestDrainTimeoutCanBeSetOnAMachineWhosePoolIsBeingDeleted(t *testing.T) {
	scenario(t, func(_ *testing.T, w *World) {
		cluster := w.running(1, 1)
		worker := w.Workers(cluster)[0]
		w.Tenants[worker.Name] = budgeted
		w.Edit(cluster, func() { cluster.Spec.Workers = nil })
		w.AwaitReason(worker, "EvictionRefused")
		w.Edit(worker, func() { worker.Spec.Deletion.NodeDrainTimeoutSeconds = 5 })
		w.AwaitGone(worker)
	})
}

func TestAttachedVolumeIsNamedAndWaitedForUntilItsTimeout(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		worker := w.Workers(w.running(1, 1))[0]
		w.Tenants[worker.Name] = Tenants{Volumes: []string{"pvc-1234"}}
		takes(t, "the delete", 299*time.Second, 305*time.Second, func() {
			w.Delete(worker)
			mentions(t, "the wait", w.AwaitReason(worker, "VolumesAttached").Message, "pvc-1234")
			w.AwaitGone(worker)
		})
	})
}

func TestVolumesOfADeadKubeletAreNotWaitedFor(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		worker := w.Workers(w.running(1, 1))[0]
		w.Tenants[worker.Name] = Tenants{Volumes: []string{"pvc-1234"}}
		w.killKubelet(worker)
		w.Delete(worker)
		takes(t, "the delete", 0, 2*time.Second, func() { w.AwaitGone(worker) })
	})
}

func TestMachineDeleteOutwaitsAnAPIThatIsDownOnlyOnce(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		worker := w.Workers(w.running(1, 1))[0]
		w.SetFault(sim.Fault{Kind: sim.Fail, Type: sim.API})
		takes(t, "the delete", 120*time.Second, 140*time.Second, func() {
			w.Delete(worker)
			mentions(t, "the advice", w.AwaitReason(worker, "DrainAPIUnreachable").Fix, "apiUnreachableTimeoutSeconds")
			w.AwaitGone(worker)
		})
	})
}

func TestClusterDeleteNeedsNeitherItsAPINorItsKubeconfigAndDrainsNothing(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(3, 1)
		w.Tenants[w.Workers(cluster)[0].Name] = budgeted
		w.SetFault(sim.Fault{Kind: sim.Hang, Type: sim.API})
		w.Kill()
		w.Delete(NewSecret(secrets.KubeconfigName(cluster), ""))
		w.Delete(cluster)
		w.Start()
		calls := w.recordCalls()
		takes(t, "the delete", 0, 10*time.Second, func() { w.AwaitGone(cluster) })
		equal(t, "evictions", calls.of("api:evict"), nil)
	})
}

func TestClusterDeleteEndsADrainThatIsStuck(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 1)
		worker := w.Workers(cluster)[0]
		w.Tenants[worker.Name] = budgeted
		w.Delete(worker)
		w.AwaitReason(worker, "EvictionRefused")
		w.Delete(cluster)
		takes(t, "the delete", 0, 10*time.Second, func() { w.AwaitGone(cluster) })
	})
}

func TestMachineWhoseNodeWasDeletedByHandStaysQuietAndDeletesCleanly(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 1)
		worker := w.Workers(cluster)[0]
		check(t, w.Inside(cluster).DeleteNode(context.Background(), worker.Name))
		w.AwaitReason(worker, "NodeDeleted")
		w.Pass(time.Second)
		writes := w.Writes
		w.Pass(2 * time.Minute)
		equal(t, "writes while nothing changes", w.Writes-writes, 0)
		equal(t, "warnings", w.Events.Warnings, []string{"NodeDeleted: its Node was deleted"})
		w.Delete(worker)
		takes(t, "the delete", 0, 2*time.Second, func() { w.AwaitGone(worker) })
	})
}

func TestHooksHoldAMachineBeforeItsDrainAndBeforeItsHostGoes(t *testing.T) {
	const (
		preDrain     = v1alpha1.PreDrainHookPrefix + "cluster.x-k8s.io/migrate"
		preTerminate = v1alpha1.PreTerminateHookPrefix + "slipway.dev/backup"
	)
	scenario(t, func(t *testing.T, w *World) {
		worker := w.Workers(w.running(1, 1))[0]
		w.Annotate(worker, preDrain, "migrator")
		w.Annotate(worker, preTerminate, "archiver")
		calls := w.recordCalls()
		w.Delete(worker)
		w.Pass(10 * time.Minute)
		wait := w.AwaitReason(worker, "AwaitingHooks")
		mentions(t, "the wait", wait.Message+wait.Fix, preDrain, "migrator")
		equal(t, "calls before the first hook is through", calls.of("api:evict", "instance:delete"), nil)

		w.Annotate(worker, preDrain, "")
		w.Pass(10 * time.Minute)
		mentions(t, "the wait", w.AwaitReason(worker, "AwaitingHooks").Message, preTerminate)
		equal(t, "calls before the second hook is through", calls.of("api:evict", "instance:delete"), []string{"api:evict"})

		w.Annotate(worker, preTerminate, "")
		takes(t, "the rest of the delete", 0, 2*time.Second, func() { w.AwaitGone(worker) })
	})
}

func TestHookIsGivenUpAfterItsTimeout(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		worker := w.Workers(w.running(1, 1, func(cluster *v1alpha1.Cluster) { cluster.Spec.Workers[0].Deletion.HookTimeoutSeconds = 60 }))[0]
		w.Annotate(worker, v1alpha1.PreDrainHookPrefix+"slipway.dev/never", "nobody")
		w.Delete(worker)
		takes(t, "the delete", 59*time.Second, 75*time.Second, func() { w.AwaitGone(worker) })
	})
}

func TestClusterDeleteNamesTheMachineThatHoldsItUp(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 2)
		held, hook := w.Workers(cluster)[0], v1alpha1.PreTerminateHookPrefix+"slipway.dev/backup"
		w.Annotate(held, hook, "archiver")
		w.Delete(cluster)
		w.Pass(time.Minute)
		equal(t, "the wait", w.AwaitReason(cluster, "DeletingWorkers").Message, memapi.KindOf(held)+" "+held.Name+" must go first")
		w.Annotate(held, hook, "")
		w.AwaitGone(cluster)
	})
}
