package simulation

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/test/simulation/memapi"
)

func (w *World) setInstanceType(cluster *v1alpha1.Cluster, instanceType string) {
	w.Edit(cluster, func() {
		cluster.Spec.Workers[0].Provider = &v1alpha1.MachineProvider{Sim: &v1alpha1.SimMachine{InstanceType: instanceType}}
	})
}

func (w *World) scaleWorkers(cluster *v1alpha1.Cluster, replicas int32) {
	w.Edit(cluster, func() { cluster.Spec.Workers[0].Replicas = &replicas })
}

// extremes are the most workers that ever exist, those being deleted included, and the fewest that are ever ready.
type extremes struct{ Most, FewestReady int }

func (w *World) recordExtremes() *extremes {
	seen := &extremes{FewestReady: 1 << 30}
	w.OnChange = func(memapi.Change) {
		workers := slices.DeleteFunc(memapi.All[*v1alpha1.Machine](w.API.Objects), (*v1alpha1.Machine).IsControlPlane)
		seen.Most, seen.FewestReady = max(seen.Most, len(workers)), min(seen.FewestReady, int(family.Count(workers, family.Ready).ReadyReplicas))
	}
	return seen
}

func TestRolloutUsesItsSurgeAndUnavailabilityAndNoMore(t *testing.T) {
	for _, test := range []struct {
		surge, unavailable string
		want               extremes
	}{
		{"1", "0", extremes{6, 5}},
		{"0", "1", extremes{5, 4}},
		{"2", "2", extremes{7, 3}},
		{"25%", "25%", extremes{7, 4}},
		{"100%", "0", extremes{10, 5}},
	} {
		for _, stale := range []string{"nothing", "Machine", "MachineSet"} {
			t.Run(fmt.Sprintf("surge %s, unavailable %s, %s stale", test.surge, test.unavailable, stale), func(t *testing.T) {
				scenario(t, func(t *testing.T, w *World) {
					cluster := w.running(1, 5, func(cluster *v1alpha1.Cluster) {
						cluster.Spec.Workers[0].Strategy = v1alpha1.RollingUpdate{MaxSurge: new(intstr.Parse(test.surge)), MaxUnavailable: new(intstr.Parse(test.unavailable))}
					})
					before, seen := w.Workers(cluster), w.recordExtremes()
					w.setInstanceType(cluster, "large")
					for range 20 {
						w.HoldCache(stale, 700*time.Millisecond)
						w.Pass(800 * time.Millisecond)
					}
					w.Settle()
					if stale == "nothing" || seen.Most > test.want.Most || seen.FewestReady < test.want.FewestReady {
						equal(t, "extremes", *seen, test.want)
					}
					equal(t, "survivors", survivors(before, w.Workers(cluster)), nil)
				})
			})
		}
	}
}

func TestBadRolloutStallsWithTheOldMachinesAndRollsBack(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 3)
		before, seen := w.Workers(cluster), w.recordExtremes()
		w.SetFault(sim.Fault{Kind: sim.Fail, Type: sim.Kubeadm})
		w.setInstanceType(cluster, "broken")
		w.Pass(5 * time.Minute)
		mentions(t, "the wait", w.AwaitReason(PoolOf(cluster), "RollingOut").Message, "1 of 3")

		w.Edit(cluster, func() { cluster.Spec.Workers[0].Provider = nil })
		w.Settle()
		equal(t, "workers", names(w.Workers(cluster)), names(before))
		equal(t, "extremes", *seen, extremes{4, 3})
		sets := List(w, func(set *v1alpha1.MachineSet) bool { return *set.Spec.Replicas == 3 })
		equal(t, "the revision of the first set", sets[0].Revision(), 3)
	})
}

func TestOnlyAFewOldSetsAreKept(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 1)
		for i := range 6 {
			w.setInstanceType(cluster, fmt.Sprint("type-", i))
			w.Settle()
		}
		var revisions []int
		for _, set := range List(w, Every[*v1alpha1.MachineSet]) {
			revisions = append(revisions, set.Revision())
		}
		slices.Sort(revisions)
		equal(t, "revisions", revisions, []int{4, 5, 6, 7})
	})
}

