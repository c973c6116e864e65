package family

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
)

// RecordHealing stores in a parent's status that some unhealthy machines are about to be deleted. Nothing else would tell of them afterwards.
func RecordHealing[T v1alpha1.Object](ctx context.Context, s *lifecycle.Scope[T], record **v1alpha1.Healing, machines ...*v1alpha1.Machine) error {
	last := *record
	if len(machines) == 0 || last != nil && last.Machine == machines[0].Name {
		return nil
	}
	next := &v1alpha1.Healing{Time: s.Now(), Since: TroubledSince(machines[0], v1alpha1.HealthyCondition), Machine: machines[0].Name, Message: Illness(machines[0])}
	if last != nil {
		next.FailedStarts = last.FailedStarts
	}
	next.FailedStarts += int32(len(Names(machines, NeverCameUp))) //nolint:gosec // A pool has at most 10,000.
	*record = next
	if err := s.Save(ctx); err != nil {
		*record = last
		return err
	}
	return nil
}

// TroubledSince returns when what has made a machine's condition false began.
func TroubledSince(machine *v1alpha1.Machine, conditionType string) metav1.Time {
	if NeverCameUp(machine) {
		return machine.CreationTimestamp
	}
	return meta.FindStatusCondition(machine.Status.Conditions, conditionType).LastTransitionTime
}

// Illness says why an unhealthy machine is so.
func Illness(machine *v1alpha1.Machine) string {
	return meta.FindStatusCondition(machine.Status.Conditions, v1alpha1.HealthyCondition).Message
}

// NeverCameUp reports whether a machine has yet to finish its bootstrap.
func NeverCameUp(machine *v1alpha1.Machine) bool {
	return machine.Status.NodeRef == nil && !meta.IsStatusConditionTrue(machine.Status.Conditions, v1alpha1.BootstrappedCondition)
}
