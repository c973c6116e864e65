package machine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/workload"
)

// withNode calls use with the machine's Node. A machine that never joined, or whose Node was deleted, is through.
func (d *departure) withNode(ctx context.Context, use func(workload.Cluster, *corev1.Node) error) error {
	api, err := d.Workload(ctx, d.cluster)
	if err != nil {
		return err
	}
	node, err := nodeOf(ctx, api, d.machine)
	if node == nil {
		return err
	}
	return use(api, node)
}

// tolerateOutage turns a failed call into a wait, and gives that up once the API has been silent for too long.
func (d *departure) tolerateOutage(err error) error {
	if apierrors.IsConflict(err) || err == nil {
		return err
	}
	if d.neverJoined() {
		return nil // Nothing ran on it that is worth a wait.
	}
	if last := d.machine.Status.Waiting; last != nil && last.Reason == v1alpha1.DrainAPIUnreachableReason &&
		d.outlasted(last.Since.Time, ptr.Deref(d.machine.Spec.Deletion.APIUnreachableTimeoutSeconds, 0), "the cluster's API") {
		return nil
	}
	wait := lifecycle.Unreachable(err).WithFix("bring the API back. Otherwise the delete goes on after deletion.apiUnreachableTimeoutSeconds.")
	wait.Reason = v1alpha1.DrainAPIUnreachableReason
	return wait
}

// neverJoined is false for a machine that has lost its status in a restore, and was not looked at since.
func (d *departure) neverJoined() bool {
	status := &d.machine.Status
	return status.NodeRef == nil && meta.FindStatusCondition(status.Conditions, v1alpha1.InfrastructureReadyCondition) != nil
}

// evict cordons the node, and asks its pods to leave.
func (d *departure) evict(ctx context.Context) (staying []workload.StayingPod, _ error) {
	if d.cluster == nil {
		return nil, errors.New("it has no cluster")
	}
	err := d.withNode(ctx, func(api workload.Cluster, node *corev1.Node) (err error) {
		if !node.Spec.Unschedulable {
			node.Spec.Unschedulable = true
			if err := api.UpdateNode(ctx, node); err != nil {
				return err
			}
		}
		staying, err = api.Evict(ctx, node)
		return err
	})
	return staying, err
}

func (d *departure) drain(ctx context.Context) error {
	staying, err := d.evict(ctx)
	// The pods of a lost host have stopped, whatever their Node and their budgets say.
	if err == nil && (staying == nil || family.HostLost(d.machine)) {
		return nil
	}

	var refused, stopping []string
	for _, pod := range staying {
		if pod.Refusal == "" {
			stopping = append(stopping, pod.Name)
		} else {
			refused = append(refused, fmt.Sprintf("%s (%s)", pod.Name, strings.TrimSuffix(pod.Refusal, ".")))
		}
	}
	awaited := "the drain"
	if staying != nil {
		awaited += ", so pod " + lifecycle.Listing(slices.Concat(refused, stopping)) + " goes with the host"
	}
	if d.skips(awaited) || d.expired(d.machine.Spec.Deletion.NodeDrainTimeoutSeconds, awaited) {
		return nil
	}
	if err != nil {
		return d.tolerateOutage(err)
	}
	if refused == nil {
		return lifecycle.Waitf(v1alpha1.DrainingReason, "pod %s must stop first", lifecycle.Listing(stopping)).Poll(lifecycle.PollInterval)
	}
	return lifecycle.Waitf(v1alpha1.EvictionRefusedReason, "pod %s may not be evicted", lifecycle.Listing(refused)).Poll(2*lifecycle.PollInterval).
		WithFix("give the budget room, or set deletion.nodeDrainTimeoutSeconds on the machine's pool. For this machine alone: slipway delete machine %s%s --skip-drain",
			d.machine.Name, lifecycle.NamespaceFlag(d.machine))
}

// handOver never lets the controllers take away the host that they run on. As a
// rule the drain has evicted them by now, and a successor has got this far. If
// it was cut short, it goes on here with no limit.
func (d *departure) handOver(ctx context.Context) error {
	if !d.RunsOn(d.machine) {
		return nil
	}
	wait := lifecycle.Waitf(v1alpha1.HandingOverReason, "the controllers run on it, and their successor on another node goes on").Poll(lifecycle.PollInterval)
	staying, err := d.evict(ctx)
	if err != nil {
		return wait.WithFix("drain its node, which Slipway cannot: %v", err)
	}
	if slices.ContainsFunc(staying, func(pod workload.StayingPod) bool { return pod.Refusal != "" }) {
		return wait.WithFix("if this lasts, give the controllers another node to run on.")
	}
	return wait
}

func (d *departure) awaitVolumes(ctx context.Context) error {
	var attached []string
	err := d.withNode(ctx, func(api workload.Cluster, node *corev1.Node) (err error) {
		// A dead kubelet unmounts nothing. Its volumes come free when the host goes.
		if workload.ReadyCondition(node).Status != corev1.ConditionUnknown && !family.HostLost(d.machine) {
			attached, err = api.AttachedVolumes(ctx, node)
		}
		return err
	})
	if err == nil && attached == nil || d.skips("volumes to detach") || d.expired(ptr.Deref(d.machine.Spec.Deletion.NodeVolumeDetachTimeoutSeconds, 0), "volumes to detach") {
		return nil
	}
	if err != nil {
		return d.tolerateOutage(err)
	}
	return lifecycle.Waitf(v1alpha1.VolumesAttachedReason, "PersistentVolume %s must detach first", lifecycle.Listing(attached)).Poll(2 * lifecycle.PollInterval).
		WithFix("check the CSI driver. Otherwise the delete goes on after deletion.nodeVolumeDetachTimeoutSeconds.")
}

// deleteNode comes after the host is gone, or its kubelet would register the Node again.
func (d *departure) deleteNode(ctx context.Context) error {
	api, err := d.Workload(ctx, d.cluster)
	if err == nil && !bootstrapped(d.machine) {
		err = api.RevokeToken(ctx, bootstrap.TokenID(d.machine.Status.Ledger.Owner))
	}
	if err == nil {
		err = d.withNode(ctx, func(api workload.Cluster, node *corev1.Node) error { return api.DeleteNode(ctx, node.Name) })
	}
	if err == nil || d.neverJoined() || d.expired(ptr.Deref(d.machine.Spec.Deletion.NodeDeletionTimeoutSeconds, 0), "its Node to be deleted") {
		return nil
	}
	return lifecycle.Waitf(v1alpha1.DeletingNodeReason, "its Node could not be deleted: %v", err).Poll(lifecycle.PollInterval)
}
