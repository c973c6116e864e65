package lifecycle

import (
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"slipway.dev/slipway/api/v1alpha1"
)

// kubectl replace drops an object's finalizer with its annotations. The controllers put it back, and the guards cover what they cannot.

// LacksFinalizer reports whether a delete would remove an object at once, though it has resources that nothing else would miss.
// A cluster does miss its Machines.
func LacksFinalizer(obj v1alpha1.Object) bool {
	ledger := LedgerOf(obj)
	return ledger != nil && len(ledger.Entries) > 0 && (v1alpha1.KindOf(obj) == "Cluster" || ledger.Cluster == "") &&
		obj.GetDeletionTimestamp() == nil && !controllerutil.ContainsFinalizer(obj, v1alpha1.Finalizer)
}

// ReplacedWhileDeleting reports whether an update would end a delete by accident. One that means to leaves the ID alone.
func ReplacedWhileDeleting(before, after v1alpha1.Object) bool {
	return before.GetDeletionTimestamp() != nil && controllerutil.ContainsFinalizer(before, v1alpha1.Finalizer) && !controllerutil.ContainsFinalizer(after, v1alpha1.Finalizer) &&
		before.GetAnnotations()[v1alpha1.IDAnnotation] != "" && after.GetAnnotations()[v1alpha1.IDAnnotation] == ""
}
