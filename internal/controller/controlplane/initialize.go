package controlplane

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/provider"
)

// initialize brings up the first machine. Once that has joined, the cluster is
// marked as initialized, and no machine ever runs kubeadm init for it again.
func (w *work) initialize(ctx context.Context) error {
	for _, machine := range w.joined() {
		if machine.Annotations[v1alpha1.LeaveAnnotation] == "" {
			return w.markInitialized(ctx)
		}
	}
	// One that has lost its annotation before its launch would wait to join a cluster that nothing starts.
	founder := func(machine *v1alpha1.Machine) bool {
		return w.upToDate(machine) && (machine.Annotations[v1alpha1.InitAnnotation] != "" || machine.Status.Ledger.ID(provider.HostKey) != "")
	}
	if machine := find(w.machines, nodeUnobserved); machine != nil {
		return w.joining(machine)
	}
	return w.startOver(ctx, founder, map[string]string{v1alpha1.InitAnnotation: "true"})
}

// nodeUnobserved is true for a machine whose Node has yet to be looked for. If it has lost its status, it may have joined long ago.
func nodeUnobserved(machine *v1alpha1.Machine) bool {
	ledger := &machine.Status.Ledger
	return machine.DeletionTimestamp == nil && !consented(machine) && ledger.ID(provider.HostKey) != "" && ledger.Lost() == nil &&
		meta.FindStatusCondition(machine.Status.Conditions, v1alpha1.NodeReadyCondition) == nil
}

func (w *work) markInitialized(ctx context.Context) error {
	return w.Annotate(ctx, w.cluster, v1alpha1.InitializedAnnotation, w.cluster.Status.Ledger.Owner)
}

// startOver removes every machine but one that is worth keeping, and then makes
// a first machine. No etcd member is cared for. One whose kubeadm failed is kept
// for its log, since the next would most likely fail alike.
func (w *work) startOver(ctx context.Context, keep func(*v1alpha1.Machine) bool, annotations map[string]string) error {
	if len(w.machines) == 0 {
		keyring, _, err := secrets.LoadKeyring(ctx, w.Live, w.cluster)
		if err != nil {
			return err
		}
		return w.addMachine(ctx, annotations, keyring)
	}
	var doomed []*v1alpha1.Machine
	for _, machine := range w.machines {
		if machine.DeletionTimestamp == nil && !consented(machine) && keep(machine) && machine.Status.Ledger.Lost() == nil {
			continue
		}
		// All of them go, or none.
		if err := family.Guard(machine); err != nil {
			return err
		}
		doomed = append(doomed, machine)
	}
	if doomed == nil {
		return w.joining(w.machines[0])
	}
	for _, machine := range doomed {
		family.NoteFailedDomain(w.Env, w.Object, machine)
		if err := w.Annotate(ctx, machine, v1alpha1.LeaveAnnotation, v1alpha1.LeaveAtOnce); err != nil {
			return err
		}
		if err := w.Delete(ctx, machine); err != nil {
			return err
		}
	}
	return w.leaving(doomed[0])
}
