package cli

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
)

// notices has the warnings that a waiting command has passed on from the controllers.
type notices map[string]bool

// fresh returns those that are about the clusters' present specs, and have not been returned yet.
func (said notices) fresh(roots []*view.Node) (warnings []string) {
	for _, root := range roots {
		for _, conditionType := range []string{v1alpha1.NameInUseCondition, v1alpha1.SpecAdjustedCondition} {
			condition := meta.FindStatusCondition(root.GetProgress().Conditions, conditionType)
			if condition == nil || condition.ObservedGeneration != root.GetGeneration() {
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
