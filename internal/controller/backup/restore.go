package backup

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/controlplane"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/snapshots"
)

type restoreScope = lifecycle.Scope[*v1alpha1.EtcdRestore]

const requested, restoring, restored, refused = "Requested", "Restoring", "Restored", "Refused"

// NewForRestores returns the EtcdRestore controller. It hands the request to the ControlPlane, and reports what comes of it.
func NewForRestores(env *lifecycle.Env) *lifecycle.Reconciler[*v1alpha1.EtcdRestore] {
	return newReconciler(env, func(ctx context.Context, s *restoreScope) error {
		status := &s.Object.Status
		cluster, err := clusterOf(ctx, s, &status.ClusterID)
		if err != nil || status.Phase == restored {
			return err
		} else if status.Phase == refused {
			return lastRefusal(s.Object)
		}
		refusal, err := follow(ctx, s, cluster)
		if refusal == nil {
			return err
		}
		// It is final, so that a restore never comes true at a time that nobody chose.
		status.Phase, status.Refusal = refused, &v1alpha1.RefusedRestore{Snapshot: s.Object.Spec.Snapshot, Reason: refusal.Reason, Message: refusal.Message, Fix: refusal.Fix}
		return lastRefusal(s.Object)
	})
}

func lastRefusal(request *v1alpha1.EtcdRestore) error {
	refusal := ptr.Deref(request.Status.Refusal, v1alpha1.RefusedRestore{Reason: v1alpha1.ErrorReason})
	return lifecycle.Waitf(refusal.Reason, "nothing was changed: %s", refusal.Message).
		WithFix("%s To try again, delete this object and apply it anew.", refusal.Fix).Poll(atRest)
}

func follow(ctx context.Context, s *restoreScope, cluster *v1alpha1.Cluster) (refusal *v1alpha1.Wait, _ error) {
	request := s.Object
	switch {
	case cluster == nil:
		return &noCluster(request).Wait, nil
	case cluster.Store() == nil && request.Status.Phase == "":
		return &noStore(cluster).Wait, nil
	case cluster.Spec.Provider.Managed() || !cluster.Initialized():
		return &lifecycle.Waitf(v1alpha1.ControlPlaneNotInitializedReason, "cluster %s has no etcd that Slipway runs", cluster.Name).Wait, nil
	}
	var controlPlane v1alpha1.ControlPlane
	if err := s.Live.Get(ctx, client.ObjectKeyFromObject(cluster), &controlPlane); err != nil {
		return nil, err
	}
	// The same file, applied again after a move, names the same request.
	name := snapshots.InStore(fmt.Sprintf("%.4x", sha256.Sum256([]byte(request.Name))), request.Spec.Snapshot)
	status, asked := controlPlane.Status, controlPlane.Annotations[v1alpha1.RestoreAnnotation]
	switch last := status.RefusedRestore; {
	case slices.Contains(status.Restored, name) && request.Status.Phase == "":
		return &lifecycle.Waitf(v1alpha1.AlreadyRestoredReason, "an earlier request of this name has restored that snapshot").WithFix("to restore it again, give this one another name.").Wait, nil
	case slices.Contains(status.Restored, name):
		request.Status.Phase = restored
		return nil, nil
	case status.Restoring == name:
		request.Status.Phase = restoring
		return nil, lifecycle.Waitf(v1alpha1.RestoringReason, "the control plane of cluster %s is being rebuilt", cluster.Name).Poll(2 * lifecycle.PollInterval)
	case asked == name:
	case request.Status.Phase != "" && last != nil && last.Snapshot == name:
		return &v1alpha1.Wait{Reason: last.Reason, Message: last.Message, Fix: last.Fix}, nil
	case request.Status.Phase != "":
		return &lifecycle.Waitf(v1alpha1.ControlPlaneChangedReason, "someone withdrew or replaced the request").Wait, nil
	case asked != "" && asked != status.Restoring:
		return &controlplane.RestoreUnderWay(cluster).Wait, nil
	default:
		if err := s.Annotate(ctx, &controlPlane, v1alpha1.RestoreAnnotation, name); err != nil {
			return nil, err
		}
	}
	request.Status.Phase = requested
	return nil, lifecycle.Waitf(v1alpha1.RestoringReason, "the snapshot is being checked").Poll(lifecycle.PollInterval)
}
