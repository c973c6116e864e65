package controlplane

import (
	"context"
	"io"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/secrets"
)

// answerRestore accepts or refuses a new request. A refused one is taken
// away with its snapshot, so that it holds nothing up, and cannot come true later.
func (w *work) answerRestore(ctx context.Context) error {
	status, snapshot := &w.Object.Status, w.Object.Annotations[v1alpha1.RestoreAnnotation]
	if snapshot == "" || snapshot == status.Restoring {
		return nil
	}
	refusal, err := w.checkRestore(ctx, snapshot)
	if err != nil {
		return err
	}
	if refusal == nil {
		before := status.DeepCopy()
		wait := lifecycle.Waitf(v1alpha1.RestoringReason, "it is being rebuilt from a snapshot")
		wait.Since = w.Now()
		status.Restoring, status.RefusedRestore, status.Waiting = snapshot, nil, &wait.Wait
		w.Report(w.Object, v1alpha1.ReadyCondition, wait)
		// This fails if the request has been withdrawn meanwhile.
		if err := w.Save(ctx); err != nil {
			*status = *before
			return err
		}
		return nil
	}

	status.RefusedRestore = &v1alpha1.RefusedRestore{Snapshot: snapshot, Reason: refusal.Reason, Message: refusal.Message, Fix: refusal.Fix}
	if err := w.Save(ctx); err != nil {
		return err
	}
	if err := w.Edit(ctx, func() { lifecycle.SetAnnotation(w.Object, v1alpha1.RestoreAnnotation, status.Restoring) }); err != nil {
		return err
	}
	w.Warn(w.Object, "RestoreRefused", "Nothing was changed: %s.", refusal.Message)
	return w.Snapshots().Drop(ctx, w.cluster, snapshot)
}

// checkRestore checks every condition of a restore. Its error says that the answer is not known yet.
func (w *work) checkRestore(ctx context.Context, snapshot string) (refusal *lifecycle.Wait, _ error) {
	if done := slices.Contains(w.Object.Status.Restored, snapshot); done || slices.ContainsFunc(w.machines, restoredFrom(snapshot)) {
		if !done && len(w.machines) == 1 {
			return nil, nil // It was under way when the status was lost.
		}
		return lifecycle.Waitf(v1alpha1.AlreadyRestoredReason, "the control plane was already restored from a snapshot of that name").WithFix("store the snapshot under a new name."), nil
	}
	chosen, err := w.Providers.Get(w.cluster.Spec.Provider.Name())
	if err != nil {
		return nil, err
	}
	target := RestoreTarget{Cluster: w.cluster, ControlPlane: w.Object, Machines: w.machines}
	if target.SelfHosted, err = w.SelfHosted(ctx, w.cluster); err != nil {
		return nil, err
	}
	if refusal := target.Check(); refusal != nil {
		return refusal, nil
	}
	unprepared := chosen.Prepare(w.Object.Spec.Version)
	if unprepared != nil && unprepared.Fix == "" { // This comes first, so that a large snapshot is read only once.
		return nil, &lifecycle.Wait{Wait: *unprepared, After: lifecycle.PollInterval}
	}
	if err := w.SaveWait(ctx, lifecycle.Waitf(v1alpha1.CheckingSnapshotReason, "the snapshot for a restore is being checked")); err != nil {
		return nil, err
	}
	if refusal := w.checkStored(ctx, target, snapshot); refusal != nil {
		return refusal, ctx.Err()
	}
	// With the API down there is nothing to lose by trying.
	if refusal := w.checkSuccessor(); refusal != nil && w.checkAPI(ctx) == nil {
		return refusal, nil
	}
	if unprepared != nil {
		return lifecycle.Waitf(unprepared.Reason, "no new machine can be made: %s", unprepared.Message).WithFix("%s", unprepared.Fix), nil
	}
	return nil, nil
}

func (w *work) checkStored(ctx context.Context, target RestoreTarget, snapshot string) *lifecycle.Wait {
	keys, err := secrets.LoadKeys(ctx, w.Live, w.cluster)
	if err != nil {
		return lifecycle.Waitf(v1alpha1.KeysMissingReason, "%v", err).WithFix("put them back from a backup.")
	}
	ctx, stop := w.WhileWanted(ctx)
	defer stop()
	target.Authorities = keys.Authorities()
	return target.CheckSnapshot(func() (io.ReadCloser, error) { return w.Snapshots().Open(ctx, w.cluster, snapshot) })
}

func snapshotMissing(cause error) *lifecycle.Wait {
	return lifecycle.Waitf(v1alpha1.SnapshotMissingReason, "%v", cause).WithFix("run slipway etcd restore again.")
}

// checkSuccessor says what is known to stand in the way of a machine that is made from the present spec.
func (w *work) checkSuccessor() *lifecycle.Wait {
	if wait := w.checkSkew(w.Object.Spec.Version); wait != nil {
		return wait
	}
	if meta.IsStatusConditionFalse(w.cluster.Status.Conditions, v1alpha1.InfrastructureReadyCondition) {
		return lifecycle.Waitf(v1alpha1.ClusterNotReadyReason, "the cluster's own resources are not ready, so a new machine may not come up").
			WithFix("see what they wait for: slipway why cluster %s%s", w.cluster.Name, lifecycle.NamespaceFlag(w.cluster))
	}
	failed := find(w.machines, func(m *v1alpha1.Machine) bool {
		return w.upToDate(m) && meta.IsStatusConditionFalse(m.Status.Conditions, v1alpha1.BootstrappedCondition)
	})
	if failed != nil && find(w.machines, func(m *v1alpha1.Machine) bool { return w.upToDate(m) && family.Ready(m) }) == nil {
		return lifecycle.Waitf(v1alpha1.BootstrapFailedReason, "Machine %s did not come up with the present spec, so a restored one may not either", failed.Name).
			WithFix("correct the spec, or take its last change back.")
	}
	return nil
}

// uploadPatience is how long an upload may go without a new part.
const uploadPatience = 5 * time.Minute

// dropAbandonedUpload removes what a client stored that did not live to ask for the restore.
func (w *work) dropAbandonedUpload(ctx context.Context) error {
	mark, marked := w.Object.Annotations[v1alpha1.SnapshotUploadAnnotation]
	if !marked || w.restoreAskedFor() {
		return nil
	}
	if began, err := time.Parse(time.RFC3339, mark); err == nil && w.Clock.Since(began).Abs() < uploadPatience {
		return nil
	}
	if latest, err := w.Snapshots().LastPut(ctx, w.cluster); err != nil || w.Clock.Since(latest) < uploadPatience {
		return err
	}
	if err := w.Snapshots().DropAll(ctx, w.cluster); err != nil {
		return err
	}
	return w.Edit(ctx, func() { delete(w.Object.Annotations, v1alpha1.SnapshotUploadAnnotation) })
}

func (w *work) restoreAskedFor() bool {
	return w.Object.Annotations[v1alpha1.RestoreAnnotation] != "" || w.Object.Status.Restoring != ""
}
