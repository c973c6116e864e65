package simulation

import (
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider/sim"
)

func TestDeleteFinishesWhileTheLoadBalancerIsStillDenied(t *testing.T) {
	for _, operation := range []string{"", sim.Create} {
		scenario(t, func(t *testing.T, w *World) {
			w.SetFault(sim.Fault{Kind: sim.Deny, Type: sim.LoadBalancer, Operation: operation})
			cluster := NewCluster("shop", 1, 1)
			w.Create(cluster)
			w.Pass(time.Minute)
			wait := w.AwaitReason(cluster, v1alpha1.ResourcesBlockedReason)
			mentions(t, "the wait", wait.Message, "loadbalancer shop-api", "denied")
			mentions(t, "the advice", wait.Fix, "grant")
			equal(t, "what was made", w.resourceTypes(), []string{sim.Network, sim.Subnet, sim.Gateway, sim.SecurityGroup})

			w.Delete(cluster)
			w.Pass(100 * time.Millisecond)
			calls := w.recordCalls()
			takes(t, "the delete", 0, 3*time.Second, func() { w.AwaitGone(cluster) })
			equal(t, "calls about the load balancer", calls.of(sim.LoadBalancer), nil)
		})
	}
}

func TestCreateGoesOnOnceThePermissionIsGranted(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		w.SetFault(sim.Fault{Kind: sim.Deny, Type: sim.LoadBalancer})
		w.Create(NewCluster("shop", 1, 1))
		w.Pass(10 * time.Minute)
		w.Calm()
		takes(t, "the rest of the create", 0, 30*time.Second, w.Settle)
	})
}

func TestDeleteMakesNoCallAfterTheNetworkWasRefused(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		w.SetFault(sim.Fault{Kind: sim.Quota, Type: sim.Network, Operation: sim.Create})
		cluster := NewCluster("shop", 1, 1)
		w.Create(cluster)
		mentions(t, "the wait", w.AwaitReason(cluster, v1alpha1.ResourcesBlockedReason).Message, "quota")
		w.Pass(time.Minute)
		calls := w.recordCalls()
		w.Delete(cluster)
		w.AwaitGone(cluster)
		equal(t, "calls", *calls, nil)
	})
}

func TestDeleteDoesNotLookUpANameThatDoesNotExist(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := NewCluster("shop", 1, 1)
		cluster.Spec.Provider.Sim.Network = "network-typo"
		w.Create(cluster)
		wait := w.AwaitReason(cluster, v1alpha1.ResourcesBlockedReason)
		mentions(t, "the wait", wait.Message+wait.Fix, "there is no network network-typo", "correct the name")
		w.Pass(time.Minute)
		calls := w.recordCalls()
		w.Delete(cluster)
		w.AwaitGone(cluster)
		equal(t, "calls", *calls, nil)
	})
}

func TestMachineInAnUnknownZoneMakesNothingAndCanBeDeleted(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 0)
		before := w.resourceIDs()
		machine := NewMachine("stray", cluster)
		machine.Spec.FailureDomain = "sim-z"
		w.Create(machine)
		mentions(t, "the advice", w.AwaitReason(machine, "UnknownFailureDomain").Fix, "sim-a, sim-b, sim-c")
		equal(t, "resources", w.resourceIDs(), before)
		w.Delete(machine)
		w.AwaitGone(machine)
	})
}

func TestDeleteRemovesTheVolumeOfARefusedInstanceAndNeverAsksTheCluster(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		w.SetFault(sim.Fault{Kind: sim.Deny, Type: sim.Instance, Operation: sim.Create})
		cluster := NewCluster("shop", 1, 1)
		w.Create(cluster)
		w.AwaitReason(w.firstMachine(cluster), v1alpha1.ResourcesBlockedReason)
		w.Kill()
		w.Delete(cluster)
		calls := w.recordCalls()
		w.Start()
		w.AwaitGone(cluster)
		equal(t, "calls", calls.of(sim.Instance, sim.Target, sim.API, "volume:delete", "network:delete"), []string{"volume:delete", "network:delete"})
	})
}

