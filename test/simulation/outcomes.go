package simulation

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/test/simulation/memapi"
)

// Patience outlasts every default timeout and backoff.
const Patience = 30 * time.Minute

// Await lets time go by until done is true.
func (w *World) Await(what string, done func() bool) {
	if !w.Within(Patience, done) {
		w.abort(AsExpected, "it never happened that %s:%s", what, w.Summary())
	}
}

// AwaitReason lets time go by until obj waits for a reason, and returns that wait.
func (w *World) AwaitReason(obj v1alpha1.Object, reason string) *v1alpha1.Wait {
	w.Await(fmt.Sprintf("%s waits for %s", memapi.KeyOf(obj), reason), func() bool {
		return w.Refresh(obj) && obj.GetProgress().Waiting != nil && obj.GetProgress().Waiting.Reason == reason &&
			obj.GetProgress().ObservedGeneration == obj.GetGeneration()
	})
	return obj.GetProgress().Waiting
}

// AwaitGone lets time go by until the objects are gone.
func (w *World) AwaitGone(objects ...client.Object) {
	for _, obj := range objects {
		if key := memapi.KeyOf(obj); !w.Within(Patience, func() bool { return w.API.Objects.Find(key) == nil }) {
			w.abort(Finishes, "the delete of %s does not finish:%s", key, w.Summary())
		}
	}
}

// Settle lets time go by until all is as the specs ask.
func (w *World) Settle() {
	if !w.Within(Patience, w.settled) {
		w.abortUnsettled()
	}
}

func (w *World) abortUnsettled() {
	if i := slices.IndexFunc(w.planes, func(plane *World) bool { return !plane.planeSettled() }); i >= 0 {
		w = w.planes[i]
	}
	for _, obj := range memapi.All[client.Object](w.API.Objects) {
		if obj.GetDeletionTimestamp() != nil && memapi.KindOf(obj) != "Secret" {
			w.abort(Finishes, "the delete of %s does not finish:%s", memapi.KeyOf(obj), w.Summary())
		}
	}
	w.abort(Converges, "%s:%s", w.discrepancy(), w.Summary())
}

func (w *World) settled() bool {
	return !slices.ContainsFunc(w.planes, func(plane *World) bool { return !plane.planeSettled() })
}

func (w *World) planeSettled() bool {
	for _, objects := range w.API.Objects {
		for _, obj := range objects {
			if ours, ok := obj.(v1alpha1.Object); ok && !v1alpha1.IsReady(ours) {
				return false
			}
		}
	}
	return w.discrepancy() == ""
}

// discrepancy compares the specs with the cloud and with etcd, since a status can be wrong. It returns "" if they agree.
func (w *World) discrepancy() string {
	resources, machines := w.Resources(), memapi.All[*v1alpha1.Machine](w.API.Objects)
	for _, obj := range memapi.All[v1alpha1.Object](w.API.Objects) {
		if cluster, ok := obj.(*v1alpha1.Cluster); ok && cluster.Spec.TTL != nil && !v1alpha1.Protected(cluster) {
			return memapi.KeyOf(obj).String() + " outlives its ttl"
		}
		if cluster, ok := obj.(*v1alpha1.Cluster); ok && cluster.Store() != nil && w.Snapshots(cluster) == nil {
			return memapi.KeyOf(obj).String() + " has no good snapshot"
		}
		if !v1alpha1.IsReady(obj) || w.ending(obj) || !controllerutil.ContainsFinalizer(obj, v1alpha1.Finalizer) && !kinds.IsTask(obj) {
			return memapi.KeyOf(obj).String() + " is not ready"
		}
		for _, entry := range ptr.Deref(ledgerOf(obj), v1alpha1.Ledger{}).Entries {
			if !isSearch(entry) && !slices.ContainsFunc(resources, func(r sim.Resource) bool { return r.ID == entry.ID && (r.Guest == nil || !r.Guest.KubeletDead) }) {
				return fmt.Sprintf("%s has no working %s", memapi.KeyOf(obj), entry.Key)
			}
		}
	}
	for _, cluster := range memapi.All[*v1alpha1.Cluster](w.API.Objects) {
		count := func(label, value string) (matches int32) {
			for _, machine := range machines {
				if actual, labelled := machine.Labels[label]; labelled && actual == value && memberOf(cluster, machine) && w.hasParent(machine) {
					matches++
					if machine.Spec.Version != cluster.Spec.Version && (machine.IsControlPlane() || !pinsVersions(cluster)) {
						return -1
					}
				}
			}
			return matches
		}
		if amiss := w.audit.ownershipDiscrepancy(cluster, resources); amiss != "" {
			return amiss
		}
		members := w.members(cluster.Status.Ledger.Owner)
		_, healthy := members.Voters()
		if wanted := *cluster.Spec.ControlPlane.Replicas; count(v1alpha1.ControlPlaneLabel, "") != wanted || len(members) != int(wanted) || healthy != int(wanted) {
			return fmt.Sprintf("cluster %s lacks %d control planes of %s: etcd has %v", cluster.Name, wanted, cluster.Spec.Version, members)
		}
		for _, pool := range cluster.Spec.Workers {
			if count(v1alpha1.PoolLabel, pool.Name) != *pool.Replicas {
				return fmt.Sprintf("pool %s lacks %d machines of %s", cluster.PoolName(pool.Name), *pool.Replicas, cluster.Spec.Version)
			}
		}
	}
	return ""
}

