package simulation

import (
	"fmt"
	"maps"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/protection"
	"slipway.dev/slipway/test/simulation/memapi"
)

// mistakes are what a user does without meaning what it may cause.
var mistakes = []weighted{
	{4, copyCluster},
	{3, renamePool},
	{2, replaceCluster},
	{1, stripAnnotations[*v1alpha1.Cluster]},
	{1, stripAnnotations[*v1alpha1.Machine]},
	{1, stripFinalizer[*v1alpha1.Cluster]},
	{2, stripFinalizer[*v1alpha1.Machine]},
	{1, stripFinalizer[*v1alpha1.MachineSet]},
	{2, applyTruncatedFile},
	{2, applyAnothersFile},
	{3, revertInMidRollout},
	{6, restoreBesideThePlane},
	{4, rollStateBack},
	{1, releaseCluster},
}

// onEitherPlane has half of the actions happen in the second plane, once there is one.
func onEitherPlane(d dice, inner action) action {
	if d.IntN(2) == 0 {
		return inner
	}
	return action{inner.text + " (in the newest plane)", func(w *World) { inner.do(w.planes[len(w.planes)-1]) }}
}

// renamed returns a cluster's annotations as a text replacement of its name and namespace leaves them.
func renamed(cluster *v1alpha1.Cluster, to client.ObjectKey) map[string]string {
	annotations := maps.Clone(cluster.Annotations)
	for key, value := range annotations {
		annotations[key] = strings.ReplaceAll(value, "/"+client.ObjectKeyFromObject(cluster).String()+"/", "/"+to.String()+"/")
	}
	return annotations
}

func copyCluster(d dice) action {
	elsewhere, unsealed, rename := d.IntN(3) == 0, d.IntN(2) == 0, d.IntN(4) == 0
	text := fmt.Sprintf("copy %%s by text replacement (to another namespace: %t, with no seal: %t, deleting the original: %t)", elsewhere, unsealed, rename)
	return onOne(d, text, func(w *World, original *v1alpha1.Cluster) {
		to := client.ObjectKey{Namespace: original.Namespace, Name: original.Name + "copy"}
		if elsewhere {
			to = client.ObjectKey{Namespace: original.Namespace + "copy", Name: original.Name}
		}
		copied := original.DeepCopy()
		copied.Namespace, copied.Name, copied.Annotations = to.Namespace, to.Name, renamed(original, to)
		if controllerutil.RemoveFinalizer(copied, metav1.FinalizerOrphanDependents); unsealed {
			delete(copied.Annotations, v1alpha1.SealAnnotation)
		}
		if w.createIfAllowed(copied); copied.UID != original.UID {
			w.audit.unsealed[copied.UID] = unsealed
		}
		if rename {
			w.Delete(original)
		}
	})
}

func renamePool(d dice) action {
	name := oneOf(d, "pool", "renamed", "renamed")
	return editCluster(d, "rename the first pool of %s to "+name, func(cluster *v1alpha1.Cluster) { cluster.Spec.Workers[0].Name = name })
}

// editIdentified leaves out the moment in which an object has its ID only in the annotation that is about to go.
func editIdentified[T v1alpha1.Object](d dice, format string, edit func(*World, T)) action {
	return onOne(d, format, func(w *World, obj T) {
		if ledger := ledgerOf(obj); ledger != nil && !ledger.IsOf(obj) {
			return
		}
		edited := lifecycle.Copy(obj)
		if edit(w, edited); !protection.ReplacedWhileDeleting(obj, edited) && (!w.ending(obj) || !protection.LacksFinalizer(edited)) {
			w.Edit(obj, func() { edit(w, obj) })
		}
	})
}

func replaceCluster(d dice) action {
	pause := d.IntN(2) == 0
	return editIdentified(d, fmt.Sprintf("kubectl replace %%s (pausing it: %t)", pause), func(_ *World, cluster *v1alpha1.Cluster) {
		cluster.Annotations, cluster.Labels, cluster.Finalizers, cluster.Spec.Paused = nil, nil, nil, pause
	})
}

func stripAnnotations[T v1alpha1.Object](d dice) action {
	return editIdentified(d, "strip the annotations of %s", func(_ *World, obj T) { obj.SetAnnotations(nil) })
}

