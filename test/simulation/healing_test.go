package simulation

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/test/simulation/memapi"
)

func TestSickMachineIsReplacedAfterItsTimeout(t *testing.T) {
	for name, test := range map[string]struct {
		harm  func(*World, *v1alpha1.Machine)
		after time.Duration
	}{
		"its host vanishes": {(*World).destroyHost, 0},
		"its kubelet dies":  {(*World).killKubelet, 5 * time.Minute},
	} {
		for role, machinesOf := range map[string]func(*World, *v1alpha1.Cluster) []*v1alpha1.Machine{"worker": (*World).Workers, "control plane": (*World).ControlPlanes} {
			t.Run(role+", "+name, func(t *testing.T) {
				scenario(t, func(t *testing.T, w *World) {
					sick, deleted := machinesOf(w, w.running(3, 2))[0], w.recordDeletes()
					test.harm(w, sick)
					takes(t, "healing", test.after, test.after+20*time.Second, w.Settle)
					equal(t, "deletes", *deleted, []string{sick.Name})
				})
			})
		}
	}
}

func TestWorkerThatNeverJoinsIsReplacedAfterItsTimeout(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 0)
		w.SetFault(sim.Fault{Kind: sim.Fail, Type: sim.Kubeadm})
		w.scaleWorkers(cluster, 1)
		takes(t, "healing", 10*time.Minute-time.Second, 10*time.Minute+20*time.Second, func() {
			w.AwaitReason(w.newcomer(w.ControlPlanes(cluster)), "BootstrapFailed")
			w.Calm()
			w.Settle()
		})
	})
}

func TestHealingReplacesNoMoreAtOnceThanItMay(t *testing.T) {
	for _, limit := range []int32{1, 2} {
		t.Run(fmt.Sprint(limit), func(t *testing.T) {
			scenario(t, func(t *testing.T, w *World) {
				cluster := w.running(1, 5, func(cluster *v1alpha1.Cluster) { cluster.Spec.Workers[0].Remediation.MaxInFlight = &limit })
				w.setTransition(5 * time.Second)
				var most int32
				w.OnChange = func(memapi.Change) {
					machines := memapi.All[*v1alpha1.Machine](w.API.Objects)
					starting := family.Names(machines, func(m *v1alpha1.Machine) bool { return m.Status.NodeRef == nil })
					most = max(most, int32(len(starting)), family.Count(machines, family.Ready).TerminatingReplicas)
				}
				for _, worker := range w.Workers(cluster) {
					w.killKubelet(worker)
				}
				w.Settle()
				equal(t, "the most at once", most, limit)
			})
		})
	}
}

func TestHealingSparesProtectedMachinesAndCanBeTurnedOff(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 2, func(cluster *v1alpha1.Cluster) { cluster.Spec.Workers[0].Remediation.MaxInFlight = new(int32(0)) })
		workers, deleted := w.Workers(cluster), w.recordDeletes()
		w.Annotate(workers[0], v1alpha1.ProtectAnnotation, "true")
		w.destroyHost(workers[0])
		w.destroyHost(workers[1])
		w.Pass(10 * time.Minute)
		equal(t, "deletes with healing off", *deleted, nil)

		w.Edit(cluster, func() { cluster.Spec.Workers[0].Remediation.MaxInFlight = new(int32(2)) })
		w.Pass(10 * time.Minute)
		equal(t, "deletes with healing on", *deleted, []string{workers[1].Name})
		w.Annotate(workers[0], v1alpha1.ProtectAnnotation, "")
	})
}

func TestNoMachineIsJudgedWhileTheAPIDoesNotAnswer(t *testing.T) {
	for _, kind := range []sim.FaultKind{sim.Deny, sim.Hang} {
		scenario(t, func(t *testing.T, w *World) {
			cluster := w.running(3, 2)
			deleted := w.recordDeletes()
			w.SetFault(sim.Fault{Kind: kind, Type: sim.API})
			w.Pass(20 * time.Minute)
			equal(t, "unhealthy machines", names(List(w, family.Unhealthy)), nil)
			w.AwaitReason(ControlPlaneOf(cluster), "APIUnreachable")
			w.Calm()
			w.Settle()
			equal(t, "deletes", *deleted, nil)
		})
	}
}

func TestLostHostIsNotReplacedUntilTheAPIIsBack(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		worker, deleted := w.Workers(w.running(1, 1))[0], w.recordDeletes()
		w.SetFault(sim.Fault{Kind: sim.Fail, Type: sim.API})
		w.destroyHost(worker)
		w.Pass(10 * time.Minute)
		equal(t, "deletes while the API is down", *deleted, nil)
		w.Calm()
		w.Settle()
		equal(t, "deletes", *deleted, []string{worker.Name})
	})
}

func TestCloudThatDeniesReadsMakesNoMachineUnhealthy(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		w.running(1, 2)
		deleted := w.recordDeletes()
		w.SetFault(sim.Fault{Kind: sim.Deny, Type: sim.Instance, Operation: sim.Observe})
		w.Pass(20 * time.Minute)
		equal(t, "deletes", *deleted, nil)
	})
}

func TestResourceRemovedByHandIsMadeAgainUnlessItsIdentityMatters(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 0)
		w.RemoveByHand(cluster.Status.Ledger.ID(sim.LoadBalancer))
		w.RemoveByHand(cluster.Status.Ledger.ID(sim.Gateway))
		w.Pass(time.Minute)
		equal(t, "a new gateway", slices.Contains(w.resourceTypes(), sim.Gateway), true)
		equal(t, "a new load balancer", slices.Contains(w.resourceTypes(), sim.LoadBalancer), false)
		wait := w.AwaitReason(cluster, v1alpha1.ResourcesBlockedReason)
		mentions(t, "the wait", wait.Message+wait.Fix, "loadbalancer shop-api", "no longer exists", "delete")
	})
}
