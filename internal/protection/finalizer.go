package protection

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
)

// kubectl replace drops an object's finalizer with its annotations. The controllers put it back, and the guards cover what they cannot.

func finalized(obj metav1.Object) bool {
	return slices.Contains(obj.GetFinalizers(), v1alpha1.Finalizer)
}

// LacksFinalizer reports whether a delete would remove an object at once, though it has resources that nothing else would miss.
// A cluster does miss its Machines.
func LacksFinalizer(obj v1alpha1.Object) bool {
	var owns bool
	switch obj := obj.(type) {
	case *v1alpha1.Cluster:
		owns = len(obj.Status.Ledger.Entries) > 0
	case *v1alpha1.Machine:
		owns = len(obj.Status.Ledger.Entries) > 0 && obj.Status.Ledger.Cluster == ""
	}
	return owns && obj.GetDeletionTimestamp() == nil && !finalized(obj)
}

// ReplacedWhileDeleting reports whether an update would end a delete by accident. One that means to leaves the ID alone.
func ReplacedWhileDeleting(before, after metav1.Object) bool {
	return before.GetDeletionTimestamp() != nil && finalized(before) && !finalized(after) &&
		before.GetAnnotations()[v1alpha1.IDAnnotation] != "" && after.GetAnnotations()[v1alpha1.IDAnnotation] == ""
}

// UsersOf names those of a namespace's clusters that keep a template from being deleted.
func UsersOf(template string, clusters []*v1alpha1.Cluster) (names []string) {
	for _, cluster := range clusters {
		if cluster.Spec.Template == template && cluster.DeletionTimestamp == nil {
			names = append(names, cluster.Name)
		}
	}
	return names
}
