package machine

import (
	"context"
	"errors"
	"io"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/workload"
)

// sendSnapshot gives the host of a restore its snapshot. It returns a wait only if that says more than the Node's does.
func (l *life) sendSnapshot(ctx context.Context) error {
	machine := l.machine
	if roleOf(machine) != bootstrap.Restore || machine.Status.NodeRef != nil || machine.Status.Ledger.Lost() != nil ||
		meta.IsStatusConditionTrue(machine.Status.Conditions, v1alpha1.SnapshotDeliveredCondition) {
		return nil
	}
	api, err := l.Workload(ctx, l.cluster)
	if err != nil {
		return lifecycle.Unreachable(err)
	}
	to := workload.Receiver{MachineID: machine.Status.Ledger.Owner, NodeName: machine.Name}
	if l.provider.ClusterInfo(l.cluster).Platform.Reachable {
		to.Address = v1alpha1.APIEndpoint{Host: machine.Status.Ledger.Output(provider.HostKey, provider.AddressOutput), Port: provider.APIPort}.String()
	}
	ctx, stop := l.WhileWanted(ctx)
	defer stop()
	err = api.SendSnapshot(ctx, to, func() (io.ReadCloser, error) {
		return l.Snapshots().Open(ctx, l.cluster, machine.Annotations[v1alpha1.RestoreAnnotation])
	})
	switch {
	case err == nil:
		l.Report(machine, v1alpha1.SnapshotDeliveredCondition, nil)
	case errors.Is(err, workload.ErrNotReceiving): // It boots, or has had all of it.
		l.Report(machine, v1alpha1.SnapshotDeliveredCondition, lifecycle.Waitf(v1alpha1.SendingSnapshotReason, "its host does not take the snapshot yet"))
		log.FromContext(ctx).V(1).Info("Could not send the snapshot", "why", err.Error())
	default:
		return lifecycle.Waitf(v1alpha1.SendingSnapshotReason, "its host cannot be sent the snapshot: %v", err).Poll(2 * lifecycle.PollInterval).
			WithFix("it is tried again by itself, from where it stopped. To use another snapshot, run slipway etcd restore again.")
	}
	return nil
}