func TestScaleDownTakesTheMarkedThenTheUnhealthyThenByPolicy(t *testing.T) {
	for policy, byPolicy := range map[string]int{"Oldest": 0, "Newest": 4} {
		scenario(t, func(t *testing.T, w *World) {
			cluster := w.running(1, 0, func(cluster *v1alpha1.Cluster) {
				pool := &cluster.Spec.Workers[0]
				pool.DeletePolicy, pool.FailureDomain, pool.Remediation.MaxInFlight = policy, "sim-a", new(int32(0))
			})
			var byAge []*v1alpha1.Machine
			for replicas := range int32(5) {
				known := List(w, Every[*v1alpha1.Machine])
				w.scaleWorkers(cluster, replicas+1)
				w.Pass(time.Minute)
				byAge = append(byAge, w.newcomer(known))
			}
			w.destroyHost(byAge[1])
			w.Annotate(byAge[2], v1alpha1.DeleteMachineAnnotation, "yes")
			w.Pass(time.Minute)

			deleted := w.recordDeletes()
			for _, replicas := range []int32{4, 3, 2} {
				w.scaleWorkers(cluster, replicas)
				w.Pass(time.Minute)
			}
			equal(t, "deletes under "+policy, *deleted, []string{byAge[2].Name, byAge[1].Name, byAge[byPolicy].Name})
		})
	}
}

func TestWorkersStaySpreadOverFailureDomains(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 7)
		spread := func() []int { return slices.Sorted(maps.Values(family.Crowding(w.Workers(cluster)))) }
		equal(t, "the spread of 7", spread(), []int{2, 2, 3})
		w.scaleWorkers(cluster, 3)
		w.Settle()
		equal(t, "the spread of 3", spread(), []int{1, 1, 1})
		w.setInstanceType(cluster, "large")
		w.Settle()
		equal(t, "the spread after a rollout", spread(), []int{1, 1, 1})
	})
}

func TestSetAdoptsWhatItsSelectorMatchesAndReleasesWhatItNoLongerDoes(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 0)
		other := w.running(1, 0, func(cluster *v1alpha1.Cluster) { cluster.Name = "other" })
		stray, foreign := NewMachine("stray", cluster), NewMachine("foreign", other)
		stray.Labels["app"], foreign.Labels["app"] = "web", "web"
		w.Create(stray)
		w.Create(foreign)
		w.Settle()

		set := NewMachineSet("web", cluster, 2)
		w.Create(set)
		w.Settle()
		owned := func() []*v1alpha1.Machine {
			return List(w, func(m *v1alpha1.Machine) bool { return metav1.IsControlledBy(m, set) })
		}
		equal(t, "adopted", survivors([]*v1alpha1.Machine{stray, foreign}, owned()), []string{"stray"})
		equal(t, "workers", len(w.Workers(cluster)), 2)

		w.Edit(stray, func() { delete(stray.Labels, "app") })
		w.Pass(time.Minute)
		equal(t, "owned", len(owned()), 2)
		w.Delete(set)
		w.AwaitGone(set)
		equal(t, "workers after the set", names(w.Workers(cluster)), []string{"stray"})
	})
}

func TestOrphanedMachinesAreKeptAndAdoptedAgain(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 2)
		before := names(w.Workers(cluster))
		for _, parent := range []client.Object{List(w, Every[*v1alpha1.MachineSet])[0], PoolOf(cluster)} {
			w.Delete(parent, client.PropagationPolicy(metav1.DeletePropagationOrphan))
			w.Pass(time.Minute)
			w.Settle()
			equal(t, "workers after the "+memapi.KindOf(parent), names(w.Workers(cluster)), before)
		}
	})
}

func TestLabelsAndTaintsChangeInPlaceAndOthersAreLeftAlone(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 1, func(cluster *v1alpha1.Cluster) {
			cluster.Spec.Workers[0].NodeLabels = map[string]v1alpha1.LabelValue{"team": "red", "tier": "gold"}
			cluster.Spec.Workers[0].Taints = []v1alpha1.Taint{{Key: "old", Effect: corev1.TaintEffectNoSchedule}}
		})
		worker := w.Workers(cluster)[0]
		node, theirs := w.Node(cluster, worker.Name), corev1.Taint{Key: "theirs", Effect: corev1.TaintEffectNoExecute}
		node.Labels["theirs"], node.Spec.Taints = "yes", append(node.Spec.Taints, theirs)
		check(t, w.Inside(cluster).UpdateNode(t.Context(), node))

		w.Edit(cluster, func() {
			cluster.Spec.Workers[0].NodeLabels = map[string]v1alpha1.LabelValue{"team": "blue"}
			cluster.Spec.Workers[0].Taints = []v1alpha1.Taint{{Key: "gpu", Value: "a100", Effect: corev1.TaintEffectNoSchedule}}
		})
		w.Pass(2 * time.Second)
		equal(t, "workers", names(w.Workers(cluster)), []string{worker.Name})
		node = w.Node(cluster, worker.Name)
		equal(t, "labels", node.Labels, map[string]string{"team": "blue", "theirs": "yes"})
		equal(t, "taints", node.Spec.Taints, []corev1.Taint{theirs, {Key: "gpu", Value: "a100", Effect: corev1.TaintEffectNoSchedule}})
	})
}