// hasParent is false for a machine that the user has orphaned, or whose parent the user has dropped.
func (w *World) hasParent(machine *v1alpha1.Machine) bool {
	parent := metav1.GetControllerOfNoCopy(machine)
	return parent != nil && w.API.Objects.Find(memapi.Key{Kind: parent.Kind, ObjectKey: client.ObjectKey{Namespace: machine.Namespace, Name: parent.Name}}) != nil
}

func pinsVersions(cluster *v1alpha1.Cluster) bool {
	return slices.ContainsFunc(cluster.Spec.Workers, func(pool v1alpha1.WorkerPool) bool { return pool.Version != "" })
}

// DeleteEverything deletes all clusters and then whatever belongs to none, and checks what is left.
func (w *World) DeleteEverything() {
	for _, plane := range w.planes {
		plane.deleteAll()
	}
	if len(w.audit.dropped) > 0 {
		w.Pass(lifecycle.Resync) // A pass that is stalled outlives an object that the user has dropped.
	}
	for _, plane := range w.planes {
		plane.clearUpAfterDrops()
		plane.CheckNothingIsLeft()
	}
}

func (w *World) deleteAll() {
	for {
		var doomed []client.Object
		for _, obj := range memapi.All[v1alpha1.Object](w.API.Objects) {
			if len(doomed) == 0 || memapi.KindOf(obj) == memapi.KindOf(doomed[0]) {
				w.Delete(obj)
				doomed = append(doomed, obj)
			}
		}
		if doomed == nil {
			break
		}
		w.AwaitGone(doomed...)
	}
}

// CheckNothingIsLeft checks that the cloud and the API hold all that is the user's, and nothing else but what was abandoned.
func (w *World) CheckNothingIsLeft() {
	w.Pass(sim.CallTimeout + sim.Settle)
	resources := slices.DeleteFunc(w.Resources(), madeInside) // Those were judged as their cluster went.
	for _, bystander := range w.audit.bystanders {
		i := slices.IndexFunc(resources, func(resource sim.Resource) bool { return resource.ID == bystander.ID })
		if i < 0 {
			w.abort(OnlyItsOwn, "%s (%s) is gone, and was not Slipway's", bystander.ID, bystander.Name)
		}
		resources = slices.Delete(resources, i, i+1)
	}
	for _, resource := range resources {
		if !w.audit.leftByUser(resource) {
			w.abort(LeaksNothing, "%s (%s) is left", resource.ID, resource.Name)
		}
	}
	for _, secret := range memapi.All[*corev1.Secret](w.API.Objects) {
		if !w.audit.userSecrets[secret.UID] || len(secret.Finalizers) > 0 {
			w.abort(LeaksNothing, "Secret %s is left, with the finalizers %q", secret.Name, secret.Finalizers)
		}
	}
	if left := w.Summary(); left != "" {
		w.abort(LeaksNothing, "objects are left:%s", left)
	}
}
