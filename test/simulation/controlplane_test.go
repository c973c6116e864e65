package simulation

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/internal/workload"
	"slipway.dev/slipway/test/simulation/memapi"
)

// recordVoters keeps each number of voters that etcd goes through, and checks that the API answers throughout.
func (w *World) recordVoters(t *testing.T, cluster *v1alpha1.Cluster) *[]int {
	var history []int
	api := w.Inside(cluster)
	w.OnChange = func(memapi.Change) {
		if err := api.Ping(t.Context()); err != nil {
			w.violate(AsExpected, "the cluster is down: %v", err)
		}
		voters, _ := w.members(cluster.Status.Ledger.Owner).Voters()
		history = slices.Compact(append(history, voters))
	}
	return &history
}

func (w *World) scaleControlPlane(cluster *v1alpha1.Cluster, replicas int32) {
	w.Edit(cluster, func() { cluster.Spec.ControlPlane.Replicas = &replicas })
}

func memberNames(members workload.Members) (names []string) {
	for _, member := range members {
		names = append(names, member.String())
	}
	slices.Sort(names)
	return names
}

func TestControlPlaneGrowsAndShrinksOneMemberAtATime(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 0)
		voters := w.recordVoters(t, cluster)
		for _, step := range []struct {
			replicas int32
			perZone  []int
		}{{3, []int{1, 1, 1}}, {5, []int{1, 2, 2}}, {3, []int{1, 1, 1}}, {1, []int{1}}} {
			w.scaleControlPlane(cluster, step.replicas)
			w.Settle()
			equal(t, fmt.Sprint("the spread of ", step.replicas), slices.Sorted(maps.Values(family.Crowding(w.ControlPlanes(cluster)))), step.perZone)
		}
		equal(t, "voters", *voters, []int{1, 2, 3, 4, 5, 4, 3, 2, 1})
	})
}

func TestDeletedControlPlaneMachineLeavesTheBalancerThenEtcdAndIsReplaced(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(3, 0)
		before, calls := w.ControlPlanes(cluster), w.recordCalls()
		w.Delete(before[0])
		w.Settle()
		order := []string{"api:evict", "target:delete", "api:remove-member", "instance:delete", "instance:create"}
		equal(t, "calls", calls.of(order...), order)
		equal(t, "survivors", survivors(before, w.ControlPlanes(cluster)), names(before[1:]))
		equal(t, "members", memberNames(w.Members(cluster)), names(w.ControlPlanes(cluster)))
	})
}

func TestDeletingEveryControlPlaneMachineAtOnceReplacesThemInTurn(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(3, 0)
		before, voters := w.ControlPlanes(cluster), w.recordVoters(t, cluster)
		for _, machine := range before {
			w.Delete(machine)
		}
		w.Settle()
		equal(t, "voters", *voters, []int{3, 2, 3, 2, 3, 2, 3})
		equal(t, "survivors", survivors(before, w.ControlPlanes(cluster)), nil)
	})
}

func TestOnlyControlPlaneGoesAfterItsReplacementVotes(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 0)
		only, voters := w.ControlPlanes(cluster)[0], w.recordVoters(t, cluster)
		w.setTransition(30 * time.Second)
		w.Delete(only)
		w.Await("the replacement is a learner", func() bool { return len(w.Members(cluster)) == 2 })
		w.Pass(20 * time.Second)
		equal(t, "the replacement is still a learner", w.Members(cluster)[1].Learner, true)
		w.AwaitReason(only, "AwaitingControlPlane")
		w.Settle()
		equal(t, "voters", *voters, []int{1, 2, 1})
		equal(t, "the old machine is there", w.Refresh(only), false)
	})
}

func TestKubeadmFailureShowsTheEndOfTheLogAndTheFirstMachineCanBeTriedAgain(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		w.SetFault(sim.Fault{Kind: sim.Fail, Type: sim.Kubeadm})
		cluster := NewCluster("shop", 1, 1)
		w.Create(cluster)
		first := w.firstMachine(cluster)
		w.Pass(20 * time.Minute)
		wait := w.AwaitReason(first, "BootstrapFailed")
		mentions(t, "the log", wait.Log, "error execution phase preflight", bootstrap.FailureMarker)
		mentions(t, "the advice", wait.Fix, "slipway logs machine "+first.Name, "slipway delete machine "+first.Name)
		equal(t, "the phase", first.Status.Phase, "Failed")

		w.Calm()
		calls := w.recordCalls()
		w.Delete(first)
		w.AwaitGone(first)
		equal(t, "calls before it is gone", calls.of("instance:create", "api:remove-member"), nil)
		w.Settle()
	})
}

func TestFirstMachineWhoseHostVanishesIsReplaced(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := NewCluster("shop", 1, 0)
		w.Create(cluster)
		first := w.firstMachine(cluster)
		w.Await("it has a host", func() bool { return w.Refresh(first) && hostOf(first) != "" })
		w.destroyHost(first)
		takes(t, "the create", 0, time.Minute, w.Settle)
	})
}

