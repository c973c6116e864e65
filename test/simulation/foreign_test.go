package simulation

import (
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider/sim"
)

// adopted returns a cluster of three control planes and two workers that another tool made, once it is ready.
func (w *World) adopted() *v1alpha1.Cluster {
	w.AddForeign("shop", 3, 2)
	w.must(w.Adopt("shop", 0))
	w.Settle()
	cluster := NewCluster("shop", 0, 0)
	w.Refresh(cluster)
	return cluster
}

func TestAnAdoptedClusterIsLeftAloneAndThenRunLikeAnyOther(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		calls := w.recordCalls()
		cluster := w.adopted()
		w.Pass(time.Hour)
		equal(t, "what was made, deleted or drained", calls.of("instance:create", "instance:delete", "volume:create", "network:create", "api:evict", "api:remove-member"), nil)
		came := List(w, Every[*v1alpha1.Machine])
		equal(t, "machines", len(came), 5)

		w.destroyHost(w.Workers(cluster)[0])
		w.newcomer(came)
		w.Settle()
		equal(t, "machines that are left after healing", len(survivors(came, List(w, Every[*v1alpha1.Machine]))), 4)
		mentions(t, "the refusal", w.Undo("shop", 0).Error(), "cannot be handed back", "Slipway has made machine")

		w.Edit(cluster, func() { cluster.Spec.Version = "v1.34.0" })
		w.Settle()
		equal(t, "machines that are left after the upgrade", survivors(came, List(w, Every[*v1alpha1.Machine])), nil)
		equal(t, "etcd members", len(w.Members(cluster)), 3)
		for _, machine := range came {
			equal(t, "the Node of "+machine.Name, w.Node(cluster, machine.NodeName()), nil)
		}
	})
}

func TestAnAdoptionAndItsUndoFinishAfterAKillAtAnyWrite(t *testing.T) {
	for dieAt, killed := 1, true; killed; dieAt++ {
		scenario(t, func(t *testing.T, w *World) {
			w.AddForeign("shop", 1, 1)
			before := w.resourceIDs()
			killed = errors.Is(w.Adopt("shop", dieAt), errKilled)
			if w.Pass(time.Second); dieAt%2 == 0 {
				check(t, w.Adopt("shop", 0))
				w.Settle()
			}
			if List(w, Every[*v1alpha1.Cluster]) != nil {
				killed = errors.Is(w.Undo("shop", dieAt/2), errKilled) || killed
			}
			if w.Pass(time.Second); List(w, Every[*v1alpha1.Cluster]) != nil {
				check(t, w.Undo("shop", 0))
			}
			equal(t, "objects after the undo", len(List(w, Every[v1alpha1.Object]))+len(List(w, Every[*corev1.Secret])), 0)
			for _, resource := range w.Resources() {
				equal(t, "the tags of "+resource.ID, slices.Collect(maps.Keys(resource.Tags)), []string{sim.ForeignTag})
			}
			check(t, w.Adopt("shop", 0))
			w.Settle()
			equal(t, "resources", w.resourceIDs(), before)
		})
	}
}

func TestAnAdoptedClusterThatLosesItsStatusKeepsWhatItCameWith(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		w.adopted()
		before := w.resourceIDs()
		w.Kill()
		w.RestoreBackup()
		w.Start()
		w.Settle()
		equal(t, "resources", w.resourceIDs(), before)
	})
}

func TestAClusterThatIsAdoptedOnlyToBeDeletedGetsNoMachine(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		w.AddForeign("shop", 2, 1)
		mentions(t, "the refusal", w.Adopt("shop", 0).Error(), "must be 1, 3 or 5", "--accept delete-only")
		check(t, w.Adopt("shop", 0, "delete-only"))
		before, cluster := w.resourceIDs(), NewCluster("shop", 0, 0)
		w.Pass(time.Hour)
		w.Refresh(cluster)
		equal(t, "the wait", cluster.Status.Waiting.Reason, v1alpha1.DeleteOnlyReason)
		equal(t, "resources", w.resourceIDs(), before)
		w.Delete(cluster)
		w.Await("it is gone", func() bool { return !w.Refresh(cluster) })
	})
}