func TestLingeringInterfacesAreAWaitAndNotAnError(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 0)
		w.setTransition(20 * time.Second)
		w.Delete(cluster)
		var inUse bool
		w.Await("the cluster is gone", func() bool {
			if !w.Refresh(cluster) {
				return true
			}
			if wait := cluster.Status.Waiting; wait != nil && strings.Contains(wait.Message, "is in use by") {
				inUse = true
				equal(t, "the reason", wait.Reason, v1alpha1.ResourcesPendingReason)
			}
			return false
		})
		equal(t, "the balancer's interfaces held something back", inUse, true)
		equal(t, "warnings", w.Events.Warnings, nil)
	})
}

func TestSlowDeleteIsPolledAndNotSentAgain(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 0)
		w.setTransition(10 * time.Second)
		calls := w.recordCalls()
		w.Delete(cluster)
		w.Await("the instance's delete is sent", func() bool { return calls.of("instance:delete") != nil })
		w.Pass(time.Second)
		w.Kill()
		w.Start()
		w.AwaitGone(cluster)
		equal(t, "deletes", calls.of("instance:delete", "loadbalancer:delete"), []string{"instance:delete", "loadbalancer:delete"})
		equal(t, "warnings", w.Events.Warnings, nil)
	})
}

func TestOneFailureHoldsBackOnlyWhatItDependsOn(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 1)
		w.SetFault(sim.Fault{Kind: sim.Deny, Type: sim.Gateway, Operation: sim.Delete})
		w.SetFault(sim.Fault{Kind: sim.Fail, Type: sim.Subnet, Operation: sim.Delete})
		w.Delete(cluster)
		w.Pass(time.Minute)
		equal(t, "what is left", w.resourceTypes(), []string{sim.Network, sim.Subnet, sim.Gateway})
		mentions(t, "the wait", w.AwaitReason(cluster, v1alpha1.ResourcesBlockedReason).Message, "denied gateway:delete", "failed subnet:delete")
	})
}

func TestStrangersWithTheSameNamesAreNeitherAdoptedNorDeleted(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		var strangers []string
		for _, resourceType := range sim.Types {
			for _, name := range []string{"shop", "shop-api", "shop-nodes"} {
				strangers = append(strangers, w.AddBystander(sim.Resource{Type: resourceType, Name: name, Tags: map[string]string{sim.KeyTag: resourceType}}).ID)
			}
		}
		cluster := w.running(1, 1)
		for _, entry := range cluster.Status.Ledger.Entries {
			equal(t, entry.Key+" is a stranger's", slices.Contains(strangers, entry.ID), false)
		}
		w.Delete(cluster)
		w.AwaitGone(cluster)
		equal(t, "what is left", w.resourceIDs(), strangers)
	})
}

func TestBorrowedNetworkIsUsedAndKept(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		network := w.AddBystander(sim.Resource{Type: sim.Network, Name: "corporate"})
		cluster := w.running(1, 0, func(cluster *v1alpha1.Cluster) { cluster.Spec.Provider.Sim.Network = network.ID })
		equal(t, "what the subnet uses", w.Resources()[1].Uses, []string{network.ID})
		w.Delete(cluster)
		w.AwaitGone(cluster)
		equal(t, "what is left", w.resourceIDs(), []string{network.ID})
	})
}

func TestDeletingAClusterLeavesItsNamesakeInAnotherNamespaceWhole(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		w.running(1, 1)
		before := w.resourceIDs()
		namesake := w.running(1, 1, func(cluster *v1alpha1.Cluster) { cluster.Namespace = "staging" })
		equal(t, "resources of both", len(w.resourceIDs()), 2*len(before))
		w.Delete(namesake)
		w.AwaitGone(namesake)
		w.Settle()
		equal(t, "what is left", w.resourceIDs(), before)
	})
}