func TestLearnerOfAFailedJoinGoesWithItsMachine(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 0)
		first := w.ControlPlanes(cluster)
		w.SetFault(sim.Fault{Kind: sim.Fail, Type: sim.Kubeadm})
		w.scaleControlPlane(cluster, 3)
		dud := w.newcomer(first)
		w.Await("it has left a learner", func() bool { return len(w.Members(cluster)) == 2 })
		equal(t, "the learner's name", w.Members(cluster)[1].Name, "")

		w.Calm()
		w.Delete(dud)
		w.AwaitGone(dud)
		equal(t, "members", memberNames(w.Members(cluster)), names(first))
		w.Settle()
	})
}

func TestScaleDownResumesAfterAKillRightAfterTheMemberIsRemoved(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(3, 0)
		w.conditions.Jitter = 0 // So the second point from a call's start is its end.
		before, kills := w.ControlPlanes(cluster), 0
		w.OnCall = func(call sim.Call) {
			if call.Operation == "remove-member" {
				kills++
				w.CrashAt(2, time.Hour)
			}
		}
		w.scaleControlPlane(cluster, 1)
		w.Pass(3 * time.Hour)
		w.Settle()
		equal(t, "kills", kills, 2)
		equal(t, "survivors", len(survivors(before, w.ControlPlanes(cluster))), 1)
		equal(t, "warnings", w.Events.Warnings, nil)
	})
}

func TestClusterDeleteWaitsForNoEtcdStep(t *testing.T) {
	for name, change := range map[string]func(*v1alpha1.Cluster){
		"scale-down": func(cluster *v1alpha1.Cluster) { cluster.Spec.ControlPlane.Replicas = new(int32(1)) },
		"upgrade":    func(cluster *v1alpha1.Cluster) { cluster.Spec.Version = "v1.34.0" },
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(t *testing.T, w *World) {
				cluster := w.running(3, 1)
				w.SetFault(sim.Fault{Kind: sim.Fail, Type: sim.API, Operation: "remove-member"})
				w.Edit(cluster, func() { change(cluster) })
				stuck := func(m *v1alpha1.Machine) bool {
					return m.Status.Waiting != nil && m.Status.Waiting.Reason == "RemovingEtcdMember"
				}
				w.Await("a member cannot be removed", func() bool { return List(w, stuck) != nil })
				w.Delete(cluster)
				takes(t, "the delete", 0, 10*time.Second, func() { w.AwaitGone(cluster) })
			})
		})
	}
}

func TestHealthyMemberStaysWhileAnotherIsDown(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(3, 0)
		machines := w.ControlPlanes(cluster)
		calls := w.recordCalls()
		w.destroyHost(machines[0])
		w.Delete(machines[1])
		w.Settle()
		var removed []string
		for _, call := range *calls {
			if call.Operation == "remove-member" || call.Type == sim.Instance && call.Operation == sim.Create {
				removed = append(removed, call.ID)
			}
		}
		equal(t, "members removed, and a blank for each host made", removed, []string{machines[0].Name, "", machines[1].Name, ""})
	})
}

func TestLostQuorumStartsNoEmptyClusterAndComesBackFromASnapshot(t *testing.T) {
	for replicas, destroyed := range map[int32]int{1: 1, 3: 2} {
		scenario(t, func(t *testing.T, w *World) {
			cluster := w.running(replicas, 1)
			before, workers, calls := w.ControlPlanes(cluster), w.Workers(cluster), w.recordCalls()
			for _, machine := range before[:destroyed] {
				w.destroyHost(machine)
			}
			w.Pass(time.Minute)
			w.Delete(before[0])
			w.Pass(20 * time.Minute)
			mentions(t, "the advice", w.AwaitReason(ControlPlaneOf(cluster), "QuorumLost").Fix, "slipway etcd restore shop")
			equal(t, "calls with no quorum", calls.of("instance:create", "instance:delete"), nil)

			w.RestoreEtcd(cluster)
			w.Settle()
			equal(t, "survivors", survivors(before, w.ControlPlanes(cluster)), nil)
			equal(t, "workers", names(w.Workers(cluster)), names(workers))
			var founders []bootstrap.Role
			for _, resource := range w.Resources() {
				if resource.Guest != nil && !resource.Guest.Role.Joins() {
					founders = append(founders, resource.Guest.Role)
				}
			}
			equal(t, "hosts that started an etcd cluster", founders, []bootstrap.Role{bootstrap.Restore})
			equal(t, "parts left", w.snapshotParts(), nil)
		})
	}
}

func TestControlPlaneOfALivingClusterIsNotDestroyed(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		controlPlane := ControlPlaneOf(w.running(3, 0))
		before := w.resourceIDs()
		w.Delete(controlPlane)
		w.Pass(time.Minute)
		mentions(t, "the advice", w.AwaitReason(controlPlane, "ClusterAlive").Fix, "slipway delete cluster shop")
		equal(t, "resources", w.resourceIDs(), before)
	})
}

