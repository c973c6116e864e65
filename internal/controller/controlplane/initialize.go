package controlplane

import (
	"cmp"
	"context"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/secrets"
)

// initialize brings up the first machine. Once that has joined, the cluster is
// marked as initialized, and no machine ever runs kubeadm init for it again.
func (w *work) initialize(ctx context.Context) error {
	for _, machine := range w.joined() {
		if machine.Annotations[v1alpha1.LeaveAnnotation] == "" {
			return w.markInitialized(ctx)
		}
	}
	return w.startOver(ctx, w.upToDate, map[string]string{v1alpha1.InitAnnotation: "true"})
}

func (w *work) markInitialized(ctx context.Context) error {
	return w.Annotate(ctx, w.cluster, v1alpha1.InitializedAnnotation, w.cluster.Status.Ledger.Owner)
}

// restore rebuilds the control plane from a snapshot. The user has given up the
// present etcd cluster, so its machines all go first, and cannot come back to life.
func (w *work) restore(ctx context.Context, snapshot string) error {
	fromSnapshot := func(machine *v1alpha1.Machine) bool {
		return machine.Annotations[v1alpha1.RestoreAnnotation] == snapshot
	}
	if len(w.machines) == 1 && fromSnapshot(w.machines[0]) && w.machines[0].Status.NodeRef != nil && w.machines[0].Annotations[v1alpha1.LeaveAnnotation] == "" {
		return w.finishRestore(ctx)
	}
	if selfHosted, err := w.SelfHosted(ctx, w.cluster); err != nil || selfHosted {
		return cmp.Or(err, error(lifecycle.Waitf(lifecycle.SelfHostedReason, "a cluster that manages itself cannot rebuild its own control plane").
			WithFix("slipway move %s%s --to embedded", w.cluster.Name, lifecycle.NamespaceFlag(w.cluster))))
	}
	// Nothing is destroyed for a snapshot that is not there.
	if len(w.machines) != 1 || !fromSnapshot(w.machines[0]) {
		if _, err := secrets.LoadSnapshot(ctx, w.Live, w.cluster, snapshot); err != nil {
			return lifecycle.Waitf("SnapshotMissing", "%v", err).WithFix("run slipway etcd restore again.")
		}
	}
	return w.startOver(ctx, fromSnapshot, map[string]string{v1alpha1.RestoreAnnotation: snapshot})
}

func (w *work) finishRestore(ctx context.Context) error {
	if err := cmp.Or(w.markInitialized(ctx), w.checkAPI(ctx)); err != nil {
		return err
	}
	if err := w.api.DropControlPlaneNodes(ctx, w.machines[0].Name); err != nil {
		return err
	}
	if err := secrets.DropSnapshots(ctx, w.Live, w.Client, w.cluster); err != nil {
		return err
	}
	if err := w.Edit(ctx, func() { delete(w.Object.Annotations, v1alpha1.RestoreAnnotation) }); err != nil {
		return err
	}
	w.Note(w.Object, "Restored", "Machine %s runs etcd from the snapshot.", w.machines[0].Name)
	return lifecycle.Waitf("Restored", "etcd is restored").Poll(lifecycle.Soon)
}

// startOver removes every machine but one that is worth keeping, and then makes
// a first machine. No etcd member is cared for. One whose kubeadm failed is kept
// for its log, since the next would most likely fail alike.
func (w *work) startOver(ctx context.Context, keep func(*v1alpha1.Machine) bool, annotations map[string]string) error {
	if len(w.machines) == 0 {
		return w.addMachine(ctx, annotations)
	}
	var outcome error
	for _, machine := range w.machines {
		if machine.DeletionTimestamp == nil && machine.Annotations[v1alpha1.LeaveAnnotation] == "" && keep(machine) && machine.Status.Ledger.Lost() == nil {
			outcome = cmp.Or(outcome, error(w.joining(machine)))
			continue
		}
		if err := family.Guard(machine); err != nil {
			return err
		}
		if err := w.Annotate(ctx, machine, v1alpha1.LeaveAnnotation, v1alpha1.LeaveAtOnce); err != nil {
			return err
		}
		if err := w.Delete(ctx, machine); err != nil {
			return err
		}
		outcome = w.leaving(machine)
	}
	return outcome
}
