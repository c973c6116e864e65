package lifecycle

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/limits"
)

// checkSize holds back a new object that leaves no room for its status. It gets no finalizer, so its delete needs none.
func checkSize(obj v1alpha1.Object) error {
	progress := obj.GetProgress()
	takenUp := controllerutil.ContainsFinalizer(obj, v1alpha1.Finalizer) || v1alpha1.ClaimedID(obj) != "" ||
		len(progress.Conditions) > 0 && (progress.Waiting == nil || progress.Waiting.Reason != v1alpha1.TooLargeReason)
	// A child adds a little to the settings that it has from its parent.
	if takenUp || metav1.GetControllerOfNoCopy(obj) != nil {
		return nil
	}
	size, err := limits.Measure(obj)
	if err != nil {
		return err
	}
	if refusal := size.Check(limits.Size{}); refusal != nil {
		return Waitf(v1alpha1.TooLargeReason, "%s", refusal.Detail).WithFix("make its %s smaller. Nothing has been made for it.", refusal.Field)
	}
	return nil
}
