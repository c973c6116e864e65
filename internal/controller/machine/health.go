package machine

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
)

func (l *life) judgeHealth() {
	status, reason, message := health(l.machine, l.Clock.Now())
	l.SetCondition(l.machine, v1alpha1.HealthyCondition, status, reason, message)
}

// health says whether a machine should be replaced. Timeouts count from the
// last change of NodeReady, so they start anew when the cluster's API comes back.
func health(machine *v1alpha1.Machine, now time.Time) (status metav1.ConditionStatus, reason, message string) {
	if entry := machine.Status.Ledger.Lost(); entry != nil {
		return metav1.ConditionFalse, "HostLost", fmt.Sprintf("%s %s: %s", entry.Type, entry.Name, entry.Problem.Message)
	}
	node := meta.FindStatusCondition(machine.Status.Conditions, v1alpha1.NodeReadyCondition)
	if node != nil && node.Status == metav1.ConditionUnknown {
		return metav1.ConditionUnknown, node.Reason, node.Message
	}
	if node != nil && node.Reason == v1alpha1.HostEndingReason {
		return metav1.ConditionFalse, node.Reason, node.Message
	}
	timeout := seconds(machine.Spec.HealthCheck.NodeNotReadyTimeoutSeconds)
	if !bootstrapped(machine) {
		timeout = seconds(machine.Spec.HealthCheck.NodeStartupTimeoutSeconds)
	}
	switch {
	case node == nil || timeout == 0:
	case node.Reason == v1alpha1.NodeDeletedReason && machine.Annotations[v1alpha1.NodeLostAnnotation] != "": // No wait brings it back.
		return metav1.ConditionFalse, node.Reason, node.Message
	case now.Sub(node.LastTransitionTime.Time) < timeout:
	case !bootstrapped(machine):
		return metav1.ConditionFalse, "NodeStartupTimeout", fmt.Sprintf("it did not come up within %s", timeout)
	case node.Status == metav1.ConditionFalse:
		return metav1.ConditionFalse, node.Reason, fmt.Sprintf("for %s, %s", timeout, node.Message)
	}
	return metav1.ConditionTrue, "Healthy", ""
}

func seconds(count *int32) time.Duration { return time.Duration(ptr.Deref(count, 0)) * time.Second }
