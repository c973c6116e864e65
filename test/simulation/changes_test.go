package simulation

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider/sim"
)

func (w *World) renamePool(cluster *v1alpha1.Cluster, name string) {
	w.Edit(cluster, func() { cluster.Spec.Workers[0].Name = name })
}

func TestRenamedPoolStaysUntilItsReplacementIsReady(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 3)
		before, seen := w.Workers(cluster), w.recordExtremes()
		w.SetFault(sim.Fault{Kind: sim.Fail, Type: sim.Kubeadm})
		w.renamePool(cluster, "frontend")
		w.Pass(5 * time.Minute)
		mentions(t, "the advice", w.AwaitReason(cluster, "AwaitingReplacement").Fix, "slipway delete machinedeployment shop-pool")
		equal(t, "survivors while the new pool fails", survivors(before, w.Workers(cluster)), names(before))

		w.Calm()
		w.Settle()
		equal(t, "survivors", survivors(before, w.Workers(cluster)), nil)
		equal(t, "the fewest ready workers", seen.FewestReady, 3)
	})
}

func TestRemovedPoolGoesSoonerIfItIsDeletedByName(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 2)
		old, before := PoolOf(cluster), w.Workers(cluster)
		w.SetFault(sim.Fault{Kind: sim.Fail, Type: sim.Kubeadm})
		w.renamePool(cluster, "frontend")
		w.AwaitReason(cluster, "AwaitingReplacement")
		w.Delete(old)
		w.AwaitGone(old)
		w.AwaitReason(cluster, "MachineDeploymentNotReady")
		equal(t, "survivors", survivors(before, w.Workers(cluster)), nil)
	})
}

func TestRenameThatIsTakenBackCostsNoMachine(t *testing.T) {
	for _, stale := range []string{"nothing", "Cluster", "MachineDeployment"} {
		scenario(t, func(t *testing.T, w *World) {
			cluster := w.running(1, 2)
			before := names(w.Workers(cluster))
			w.renamePool(cluster, "frontend")
			w.AwaitReason(cluster, "AwaitingReplacement")
			w.HoldCache(stale, time.Minute)
			w.renamePool(cluster, "pool")
			w.Pass(2 * time.Minute)
			w.Settle()
			equal(t, "workers with "+stale+" stale", names(w.Workers(cluster)), before)
		})
	}
}

const slowHook = v1alpha1.PreDrainHookPrefix + "slipway.dev/slow"

func TestScaleDownInARolloutTakesTheMarkedMachineOfAnySet(t *testing.T) {
	for _, which := range []string{"new", "old"} {
		scenario(t, func(t *testing.T, w *World) {
			cluster := w.running(1, 3)
			old := w.Workers(cluster)
			for _, machine := range old {
				w.Annotate(machine, slowHook, "a slow drain")
			}
			w.setInstanceType(cluster, "large")
			w.Pass(time.Minute)
			marked := List(w, func(m *v1alpha1.Machine) bool {
				return !m.IsControlPlane() && m.DeletionTimestamp == nil && slices.Contains(names(old), m.Name) == (which == "old")
			})[0]
			w.Annotate(marked, v1alpha1.DeleteMachineAnnotation, "yes")
			deleted := w.recordDeletes()
			w.Pass(time.Minute)
			equal(t, "deletes before the scale-down", *deleted, nil)

			w.scaleWorkers(cluster, 2)
			w.Pass(time.Minute)
			equal(t, "deletes when the marked machine is "+which, *deleted, []string{marked.Name})

			w.Edit(cluster, func() { cluster.Spec.Workers[0].Deletion.HookTimeoutSeconds = 1 })
			w.Settle()
			equal(t, "workers", len(w.Workers(cluster)), 2)
			equal(t, "survivors", survivors(old, w.Workers(cluster)), nil)
		})
	}
}

// ownPool returns a running MachineDeployment that is not in its cluster's spec.
func (w *World) ownPool(cluster *v1alpha1.Cluster, metadata v1alpha1.TemplateMetadata) *v1alpha1.MachineDeployment {
	set := NewMachineSet("own", cluster, 1)
	pool := &v1alpha1.MachineDeployment{ObjectMeta: set.ObjectMeta, Spec: v1alpha1.MachineDeploymentSpec{MachineSetSpec: set.Spec}}
	pool.Spec.Template.Metadata.Labels = labels.Merge(set.Spec.Selector.MatchLabels, metadata.Labels)
	pool.Spec.Template.Metadata.Annotations = metadata.Annotations
	w.Create(pool)
	w.Settle()
	return pool
}

