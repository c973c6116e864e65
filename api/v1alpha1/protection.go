package v1alpha1

// Protection is what `slipway protect` sets. It is part of the status, so no apply, edit or replace of the Cluster changes it.
type Protection struct {
	// cluster refuses the cluster's delete.
	// +optional
	Cluster bool `json:"cluster,omitempty"`

	// pools names the entries of spec.workers that may not be removed or emptied. Each refuses the cluster's delete too.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=16
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Pools []string `json:"pools,omitempty"`
}

// Protected reports whether obj is a Cluster or Machine that may not be deleted:
// it has ProtectAnnotation, or is a Cluster with any Protection.
func Protected(obj Object) bool {
	value, set := obj.GetAnnotations()[ProtectAnnotation]
	annotated := set && value != "false"
	switch obj := obj.(type) {
	case *Cluster:
		return annotated || obj.Status.Protection.Cluster || len(obj.Status.Protection.Pools) > 0
	case *Machine:
		return annotated
	}
	return false
}
