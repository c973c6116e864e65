package cli

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/input"
)

// report says what an apply did, and names the pools that it deletes, since one slip in a name does that.
func report(d *input.Document, before, after *unstructured.Unstructured, dryRun bool) string {
	outcome, dropped := "configured", droppedPools(d, before, after, dryRun)
	if before.GetUID() == "" {
		outcome = "created"
	} else if sameContent(before, after) && dropped == nil {
		outcome = "unchanged"
	}
	for _, pool := range dropped {
		outcome += ", which deletes pool " + pool + " and its machines"
	}
	if dryRun {
		outcome += " (dry run)"
	}
	return nameOf(d) + " " + outcome + "\n"
}

func droppedPools(d *input.Document, before, after *unstructured.Unstructured, dryRun bool) (dropped []string) {
	old, isCluster := typed(before).(*v1alpha1.Cluster)
	if !isCluster {
		return nil
	}
	// A dry run's takeover is not stored, so its result still has the pools of the other commands.
	for _, managed := range after.GetManagedFields() {
		if dryRun && managed.Manager == fieldOwner && managed.Operation == metav1.ManagedFieldsOperationUpdate {
			after = d.Unstructured
		}
	}
	now, _ := typed(after).(*v1alpha1.Cluster)
	for _, pool := range old.Spec.Workers {
		if now != nil && !slices.ContainsFunc(now.Spec.Workers, func(other v1alpha1.WorkerPool) bool { return other.Name == pool.Name }) {
			dropped = append(dropped, pool.Name)
		}
	}
	return dropped
}

// sameContent overlooks what the controllers may have written meanwhile.
func sameContent(before, after *unstructured.Unstructured) bool {
	describe := func(obj *unstructured.Unstructured) string {
		return fmt.Sprint(obj.Object["spec"], obj.Object["data"], obj.GetLabels(), obj.GetAnnotations())
	}
	return describe(before) == describe(after)
}
