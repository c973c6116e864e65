package backup

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/store"
)

type snapshotScope = lifecycle.Scope[*v1alpha1.EtcdSnapshot]

// atOnce bounds the memory of uploads, when a whole fleet is due in the same minute.
const atOnce = 16

// NewForSnapshots returns the EtcdSnapshot controller.
func NewForSnapshots(env *lifecycle.Env) *lifecycle.Reconciler[*v1alpha1.EtcdSnapshot] {
	uploads := semaphore.NewWeighted(atOnce)
	return newReconciler(env, func(ctx context.Context, s *snapshotScope) error {
		cluster, err := clusterOf(ctx, s, &s.Object.Status.ClusterID)
		switch {
		case err != nil || s.Object.Status.Snapshot != "":
			return err
		case cluster == nil:
			return noCluster(s.Object)
		case cluster.Store() == nil:
			return noStore(cluster)
		case cluster.DeletionTimestamp != nil:
			return lifecycle.Waitf(v1alpha1.ClusterDeletingReason, "its cluster is being deleted")
		case !cluster.Initialized():
			return lifecycle.Waitf(v1alpha1.ControlPlaneNotInitializedReason, "the control plane comes first")
		case !uploads.TryAcquire(1):
			return lifecycle.Waitf(v1alpha1.TakingSnapshotReason, "it waits its turn").Briefly().Poll(2 * lifecycle.PollInterval)
		}
		defer uploads.Release(1)
		return take(ctx, s, cluster)
	})
}

func take(ctx context.Context, s *snapshotScope, cluster *v1alpha1.Cluster) error {
	if s.Object.Status.Waiting == nil { // A failure stays in sight until a try has ended well.
		if err := s.SaveWait(ctx, lifecycle.Waitf(v1alpha1.TakingSnapshotReason, "it is being taken")); err != nil {
			return err
		}
	}
	wanted, stop := s.WhileWanted(ctx)
	defer stop()
	err := save(wanted, s, cluster)
	if err == nil {
		return nil
	} else if errors.Is(wanted.Err(), context.Canceled) {
		return lifecycle.Waitf(v1alpha1.TakingSnapshotReason, "it was broken off for a change to its cluster")
	}
	wait := lifecycle.Waitf(v1alpha1.StoreFailedReason, "%s cannot be used: %v", cluster.Store().URL, err).
		WithFix("check the store, its room and the rights of Secret %s. It is tried again by itself.", cluster.Store().SecretName)
	if _, ofSource := errors.AsType[store.SourceError](err); ofSource {
		wait = lifecycle.Waitf(v1alpha1.SnapshotFailedReason, "the cluster gave no snapshot: %v", err).
			WithFix("it is tried again by itself. If this lasts: slipway why cluster %s%s", cluster.Name, lifecycle.NamespaceFlag(cluster))
	}
	return wait.Poll(min(max(s.Clock.Since(s.Object.CreationTimestamp.Time)/2, 2*lifecycle.PollInterval), 2*time.Minute))
}

func save(ctx context.Context, s *snapshotScope, cluster *v1alpha1.Cluster) (err error) {
	task := s.Object
	opened, err := s.Snapshots().Store(ctx, cluster)
	if err != nil {
		return err
	}
	var content store.Content
	if content.Backup, err = s.Export(ctx, s.Live, cluster); err != nil {
		return store.SourceError{Err: err}
	}
	if !cluster.Spec.Provider.Managed() {
		content.Etcd = func(to io.Writer) error {
			api, err := s.Workload(ctx, cluster)
			if err != nil {
				return err
			}
			return api.Snapshot(ctx, to)
		}
	}
	fresh, err := opened.Save(ctx, store.Snapshot{
		Name: store.NameFor(task.CreationTimestamp.Time, task.Spec.Trigger, string(task.UID)), Cluster: store.SubjectOf(cluster),
		Trigger: task.Spec.Trigger, TakenAt: s.Now(), Kubernetes: cluster.Status.Version,
	}, content)
	if err != nil {
		return err
	}
	all, err := opened.List(ctx, fresh.Cluster)
	if err != nil {
		return err
	}
	for _, old := range store.Expired(all, fresh, int(cluster.Spec.Backup.Keep)) {
		// A store that takes nothing back, by a lock or a policy, is no worse for backups.
		if err := opened.Remove(ctx, old); err != nil {
			s.Warn(cluster, "RetentionFailed", "Snapshot %s cannot be removed from the store: %v", old.Name, err)
			break
		}
		all = slices.DeleteFunc(all, func(other store.Snapshot) bool { return other.Name == old.Name })
	}
	task.Status.Snapshot, task.Status.Bytes = fresh.Name, fresh.Bytes
	task.Status.Store = v1alpha1.BackupStatus{Location: store.Location(cluster), LastGoodAt: &fresh.TakenAt, Snapshots: store.NewestNames(all)}
	return nil
}