func TestDeletedClusterDoesNotTearDownItsSuccessor(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 0)
		w.Delete(cluster)
		w.AwaitReason(cluster, v1alpha1.ResourcesPendingReason)
		w.HoldCache("Cluster", time.Minute)
		w.AwaitGone(cluster)
		successor := NewCluster("shop", 1, 0)
		machine := NewMachine("extra", successor)
		w.Create(successor)
		w.Create(machine)
		w.Settle()
		equal(t, "the successor's workers", names(w.Workers(successor)), []string{machine.Name})
	})
}

func TestCascadeKeepsItsOrderHoweverItIsAskedFor(t *testing.T) {
	with := func(policy metav1.DeletionPropagation) func(*World, *v1alpha1.Cluster) {
		return func(w *World, cluster *v1alpha1.Cluster) { w.Delete(cluster, client.PropagationPolicy(policy)) }
	}
	for name, deleteIt := range map[string]func(*World, *v1alpha1.Cluster){
		"background": with(metav1.DeletePropagationBackground),
		"foreground": with(metav1.DeletePropagationForeground),
		"orphan":     with(metav1.DeletePropagationOrphan),
		"namespace":  func(w *World, cluster *v1alpha1.Cluster) { w.Delete(NewNamespace(cluster.Namespace)) },
		"while the controllers are down for a week": func(w *World, cluster *v1alpha1.Cluster) {
			w.Kill()
			w.Delete(cluster)
			w.Pass(7 * 24 * time.Hour)
			w.Start()
		},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(t *testing.T, w *World) {
				cluster := w.running(3, 2)
				calls := w.recordCalls()
				deleteIt(w, cluster)
				w.AwaitGone(cluster)
				equal(t, "calls", slices.Compact(calls.of("instance:delete", "loadbalancer:delete", "network:delete", "instance:create", "api:evict", "api:remove-member")),
					[]string{"instance:delete", "loadbalancer:delete", "network:delete"})
				w.CheckNothingIsLeft()
			})
		})
	}
}

func TestProtectedClusterIsNotDestroyed(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 1)
		before := w.resourceIDs()
		w.Annotate(cluster, v1alpha1.ProtectAnnotation, "true")
		w.Delete(cluster, client.PropagationPolicy(metav1.DeletePropagationForeground))
		w.Pass(time.Minute)
		mentions(t, "the advice", w.AwaitReason(cluster, "Protected").Fix, v1alpha1.ProtectAnnotation)
		equal(t, "resources", w.resourceIDs(), before)
		w.Annotate(cluster, v1alpha1.ProtectAnnotation, "")
		w.AwaitGone(cluster)
	})
}

func TestAbandonLetsGoOfTheBlockedResourcesAlone(t *testing.T) {
	for blocked, staying := range map[string][]string{
		sim.Gateway:  {sim.Network, sim.Gateway},
		sim.Volume:   {sim.Volume},
		sim.Instance: {sim.Network, sim.Subnet, sim.SecurityGroup, sim.Volume, sim.Instance},
	} {
		t.Run(blocked, func(t *testing.T) {
			scenario(t, func(t *testing.T, w *World) {
				cluster := w.running(1, 0)
				w.SetFault(sim.Fault{Kind: sim.Deny, Type: blocked, Operation: sim.Delete})
				w.Delete(cluster)
				w.Pass(5 * time.Minute)
				equal(t, "the cluster is there without consent", w.Refresh(cluster), true)

				w.Annotate(cluster, v1alpha1.AbandonAnnotation, "true")
				w.AwaitGone(cluster)
				equal(t, "what stays", w.resourceTypes(), staying)
				mentions(t, "the warnings", strings.Join(w.Events.Warnings, "\n"), w.resourceIDs()...)
			})
		})
	}
}
