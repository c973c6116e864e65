package lifecycle

import (
	"cmp"
	"context"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"slipway.dev/slipway/api/v1alpha1"
)

// inFlight counts, by cluster, the reconciles of its members that are under way.
type inFlight struct {
	mutex  sync.Mutex
	counts map[client.ObjectKey]int
}

func (f *inFlight) add(cluster client.ObjectKey, reconciles int) (total int) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.counts == nil {
		f.counts = map[client.ObjectKey]int{}
	}
	if f.counts[cluster] += reconciles; f.counts[cluster] == 0 {
		delete(f.counts, cluster)
	}
	return f.counts[cluster]
}

func clusterKey(obj v1alpha1.Object) client.ObjectKey {
	return client.ObjectKey{Namespace: obj.GetNamespace(), Name: v1alpha1.ClusterOf(obj)}
}

// clusterOf returns nil if obj has none. A cache that has a member may not have its cluster yet, which may be another plane's.
func (e *Env) clusterOf(ctx context.Context, obj v1alpha1.Object) (*v1alpha1.Cluster, error) {
	key, cluster := clusterKey(obj), &v1alpha1.Cluster{}
	if key.Name == "" {
		return nil, nil
	}
	err := e.Client.Get(ctx, key, cluster)
	if apierrors.IsNotFound(err) {
		err = e.Live.Get(ctx, key, cluster)
	}
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return cluster, nil
}

// standBy is the reconcile of a cluster that this plane may not act on. A member's
// reconcile is counted before it looks at the cache, and the cache never goes back. So
// once the cache shows a move and no reconcile is counted, no call can follow.
func (s *Scope[T]) standBy(ctx context.Context, cluster, cached *v1alpha1.Cluster) error {
	s.forget(cluster)
	s.stopWatch(client.ObjectKeyFromObject(cluster))
	// A copy that has its original's holder is no more that plane's than it has a right to the ID.
	if taken, err := s.takenByAnother(ctx, cluster, v1alpha1.ClaimedID(cluster)); err != nil {
		return err
	} else if taken && !cluster.Status.Ledger.IsOf(cluster) {
		return cmp.Or(s.startAnew(ctx), error(Waitf(v1alpha1.CopiedReason, "it is a copy, and gets an ID of its own").Poll(staleRetry)))
	}
	// Without its finalizer, a delete would leave the members with nothing to hold them back.
	if cluster.DeletionTimestamp == nil && !controllerutil.ContainsFinalizer(cluster, v1alpha1.Finalizer) {
		if err := s.Edit(ctx, func() { controllerutil.AddFinalizer(cluster, v1alpha1.Finalizer) }); err != nil {
			return err
		}
	}
	if cluster.Holder().Plane != s.Plane {
		return s.heldElsewhere(cluster)
	}
	movingTo := cluster.Annotations[v1alpha1.MovingToAnnotation]
	wait := Waitf(v1alpha1.MovingReason, "it is being moved to another plane").
		WithFix("if the move was cut short, run it again. To call it off: slipway resume cluster %s%s --take-over", cluster.Name, NamespaceFlag(cluster))
	if movingTo == "" || cached.Annotations[v1alpha1.MovingToAnnotation] != movingTo || s.reconciles.add(clusterKey(cluster), 0) > 0 {
		return wait.Poll(PollInterval / 10)
	}
	cluster.Status.Ledger.ClosedFor = movingTo
	return wait
}

func (*Env) heldElsewhere(cluster *v1alpha1.Cluster) *Wait {
	name := cluster.Name + NamespaceFlag(cluster)
	if cluster.Holder().Plane == v1alpha1.AdoptionHolder {
		return Waitf(v1alpha1.HeldElsewhereReason, "its adoption is not through, so nothing is done with it").
			WithFix("if slipway adopt was cut short, run it again, or with --undo.")
	}
	fix := "use that plane, and drop this copy: slipway release cluster " + name + "\nIf a move or a restore was cut short, run it again."
	if cluster.DeletionTimestamp == nil {
		fix += " If that plane is gone for good: slipway resume cluster " + name + " --take-over"
	}
	return Waitf(v1alpha1.HeldElsewhereReason, "plane %s holds it, so this one does nothing with it", cluster.Holder().Plane).WithFix("%s", fix)
}

// standByMember is the reconcile of a member of a cluster that another plane holds. Once that plane has taken the
// cluster over, a machine's ledger proves nothing, and must say so itself: someone may remove the Cluster from over it.
func (s *Scope[T]) standByMember(ctx context.Context, cluster *v1alpha1.Cluster) error {
	ledger := LedgerOf(s.Object)
	if ledger == nil || ledger.Owner == "" || !cluster.Status.Ledger.Unproven || cluster.Annotations[v1alpha1.MovingToAnnotation] != "" {
		return nil
	}
	ledger.Unproven = true
	if err := s.Save(ctx); !apierrors.IsConflict(err) {
		return client.IgnoreNotFound(err)
	}
	return nil
}

// StoodDown reports whether a plane has found that another has taken a cluster over.
func StoodDown(cluster *v1alpha1.Cluster) bool {
	status := &cluster.Status
	return status.Ledger.Unproven && !status.Ledger.TakingOver && status.Waiting != nil && status.Waiting.Reason == v1alpha1.HeldElsewhereReason &&
		cluster.Annotations[v1alpha1.MovingToAnnotation] == "" && status.Ledger.Holder == cluster.Holder().String()
}

// RestoredCopy reports whether a cluster has come from a backup, and has not been resumed since.
func RestoredCopy(cluster *v1alpha1.Cluster) bool {
	return cluster.Spec.Paused && (cluster.Status.Ledger.TakingOver || cluster.Status.Ledger.Unproven)
}

// Paused returns the wait of the objects of a paused cluster.
func Paused(cluster *v1alpha1.Cluster) *Wait {
	name := cluster.Name + NamespaceFlag(cluster)
	if !RestoredCopy(cluster) {
		return Waitf(v1alpha1.PausedReason, "cluster %s is paused", cluster.Name).WithFix("slipway resume cluster %s", name)
	}
	then := "to take the running cluster over from any other plane"
	if cluster.DeletionTimestamp != nil {
		then += ", and destroy it"
	}
	return Waitf(v1alpha1.PausedReason, "cluster %s is a restored copy, and is paused. The cluster itself may be running under another plane", cluster.Name).
		WithFix("to drop this copy, and delete nothing: slipway release cluster %[1]s\nOr, %[2]s: slipway resume cluster %[1]s", name, then)
}