func TestMachinesFollowTheirTemplatesMetadataInPlace(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 0)
		pool := w.ownPool(cluster, v1alpha1.TemplateMetadata{
			Labels: map[string]string{"dropped": "x", "changed": "1"}, Annotations: map[string]string{"dropped": "x", "changed": "1"},
		})
		worker := w.Workers(cluster)[0]
		w.Edit(worker, func() { worker.Labels["theirs"], worker.Annotations["theirs"] = "x", "x" })
		w.Edit(pool, func() {
			pool.Spec.Template.Metadata.Labels = map[string]string{"app": "own", "changed": "2", "added": "x"}
			pool.Spec.Template.Metadata.Annotations = map[string]string{"changed": "2", "added": "x"}
		})
		w.Pass(time.Minute)
		equal(t, "workers", names(w.Workers(cluster)), []string{worker.Name})
		w.Refresh(worker)
		for what, got := range map[string]map[string]string{"labels": worker.Labels, "annotations": worker.Annotations} {
			maps.DeleteFunc(got, func(key, _ string) bool { return strings.HasPrefix(key, "slipway.dev/") || key == "app" })
			equal(t, what, got, map[string]string{"changed": "2", "added": "x", "theirs": "x"})
		}
	})
}

func TestTemplatesHookStaysOffOnceItsOwnerRemovesIt(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 0)
		pool := w.ownPool(cluster, v1alpha1.TemplateMetadata{Annotations: map[string]string{slowHook: "migrator"}})
		worker := w.Workers(cluster)[0]
		w.Annotate(worker, slowHook, "")
		w.Pass(time.Minute)
		w.Delete(worker)
		takes(t, "the delete", 0, 2*time.Second, func() { w.AwaitGone(worker) })
		w.Edit(pool, func() { pool.Spec.Template.Metadata.Annotations = nil })
		w.Settle()
	})
}

func TestTimeoutSetOnWhatIsBeingDeletedReachesItsMachines(t *testing.T) {
	limit := v1alpha1.MachineDeletion{HookTimeoutSeconds: 1}
	for kind, choose := range map[string]func(*World, *v1alpha1.Cluster) (deleted, edited client.Object, edit func()){
		"Cluster": func(_ *World, c *v1alpha1.Cluster) (client.Object, client.Object, func()) {
			return c, c, func() { c.Spec.Workers[0].Deletion, c.Spec.ControlPlane.Deletion = limit, limit }
		},
		"ControlPlane": func(w *World, c *v1alpha1.Cluster) (client.Object, client.Object, func()) {
			w.Edit(c, func() { c.Spec.Workers, c.Spec.ControlPlane = nil, nil })
			w.Pass(time.Minute)
			controlPlane := ControlPlaneOf(c)
			return c, controlPlane, func() { controlPlane.Spec.Deletion = limit }
		},
		"MachineDeployment": func(w *World, c *v1alpha1.Cluster) (client.Object, client.Object, func()) {
			pool := w.ownPool(c, v1alpha1.TemplateMetadata{})
			return pool, pool, func() { pool.Spec.Template.Spec.Deletion = limit }
		},
		"MachineSet": func(w *World, c *v1alpha1.Cluster) (client.Object, client.Object, func()) {
			set := NewMachineSet("own", c, 1)
			w.Create(set)
			w.Settle()
			return set, set, func() { set.Spec.Template.Spec.Deletion = limit }
		},
	} {
		t.Run(kind, func(t *testing.T) {
			scenario(t, func(t *testing.T, w *World) {
				deleted, edited, edit := choose(w, w.running(1, 1))
				for _, machine := range List(w, Every[*v1alpha1.Machine]) {
					w.Annotate(machine, slowHook, "nobody")
				}
				w.Delete(deleted)
				w.Pass(time.Minute)
				equal(t, "it is held", w.Refresh(deleted), true)
				w.Edit(edited, edit)
				takes(t, "the rest of the delete", 0, 30*time.Second, func() { w.AwaitGone(deleted) })
				for _, machine := range List(w, Every[*v1alpha1.Machine]) {
					w.Annotate(machine, slowHook, "")
				}
			})
		})
	}
}
