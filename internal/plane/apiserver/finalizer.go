package apiserver

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/protection"
)

// guardFinalizer keeps kubectl replace, which drops the finalizer, from leaving a Cluster's or Machine's resources behind.
func guardFinalizer(request admission.Attributes) (refusal string, _ error) {
	stored, isCustom := request.GetOldObject().(*unstructured.Unstructured)
	kind, known := kinds.Find(request.GetResource().Resource)
	if !isCustom || !known || request.GetSubresource() != "" {
		return "", nil
	}
	if request.GetOperation() == admission.Update {
		updated, err := meta.Accessor(request.GetObject())
		if err != nil || !protection.ReplacedWhileDeleting(stored, updated) {
			return "", err
		}
		return "it is being deleted, and without its finalizer its resources would be left behind: use kubectl apply, patch or edit", nil
	}
	if slices.Contains(stored.GetFinalizers(), v1alpha1.Finalizer) {
		return "", nil
	}
	obj := kind.New()
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, obj); err != nil || !protection.LacksFinalizer(obj) {
		return "", err
	}
	return "it has lost its finalizer, so its resources would be left behind. Try again once the controllers have put that back", nil
}