func stripFinalizer[T v1alpha1.Object](d dice) action {
	deleted, gap := d.IntN(3) > 0, d.duration(oneOf(d, time.Millisecond, time.Second))
	return onOne(d, fmt.Sprintf("strip the finalizers of %%s (%s after deleting it: %t)", gap, deleted), func(w *World, obj T) {
		if deleted {
			w.Delete(obj)
			w.Pass(gap)
		}
		if !w.Refresh(obj) {
			return
		}
		if obj.SetFinalizers(nil); !w.ending(obj) || !protection.LacksFinalizer(obj) {
			w.Edit(obj, func() { obj.SetFinalizers(nil) })
		}
	})
}

func applyTruncatedFile(d dice) action {
	return editCluster(d, "apply a truncated file to %s", func(cluster *v1alpha1.Cluster) {
		cluster.Spec.Workers, cluster.Spec.ControlPlane.Replicas = nil, new(int32(1))
	})
}

func applyAnothersFile(d dice) action {
	n, replaced := d.IntN(6), d.IntN(2) == 0
	return editIdentified(d, fmt.Sprintf("apply the saved file of Cluster #%d to %%s (its name replaced throughout: %t)", n, replaced), func(w *World, cluster *v1alpha1.Cluster) {
		all := memapi.All[*v1alpha1.Cluster](w.planes[0].API.Objects)
		if len(all) == 0 {
			return
		}
		other := all[n%len(all)].DeepCopy()
		if cluster.Spec.Workers, cluster.Spec.ControlPlane = other.Spec.Workers, other.Spec.ControlPlane; replaced {
			other.Annotations = renamed(other, client.ObjectKeyFromObject(cluster))
		}
		for key, value := range other.Annotations {
			lifecycle.SetAnnotation(cluster, key, value)
		}
	})
}

func revertInMidRollout(d dice) action {
	gap := d.duration(oneOf(d, 300*time.Millisecond, 3*time.Second))
	return onOne(d, fmt.Sprintf("change all machines of %%s, and take that back after %s", gap), func(w *World, cluster *v1alpha1.Cluster) {
		before := cluster.Spec.DeepCopy()
		w.Edit(cluster, func() {
			settings := &v1alpha1.MachineProvider{Sim: &v1alpha1.SimMachine{InstanceType: "regretted"}}
			cluster.Spec.ControlPlane.Provider = settings
			for i := range cluster.Spec.Workers {
				cluster.Spec.Workers[i].Provider = settings
			}
		})
		if w.Pass(gap); w.Refresh(cluster) {
			w.Edit(cluster, func() { cluster.Spec.ControlPlane, cluster.Spec.Workers = before.ControlPlane, before.Workers })
		}
	})
}

// meanwhile is what happens between a copy and its use.
func meanwhile(d dice) action {
	before, wish, after := d.duration(oneOf(d, time.Second, 8*time.Second)), d.choose(wishes), d.duration(oneOf(d, time.Second, 10*time.Second))
	return action{fmt.Sprintf("after %s %s, and %s later", before, wish.text, after), func(w *World) {
		w.Pass(before)
		wish.do(w)
		w.Pass(after)
	}}
}

func restoreBesideThePlane(d dice) action {
	const resume, release, kubectl, leave = "resume it", "release it", "delete it and strip its finalizer", "leave it paused"
	between, then := meanwhile(d), oneOf(d, resume, resume, resume, release, kubectl, leave)
	return action{fmt.Sprintf("back up, %s restore in a second plane and %s", between.text, then), func(w *World) {
		if len(w.planes) > 1 {
			return
		}
		backup := w.BackUp()
		between.do(w)
		second := w.SecondPlane()
		second.Restore(backup)
		for _, cluster := range List(second, Every[*v1alpha1.Cluster]) {
			switch {
			case !second.Refresh(cluster):
			case then == resume:
				second.Resume(cluster)
			case then == release:
				second.Release(cluster)
			case then == kubectl:
				if second.Delete(cluster); second.Refresh(cluster) {
					second.Edit(cluster, func() { cluster.Finalizers = nil })
				}
			}
		}
	}}
}

func rollStateBack(d dice) action {
	between := meanwhile(d)
	return action{fmt.Sprintf("copy the plane's state, %s put the copy back", between.text), func(w *World) {
		rollBack := w.CopyState()
		between.do(w)
		rollBack()
	}}
}

func releaseCluster(d dice) action {
	return onOne(d, "release %s", (*World).Release)
}
