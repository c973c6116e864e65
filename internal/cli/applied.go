package cli

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/manifest"
)

// outcomeOf says what an apply did, and names the pools that it deletes, since one slip in a name does that.
func outcomeOf(change view.Change) string {
	outcome := change.Name() + " " + change.Action()
	if cluster, ok := typed(change.After).(*v1alpha1.Cluster); ok && cluster.Spec.Template != "" { // Its template may have the pool too.
		return outcome
	}
	if pools := droppedPools(change); len(pools) == 1 {
		outcome += ", which deletes pool " + pools[0] + " and its machines"
	} else if len(pools) > 1 {
		outcome += ", which deletes the pools " + strings.Join(pools, ", ") + " and their machines"
	}
	return outcome
}

// noteOtherAppliers warns of the tools that apply the same object, since a field stays until all of them have left it out.
func (a *app) noteOtherAppliers(d *manifest.Document, stored *unstructured.Unstructured) {
	if stored == nil {
		return
	}
	for _, fields := range stored.GetManagedFields() {
		applies := fields.Operation == metav1.ManagedFieldsOperationApply || fields.Manager == "kubectl-client-side-apply"
		if applies && fields.Manager != fieldOwner && fields.Subresource == "" {
			a.Sayf("Warning: %s is also applied by %s, so what that has set stays, even if your file leaves it out.", nameOf(d), console.OneLine(fields.Manager))
		}
	}
}

func droppedPools(change view.Change) (dropped []string) {
	for _, field := range change.Fields() {
		if name, inPools := strings.CutPrefix(field.Path, "spec.workers["); inPools && field.Change == view.Removed && !strings.Contains(name, "].") {
			dropped = append(dropped, strings.TrimSuffix(name, "]"))
		}
	}
	return dropped
}
