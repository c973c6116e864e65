package family

import (
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/protection"
)

// Guard waits while a protected object is being deleted. The delete should have
// been refused; where that guard is missing, this one destroys nothing either.
func Guard(obj v1alpha1.Object) error {
	if !v1alpha1.Protected(obj) {
		return nil
	}
	return lifecycle.Waitf(v1alpha1.ProtectedReason, "%s %s is protected, so it is not destroyed", strings.ToLower(v1alpha1.KindOf(obj)), obj.GetName()).
		WithFix("to let the delete go on: %s", protection.Lift(obj))
}

// GuardPool is Guard for a step that would remove or empty the pool of a MachineDeployment, MachineSet or Machine.
func GuardPool(ctx context.Context, env *lifecycle.Env, obj v1alpha1.Object) error {
	cluster, err := FindCluster(ctx, env, Live, obj)
	if err != nil {
		return err
	}
	return guardPool(cluster, obj)
}

func guardPool(cluster *v1alpha1.Cluster, obj v1alpha1.Object) error {
	pool := protection.PoolOf(cluster, obj)
	if pool == "" {
		return nil
	}
	return lifecycle.Waitf(v1alpha1.ProtectedReason, "pool %s is protected, so it is not removed or emptied", pool).
		WithFix("to let that go on: %s", protection.LiftPool(cluster, pool))
}

// GuardPoolMachine holds a machine that is being deleted along with its protected pool, as a garbage collector does it.
// One that is deleted alone is replaced, and may go.
func GuardPoolMachine(ctx context.Context, env *lifecycle.Env, cluster *v1alpha1.Cluster, machine *v1alpha1.Machine) error {
	refusal := guardPool(cluster, machine)
	if refusal == nil {
		return nil
	}
	var set v1alpha1.MachineSet
	err := env.Live.Get(ctx, client.ObjectKey{Namespace: machine.Namespace, Name: metav1.GetControllerOfNoCopy(machine).Name}, &set)
	if apierrors.IsNotFound(err) || set.DeletionTimestamp != nil && inService(&set) {
		return refusal
	}
	return err
}

// inService is false for a MachineSet whose delete takes nothing from its pool.
func inService(parent v1alpha1.Object) bool {
	set, isSet := parent.(*v1alpha1.MachineSet)
	if !isSet || set.Spec.Replicas == nil || *set.Spec.Replicas > 0 {
		return true
	}
	return set.Status.Replicas > 0 && !protection.Retired(set)
}
