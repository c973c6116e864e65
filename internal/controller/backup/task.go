// Package backup carries out EtcdSnapshots and EtcdRestores. The Cluster controller says when a snapshot is due, and the ControlPlane's does a restore.
package backup

import (
	"cmp"
	"context"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
)

// atRest is how often a task is looked at that is through.
const atRest = time.Hour

func newReconciler[T v1alpha1.Object](env *lifecycle.Env, build func(context.Context, *lifecycle.Scope[T]) error) *lifecycle.Reconciler[T] {
	return &lifecycle.Reconciler[T]{
		Env: env, Role: lifecycle.MemberRole[T]{}, Build: build,
		Status: lifecycle.StatusWriter[T]{Numerous: true, ResyncPeriod: func(T, *v1alpha1.Cluster) time.Duration { return atRest }},
	}
}

// clusterOf returns a task's cluster, and pins the task to it by an ID. It deletes a task whose cluster has gone, and returns nil for one that never had any.
func clusterOf[T v1alpha1.Object](ctx context.Context, s *lifecycle.Scope[T], pinned *string) (*v1alpha1.Cluster, error) {
	id := cmp.Or(*pinned, s.Object.GetLabels()[v1alpha1.MadeForLabel])
	for _, from := range []family.Freshness{family.Cached, family.Live} {
		cluster, err := family.FindCluster(ctx, s.Env, from, s.Object)
		if err != nil || cluster == nil && id == "" {
			return nil, err
		}
		if cluster != nil && (id == "" || id == cluster.Status.Ledger.Owner) {
			*pinned = cluster.Status.Ledger.Owner
			return cluster, nil
		}
	}
	return nil, cmp.Or(s.Delete(ctx, s.Object), lifecycle.ErrGone)
}

func noCluster(task v1alpha1.Object) *lifecycle.Wait {
	return lifecycle.Waitf(v1alpha1.ClusterNotFoundReason, "namespace %s has no cluster %s", task.GetNamespace(), v1alpha1.ClusterOf(task)).
		WithFix("delete this object, and make one that names a cluster.")
}

func noStore(cluster *v1alpha1.Cluster) *lifecycle.Wait {
	return lifecycle.Waitf(v1alpha1.NoStoreReason, "cluster %s has no spec.backup.store", cluster.Name).
		WithFix("slipway etcd schedule %s%s --store URL --key-file FILE", cluster.Name, lifecycle.NamespaceFlag(cluster))
}
