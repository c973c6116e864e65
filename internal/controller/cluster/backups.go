package cluster

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/store"
	"slipway.dev/slipway/internal/validate"
)

// snapshotsOf returns the cache's EtcdSnapshots of a cluster, the oldest first, and takes the last good one into its status.
func snapshotsOf(ctx context.Context, s *scope) ([]*v1alpha1.EtcdSnapshot, error) {
	cluster, location := s.Object, store.Location(s.Object)
	all, err := family.Members[*v1alpha1.EtcdSnapshot](ctx, s.Env, family.Cached, cluster, client.UnsafeDisableDeepCopy)
	all = slices.DeleteFunc(all, func(snapshot *v1alpha1.EtcdSnapshot) bool {
		return cmp.Or(snapshot.Status.ClusterID, snapshot.Labels[v1alpha1.MadeForLabel]) != cluster.Status.Ledger.Owner
	})
	slices.SortStableFunc(all, func(a, b *v1alpha1.EtcdSnapshot) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	status := &cluster.Status.Backup
	if location != "" && status.Location != location { // With no store any more, the receipt still lists what the last one has.
		*status = v1alpha1.BackupStatus{Location: location}
	}
	for _, snapshot := range all {
		if seen := snapshot.Status.Store; seen.LastGoodAt != nil && seen.Location == location && !seen.LastGoodAt.Before(status.LastGoodAt) {
			seen.DeepCopyInto(status)
		}
	}
	return all, err
}

// keepBackups asks for the snapshot that is due. Its trouble is a condition, and holds nothing up.
func keepBackups(ctx context.Context, s *scope) {
	cluster := s.Object
	if cluster.Spec.Backup == nil && meta.FindStatusCondition(cluster.Status.Conditions, v1alpha1.BackedUpCondition) == nil || !cluster.Status.Initialized {
		return
	}
	all, err := snapshotsOf(ctx, s)
	if err == nil {
		err = dropSnapshotObjects(ctx, s, all)
	}
	if err == nil && cluster.Spec.Backup == nil {
		meta.RemoveStatusCondition(&cluster.Status.Conditions, v1alpha1.BackedUpCondition)
		return
	} else if err == nil {
		err = schedule(ctx, s, all)
	}
	wait, waiting := errors.AsType[*lifecycle.Wait](err)
	if err != nil && !waiting {
		log.FromContext(ctx).Error(err, "Could not keep the cluster's backups")
		return
	}
	last := meta.FindStatusCondition(cluster.Status.Conditions, v1alpha1.BackedUpCondition)
	if waiting && wait.Fix != "" && (last == nil || last.Reason != wait.Reason) {
		s.Warn(cluster, wait.Reason, "Its backup fails: %s", wait.Message)
	}
	if waiting && wait.Fix == "" {
		s.SetCondition(cluster, v1alpha1.BackedUpCondition, metav1.ConditionUnknown, wait.Reason, wait.Message)
		return
	}
	s.Report(cluster, v1alpha1.BackedUpCondition, wait)
}

func schedule(ctx context.Context, s *scope, all []*v1alpha1.EtcdSnapshot) error {
	cluster := s.Object
	plan, mistakes := validate.Backup(cluster.Spec.Backup)
	if mistakes != nil {
		return lifecycle.Waitf(v1alpha1.InvalidSpecReason, "%s: %s", mistakes[0].Field, mistakes[0].Message).WithFix("correct that field.")
	}
	last := cluster.Status.Backup.LastGoodAt
	if last == nil || !plan.Next(last.UTC()).After(s.Clock.Now()) {
		if _, err := request(ctx, s, all, v1alpha1.ScheduledTrigger, fmt.Sprint(ptr.Deref(last, metav1.Time{}).Unix())); err != nil {
			return err
		}
	}
	for _, snapshot := range all {
		if wait := snapshot.Status.Waiting; wait != nil && wait.Fix != "" && snapshot.Status.Snapshot == "" {
			return &lifecycle.Wait{Wait: *wait}
		}
	}
	if last == nil {
		return lifecycle.Waitf(v1alpha1.TakingSnapshotReason, "its first snapshot is being taken")
	}
	return nil
}

// request returns the EtcdSnapshot for an occasion, which it makes once. It calls off one for an earlier occasion that is not through.
func request(ctx context.Context, s *scope, all []*v1alpha1.EtcdSnapshot, trigger v1alpha1.Trigger, occasion string) (*v1alpha1.EtcdSnapshot, error) {
	cluster := s.Object
	name := fmt.Sprintf("%s-%s-%.4x", cluster.Name, strings.ToLower(string(trigger)), sha256.Sum256([]byte(store.Location(cluster)+occasion)))
	for _, snapshot := range all {
		if snapshot.Name == name {
			return snapshot, nil
		}
	}
	for _, snapshot := range all {
		if madeByCluster(snapshot) && snapshot.Spec.Trigger == trigger && snapshot.Status.Snapshot == "" {
			if err := s.Delete(ctx, snapshot.DeepCopy()); err != nil {
				return nil, err
			}
		}
	}
	snapshot := &v1alpha1.EtcdSnapshot{Spec: v1alpha1.EtcdSnapshotSpec{Cluster: cluster.Name, Trigger: trigger}, ObjectMeta: metav1.ObjectMeta{
		Namespace: cluster.Namespace, Name: name, Labels: map[string]string{v1alpha1.ClusterNameLabel: cluster.Name, v1alpha1.MadeForLabel: cluster.Status.Ledger.Owner},
	}}
	return snapshot, client.IgnoreAlreadyExists(s.Client.Create(ctx, snapshot))
}

func madeByCluster(snapshot *v1alpha1.EtcdSnapshot) bool {
	return snapshot.Labels[v1alpha1.MadeForLabel] != ""
}

// dropSnapshotObjects deletes the cluster's own EtcdSnapshots that stand for nothing in its present store.
func dropSnapshotObjects(ctx context.Context, s *scope, all []*v1alpha1.EtcdSnapshot) error {
	for _, snapshot := range all {
		gone := snapshot.Status.Snapshot != "" && !slices.Contains(s.Object.Status.Backup.Snapshots, snapshot.Status.Snapshot)
		if madeByCluster(snapshot) && (gone || s.Object.Store() == nil) {
			if err := s.Delete(ctx, snapshot.DeepCopy()); err != nil {
				return err
			}
		}
	}
	return nil
}

// awaitSnapshot holds a step back until a snapshot from just before it is stored. With no store it returns nil.
func awaitSnapshot(ctx context.Context, s *scope, trigger v1alpha1.Trigger, step string) error {
	cluster := s.Object
	if cluster.Store() == nil || !cluster.Initialized() {
		return nil
	}
	all, err := snapshotsOf(ctx, s)
	if err != nil {
		return err
	}
	snapshot, err := request(ctx, s, all, trigger, fmt.Sprint(cluster.UID, cluster.Generation, step, cluster.Status.Keys.Revision))
	if err != nil || snapshot.Status.Snapshot != "" {
		return err
	}
	wait := lifecycle.Waitf(v1alpha1.AwaitingSnapshotReason, "%s begins once a snapshot is stored", step).Poll(2 * lifecycle.PollInterval)
	if own := snapshot.Status.Waiting; own != nil && own.Fix != "" {
		wait.Message, wait.Fix = wait.Message+": "+own.Message, own.Fix+"\nTo go on with no snapshot, remove spec.backup."
	}
	return wait
}

// leaveStore keeps a deleted cluster from being restored to a new plane. A store that fails holds no delete up.
func leaveStore(ctx context.Context, s *scope) error {
	cluster := s.Object
	if cluster.Store() == nil || !cluster.Initialized() {
		return nil
	}
	if _, err := snapshotsOf(ctx, s); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	opened, err := s.Snapshots().Store(ctx, cluster)
	if err == nil {
		err = opened.MarkDeleted(ctx, store.SubjectOf(cluster)) // It is first, since a long listing may use the time up.
		// A plane that came back from the store has taken none of what the receipt is to list.
		if kept, listErr := opened.List(ctx, store.SubjectOf(cluster)); listErr == nil {
			cluster.Status.Backup.Snapshots = store.NewestNames(kept)
		}
	}
	if err != nil {
		s.Warn(cluster, v1alpha1.StoreFailedReason, "Its store was not told of the delete: %v", err)
	}
	return nil
}