func TestControlPlaneWithNoHostGoesThoughItsClusterLives(t *testing.T) {
	scenario(t, func(_ *testing.T, w *World) {
		cluster := NewCluster("shop", 1, 0)
		denied := sim.Fault{Kind: sim.Deny, Type: sim.Volume, Operation: sim.Create}
		w.SetFault(denied)
		w.Create(cluster)
		first := w.firstMachine(cluster)
		w.AwaitReason(first, v1alpha1.ResourcesBlockedReason)
		w.Delete(ControlPlaneOf(cluster))
		w.AwaitGone(first)
		w.ClearFault(denied)
		w.Settle()
	})
}

func TestCertificatesAreRenewedBeforeTheyExpire(t *testing.T) {
	const day = 24 * time.Hour
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 0)
		first, kubeconfig := w.ControlPlanes(cluster), NewSecret(secrets.KubeconfigName(cluster), "")
		w.Refresh(kubeconfig)
		original := string(kubeconfig.Data[secrets.ValueKey])
		for _, step := range []struct {
			skip                     time.Duration
			kubeconfig, controlPlane bool
		}{{170 * day, false, false}, {20 * day, true, false}, {90 * day, true, true}} {
			w.Kill()
			w.Pass(step.skip)
			w.Start()
			w.Pass(time.Minute)
			w.Settle()
			w.Refresh(kubeconfig)
			day := fmt.Sprintf(" by day %d", time.Since(w.began)/day)
			equal(t, "a new kubeconfig"+day, string(kubeconfig.Data[secrets.ValueKey]) != original, step.kubeconfig)
			equal(t, "a new control plane"+day, len(survivors(first, w.ControlPlanes(cluster))) == 0, step.controlPlane)
		}
	})
}

func TestUpgradeDoesTheControlPlaneThenTheAddonsThenThePools(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(3, 2)
		workers, voters := names(w.Workers(cluster)), w.recordVoters(t, cluster)
		var order []string
		w.OnCall = func(call sim.Call) {
			switch {
			case call.Operation == "upgrade-addons":
				order = append(order, "add-ons to "+call.ID)
			case call.Type != sim.Instance || call.Operation == sim.Observe:
			case slices.Contains(workers, call.Ref.Name) || slices.Contains(names(w.Workers(cluster)), call.Ref.Name):
				order = append(order, "pool")
			default:
				order = append(order, "control plane")
			}
		}
		w.Edit(cluster, func() { cluster.Spec.Version = "v1.34.1" })
		w.Settle()
		equal(t, "the order", slices.Compact(order), []string{"control plane", "add-ons to v1.34.1", "pool"})
		equal(t, "voters", *voters, []int{3, 4, 3, 4, 3, 4, 3})
		equal(t, "the spread", slices.Sorted(maps.Values(family.Crowding(w.ControlPlanes(cluster)))), []int{1, 1, 1})
		w.Refresh(cluster)
		equal(t, "the version", cluster.Status.Version, "v1.34.1")
	})
}

func TestUpgradeThatFailsToJoinCostsNoMemberAndCanBeTakenBack(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(3, 1)
		before := List(w, Every[*v1alpha1.Machine])
		w.SetFault(sim.Fault{Kind: sim.Fail, Type: sim.Kubeadm})
		w.Edit(cluster, func() { cluster.Spec.Version = "v1.34.0" })
		w.Pass(25 * time.Minute)
		w.Edit(cluster, func() { cluster.Spec.Version = FirstVersion })
		takes(t, "going back", 0, time.Minute, w.Settle)
		equal(t, "machines", names(List(w, Every[*v1alpha1.Machine])), names(before))
	})
}

func TestUpgradeWaitsForAPoolThatWouldBeTooOld(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 0, func(cluster *v1alpha1.Cluster) { cluster.Spec.Version = "v1.34.0" })
		old := NewMachine("old", cluster)
		old.Spec.Version = "v1.31.0"
		w.Create(old)
		w.Settle()
		w.Edit(cluster, func() { cluster.Spec.Version = "v1.35.0" })
		mentions(t, "the wait", w.AwaitReason(ControlPlaneOf(cluster), "VersionSkew").Message, "Machine old runs v1.31.0")
		w.Delete(old)
		w.Settle()
	})
}

func TestControlPlaneIsNotReadyFromTheMomentThatAMachineLeaves(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(3, 0)
		w.SetFault(sim.Fault{Kind: sim.Hang, Type: sim.API})
		w.Delete(w.firstMachine(cluster))
		w.Pass(sim.CallTimeout / 2)
		controlPlane := ControlPlaneOf(cluster)
		w.Refresh(controlPlane)
		equal(t, "it is ready", v1alpha1.IsReady(controlPlane), false)
	})
}
