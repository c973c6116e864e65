package simulation

import (
	"context"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
)

// protect does what slipway protect and unprotect do.
func (w *World) protect(cluster *v1alpha1.Cluster, protection v1alpha1.Protection) {
	w.Refresh(cluster)
	cluster.Status.Protection = protection
	w.must(w.user.Status().Update(context.Background(), cluster))
}

var protectedPool = v1alpha1.Protection{Pools: []string{"pool"}}

// The simulated API has no guards, so each of these reaches the controllers.
func TestProtectedPoolIsNotDestroyedWhereGuardsAreMissing(t *testing.T) {
	foreground := client.PropagationPolicy(metav1.DeletePropagationForeground)
	onlySet := func(w *World) *v1alpha1.MachineSet { return List(w, Every[*v1alpha1.MachineSet])[0] }
	for name, mistake := range map[string]func(*World, *v1alpha1.Cluster){
		"it is left out":                          func(w *World, c *v1alpha1.Cluster) { w.Edit(c, func() { c.Spec.Workers = nil }) },
		"it is scaled to zero":                    func(w *World, c *v1alpha1.Cluster) { w.scaleWorkers(c, 0) },
		"its deployment is deleted":               func(w *World, c *v1alpha1.Cluster) { w.Delete(PoolOf(c)) },
		"its deployment is deleted in foreground": func(w *World, c *v1alpha1.Cluster) { w.Delete(PoolOf(c), foreground) },
		"its set is deleted":                      func(w *World, _ *v1alpha1.Cluster) { w.Delete(onlySet(w)) },
		"its set is deleted in foreground":        func(w *World, _ *v1alpha1.Cluster) { w.Delete(onlySet(w), foreground) },
		"its cluster is deleted":                  func(w *World, c *v1alpha1.Cluster) { w.Delete(c, foreground) },
		"its deployment is scaled to zero": func(w *World, c *v1alpha1.Cluster) {
			pool := PoolOf(c)
			w.Edit(c, func() { c.Spec.Workers[0].Replicas = nil })
			w.Pass(time.Minute)
			w.Edit(pool, func() { pool.Spec.Replicas = new(int32(0)) })
		},
		"its set is scaled to zero": func(w *World, _ *v1alpha1.Cluster) {
			set := onlySet(w)
			w.Edit(set, func() { set.Spec.Replicas = new(int32(0)) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(t *testing.T, w *World) {
				cluster := w.running(1, 2)
				w.protect(cluster, protectedPool)
				calls := w.recordCalls()
				mistake(w, cluster)
				w.Pass(10 * time.Minute)
				equal(t, "calls", calls.of("api:evict", "instance:delete"), nil)
				w.protect(cluster, v1alpha1.Protection{})
			})
		})
	}
}

func TestRemovedPoolGoesOnceItsProtectionIsLifted(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 1)
		pool := PoolOf(cluster)
		w.protect(cluster, protectedPool)
		w.Edit(cluster, func() { cluster.Spec.Workers = nil })
		mentions(t, "the advice", w.AwaitReason(cluster, "Protected").Fix, "slipway unprotect cluster shop --pool pool")
		w.protect(cluster, v1alpha1.Protection{})
		w.AwaitGone(pool)
	})
}

func TestProtectedPoolRollsOutAndAlwaysKeepsAMachine(t *testing.T) {
	for _, replicas := range []int32{1, 3} {
		scenario(t, func(t *testing.T, w *World) {
			cluster := w.running(1, replicas, func(cluster *v1alpha1.Cluster) {
				cluster.Spec.Workers[0].Strategy = v1alpha1.RollingUpdate{MaxSurge: new(intstr.Parse("0")), MaxUnavailable: new(intstr.Parse("100%"))}
			})
			w.protect(cluster, protectedPool)
			seen := w.recordExtremes()
			for _, instanceType := range []string{"a", "b", "c", "d", "e"} { // Enough for an old set to be deleted.
				before := w.Workers(cluster)
				w.setInstanceType(cluster, instanceType)
				w.Settle()
				equal(t, "survivors", survivors(before, w.Workers(cluster)), nil)
			}
			equal(t, "the fewest ready workers", seen.FewestReady, 1)
			equal(t, "sets", len(List(w, Every[*v1alpha1.MachineSet])), 4)
			w.protect(cluster, v1alpha1.Protection{})
		})
	}
}

func TestMachineOfAProtectedPoolCanBeReplaced(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 2)
		w.protect(cluster, protectedPool)
		worker := w.Workers(cluster)[0]
		w.Delete(worker)
		w.AwaitGone(worker)
		w.Settle()
		equal(t, "workers", len(w.Workers(cluster)), 2)
		w.protect(cluster, v1alpha1.Protection{})
	})
}

func TestProtectionFromBeforeTheFirstReconcileStays(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := NewCluster("shop", 1, 0)
		w.Kill()
		w.Create(cluster)
		w.protect(cluster, v1alpha1.Protection{Cluster: true})
		w.Start()
		w.Settle()
		w.Refresh(cluster)
		equal(t, "protected", v1alpha1.Protected(cluster), true)
		w.protect(cluster, v1alpha1.Protection{})
	})
}
