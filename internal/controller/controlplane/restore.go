package controlplane

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/adopt"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/workload"
)

func restoredFrom(snapshot string) func(*v1alpha1.Machine) bool {
	return func(machine *v1alpha1.Machine) bool {
		return machine.Annotations[v1alpha1.RestoreAnnotation] == snapshot
	}
}

// restore rebuilds the control plane from a snapshot that was accepted. The user has given
// up the present etcd cluster, so its machines all go first, and cannot come back to life.
func (w *work) restore(ctx context.Context, snapshot string) error {
	fromSnapshot := restoredFrom(snapshot)
	if len(w.machines) != 1 || !fromSnapshot(w.machines[0]) {
		// Nothing more is destroyed or made for a snapshot that has gone.
		gzipped, err := w.Snapshots().Open(ctx, w.cluster, snapshot)
		if err != nil {
			return snapshotMissing(err)
		}
		gzipped.Close()
	} else if first := w.machines[0]; first.Status.NodeRef != nil && !consented(first) && first.Status.Ledger.Lost() == nil {
		return w.finishRestore(ctx)
	}
	keep := func(machine *v1alpha1.Machine) bool { return fromSnapshot(machine) && w.upToDate(machine) }
	return w.startOver(ctx, keep, map[string]string{v1alpha1.RestoreAnnotation: snapshot})
}

func (w *work) finishRestore(ctx context.Context) error {
	if err := cmp.Or(w.markInitialized(ctx), w.checkAPI(ctx)); err != nil {
		return err
	}
	if err := w.matchNodes(ctx); err != nil {
		return err
	}
	if err := w.renewKeys(ctx); err != nil {
		return err
	}
	if err := w.Snapshots().DropAll(ctx, w.cluster); err != nil {
		return err
	}
	if err := w.Edit(ctx, func() { delete(w.Object.Annotations, v1alpha1.RestoreAnnotation) }); err != nil {
		return err
	}
	const remembered = 20
	status := &w.Object.Status
	w.RecordMember(ctx, v1alpha1.RestoreAction, "from "+status.Restoring)
	status.Restored, status.Restoring = append(status.Restored[max(len(status.Restored)+1-remembered, 0):], status.Restoring), ""
	w.Note(w.Object, "Restored", "Machine %s runs etcd from the snapshot.", w.machines[0].Name)
	return lifecycle.Waitf(v1alpha1.RestoredReason, "etcd is restored").Poll(lifecycle.PollInterval)
}

// renewKeys brings a snapshot from before a rotation in line. Only this first machine has the keys that were dropped.
func (w *work) renewKeys(ctx context.Context) error {
	keyring, _, err := secrets.LoadKeyring(ctx, w.Live, w.cluster)
	if err == nil && keyring.Retired != nil {
		err = w.api.ForgetAuthorities(ctx)
	}
	if err != nil || keyring.Writing == 0 {
		return err
	}
	wanted, stop := w.WhileWanted(ctx)
	defer stop()
	if err := w.api.RewriteSecrets(wanted); err != nil {
		return w.ifItLasts(lifecycle.Waitf(v1alpha1.RestoringReason, "the snapshot's Secrets are being encrypted with the present key: %v", err).Poll(2*lifecycle.PollInterval),
			"mend or remove the admission webhook that stands in the way.")
	}
	return nil
}

// matchNodes makes the snapshot's Nodes agree with today's Machines. It waits
// until each machine that has no working Node says so, lest the cluster pass for ready.
func (w *work) matchNodes(ctx context.Context) error {
	nodes, err := w.api.Nodes(ctx)
	if err != nil {
		return err
	}
	machines, err := family.Members[*v1alpha1.Machine](ctx, w.Env, family.Live, w.Object)
	if err != nil {
		return err
	}
	match := adopt.MatchNodes(nodes, machines)
	for _, lost := range match.Lost {
		if err := w.Annotate(ctx, lost.Machine, v1alpha1.NodeLostAnnotation, lost.Because); err != nil {
			return err
		}
	}
	if err := lifecycle.Each(w.Env, match.Missing, func(node *corev1.Node) error { return w.api.CreateNode(ctx, node) }); err != nil {
		return err
	}
	if err := lifecycle.Each(w.Env, match.Ghosts, func(name string) error { return w.api.DeleteNode(ctx, name) }); err != nil {
		return err
	}

	const reason = v1alpha1.MatchingNodesReason
	if match.Missing != nil || match.Ghosts != nil {
		w.Note(w.Object, reason, "Nodes made again for newer machines: %d. Nodes deleted whose machines are gone: %d.", len(match.Missing), len(match.Ghosts))
		return w.ifItLasts(lifecycle.Waitf(reason, "the snapshot's Nodes are being brought in line with the machines").Poll(lifecycle.PollInterval),
			"if a Node that has no Machine does not go, remove its finalizers.")
	}
	unaware := family.Names(machines, func(m *v1alpha1.Machine) bool {
		node := match.Nodes[m.Name]
		return m.DeletionTimestamp == nil && family.Ready(m) && (node == nil || workload.ReadyCondition(node).Status == corev1.ConditionUnknown)
	})
	if unaware != nil {
		return lifecycle.Waitf(reason, "the kubelet of Machine %s has not reported since the restore", lifecycle.Listing(unaware)).Poll(lifecycle.PollInterval)
	}
	return nil
}
