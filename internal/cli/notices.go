package cli

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
)

// notices has the warnings that a waiting command has passed on from the controllers.
type notices map[string]bool

// fresh returns those that are about the clusters' present specs, and have not been returned yet.
func (said notices) fresh(roots []*view.Node) (warnings []string) {
	for _, root := range roots {
		for _, conditionType := range []string{v1alpha1.NameInUseCondition, v1alpha1.SpecAdjustedCondition, v1alpha1.PreflightWarningCondition, v1alpha1.ResourcesLeftOutCondition, v1alpha1.InventoryStaleCondition, v1alpha1.AuthorityExpiringCondition, v1alpha1.BackedUpCondition} {
			condition := meta.FindStatusCondition(root.GetProgress().Conditions, conditionType)
			if condition == nil || condition.ObservedGeneration != root.GetGeneration() || conditionType == v1alpha1.BackedUpCondition && condition.Status != metav1.ConditionFalse {
				continue
			}
			for line := range strings.Lines(condition.Message) {
				if warning := "Warning: " + root.Key().String() + ": " + console.OneLine(strings.TrimSpace(line)); !said[warning] {
					said[warning], warnings = true, append(warnings, warning)
				}
			}
		}
	}
	return warnings
}

func timedOut(obj v1alpha1.Object) *metav1.Condition {
	return meta.FindStatusCondition(obj.GetProgress().Conditions, v1alpha1.TimedOutCondition)
}

// sayTimeouts tells of the waits that the machines of the goals' clusters have given up.
func (a *app) sayTimeouts(watched *mirror, goals []goal) {
	for _, obj := range watched.remarkable() {
		concerns := func(g goal) bool {
			return g.of.GetNamespace() == obj.GetNamespace() && v1alpha1.ClusterOf(g.of) == v1alpha1.ClusterOf(obj)
		}
		if condition := timedOut(obj); condition != nil && slices.ContainsFunc(goals, concerns) {
			a.Sayf("Warning: machine %s: %s", obj.GetName(), console.OneLine(condition.Message))
		}
	}
}
