package family

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
)

// passOnTimeouts gives the deletion settings of a parent that is being deleted to its children, so that a delete that waits can be given a limit.
func passOnTimeouts[T v1alpha1.Object](ctx context.Context, env *lifecycle.Env, parent v1alpha1.Object) error {
	// A machine's own settings can be edited too, and are then left alone until its parent changes again.
	progress := parent.GetProgress()
	passedOn := progress.ObservedGeneration == parent.GetGeneration() && progress.Waiting != nil && progress.Waiting.Reason == v1alpha1.DeletingChildrenReason
	if _, hasSets := parent.(*v1alpha1.MachineDeployment); timeoutsOf(parent) == nil || passedOn && !hasSets {
		return nil
	}
	members, err := Members[T](ctx, env, Cached, parent, client.UnsafeDisableDeepCopy)
	for _, member := range members {
		if err == nil && metav1.IsControlledBy(member, parent) {
			err = SetTimeouts(ctx, env, member, *timeoutsOf(parent))
		}
	}
	return err
}

// SetTimeouts stores the deletion settings of anything but a Cluster, unless it has them or is gone. It leaves obj as it is.
func SetTimeouts(ctx context.Context, env *lifecycle.Env, obj v1alpha1.Object, timeouts v1alpha1.MachineDeletion) error {
	if lifecycle.Same(*timeoutsOf(obj), timeouts) {
		return nil
	}
	obj = lifecycle.Copy(obj)
	return client.IgnoreNotFound(env.Patch(ctx, obj, func() { *timeoutsOf(obj) = timeouts }))
}

func timeoutsOf(obj v1alpha1.Object) *v1alpha1.MachineDeletion {
	switch obj := obj.(type) {
	case *v1alpha1.ControlPlane:
		return &obj.Spec.Deletion
	case *v1alpha1.MachineDeployment:
		return &obj.Spec.Template.Spec.Deletion
	case *v1alpha1.MachineSet:
		return &obj.Spec.Template.Spec.Deletion
	case *v1alpha1.Machine:
		return &obj.Spec.Deletion
	}
	return nil
}