func TestTheAutoscalerCanGoFromEachNodeToItsMachine(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 1)
		w.Edit(cluster, func() {
			cluster.Spec.Workers[0].Replicas, cluster.Spec.Workers[0].Autoscaling = nil, &v1alpha1.Autoscaling{MinReplicas: 2, MaxReplicas: 3}
		})
		w.Pass(time.Minute)
		equal(t, "workers", len(w.Workers(cluster)), 2)
		for _, machine := range append(w.ControlPlanes(cluster), w.Workers(cluster)...) {
			marks := w.Node(cluster, machine.Name).Annotations
			equal(t, "the node's machine", marks["slipway.dev/cluster-namespace"]+"/"+marks["slipway.dev/machine"], machine.Namespace+"/"+machine.Name)
		}
	})
}

func TestStaleCacheNeverMakesTooManyMachines(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 1)
		seen := w.recordExtremes()
		w.HoldCache("Machine", 2*time.Minute)
		w.scaleWorkers(cluster, 4)
		w.scaleControlPlane(cluster, 3)
		w.Pass(time.Minute)
		equal(t, "control planes while the cache is blind", len(w.ControlPlanes(cluster)), 2)
		w.Settle()
		equal(t, "extremes", *seen, extremes{4, 1})
	})
}

func TestPausedClusterDoesNothingNotEvenADelete(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 2)
		w.Edit(cluster, func() { cluster.Spec.Paused = true })
		w.Pass(time.Second)
		worker, calls := w.Workers(cluster)[0], w.recordCalls()
		w.Delete(worker)
		w.scaleControlPlane(cluster, 3)
		w.Pass(10 * time.Minute)
		equal(t, "calls", *calls, nil)
		mentions(t, "the advice", w.AwaitReason(worker, "Paused").Fix, "slipway resume cluster shop")

		w.Edit(cluster, func() { cluster.Spec.Paused = false })
		takes(t, "catching up", 0, 8*time.Second, w.Settle)
	})
}

func TestPausedPoolScalesButDoesNotRollOut(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 2)
		pool, before := PoolOf(cluster), w.Workers(cluster)
		w.Edit(pool, func() { pool.Spec.Paused = true })
		w.setInstanceType(cluster, "large")
		w.scaleWorkers(cluster, 3)
		w.Pass(time.Minute)
		w.AwaitReason(pool, "RolloutPaused")
		equal(t, "workers", len(w.Workers(cluster)), 3)
		equal(t, "survivors", survivors(before, w.Workers(cluster)), names(before))

		w.Edit(pool, func() { pool.Spec.Paused = false })
		w.Settle()
		equal(t, "survivors once resumed", survivors(before, w.Workers(cluster)), nil)
	})
}

func TestRestartReplacesEveryMachineOnce(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(3, 2)
		before, deleted := List(w, Every[*v1alpha1.Machine]), w.recordDeletes()
		pool, controlPlane, now := PoolOf(cluster), ControlPlaneOf(cluster), new(metav1.NowMicro())
		w.Edit(pool, func() { pool.Spec.RestartedAt = now })
		w.Edit(controlPlane, func() { controlPlane.Spec.RestartedAt = now })
		w.Pass(5 * time.Minute)
		w.Settle()
		equal(t, "deletes", slices.Sorted(slices.Values(*deleted)), names(before))
	})
}

func TestNothingIsWrittenAtRest(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		w.running(3, 2, func(cluster *v1alpha1.Cluster) {
			cluster.Spec.Workers[0].NodeLabels = map[string]v1alpha1.LabelValue{"team": "red"}
		})
		w.Pass(time.Second)
		writes, calls := w.Writes, w.recordCalls()
		operationsBesides := func(allowed ...string) []string {
			operations := map[string]bool{}
			for _, call := range *calls {
				if !slices.Contains(allowed, call.Operation) {
					operations[call.Operation] = true
				}
			}
			return slices.Sorted(maps.Keys(operations))
		}
		w.Pass(10 * time.Minute)
		equal(t, "operations", operationsBesides(), []string{sim.Observe, "ping"})
		w.Kill()
		w.Start()
		w.Pass(time.Minute)
		equal(t, "writes to the API", w.Writes-writes, 0)
		// A machine that is reconciled before the watch has begun reads its Node.
		equal(t, "operations after a restart", operationsBesides("get-node"), []string{sim.Observe, "ping"})
	})
}
