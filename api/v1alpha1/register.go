package v1alpha1

import (
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of every kind in this package.
var GroupVersion = schema.GroupVersion{Group: "slipway.dev", Version: "v1alpha1"}

// AddToScheme registers the kinds with a scheme.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&Cluster{}, &ClusterList{},
		&ControlPlane{}, &ControlPlaneList{},
		&MachineDeployment{}, &MachineDeploymentList{},
		&MachineSet{}, &MachineSetList{},
		&Machine{}, &MachineList{},
		&ClusterTemplate{}, &ClusterTemplateList{},
		&ClusterRollout{}, &ClusterRolloutList{},
		&EtcdSnapshot{}, &EtcdSnapshotList{},
		&EtcdRestore{}, &EtcdRestoreList{},
		&Record{}, &RecordList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// Object is what all of Slipway's kinds have in common.
//
// +kubebuilder:object:generate=false
type Object interface {
	metav1.Object
	runtime.Object
	// GetProgress returns the part of the status that every kind has.
	GetProgress() *Progress
}

// KindOf returns obj's kind, which a typed client leaves out of the object itself.
func KindOf(obj Object) string { return reflect.TypeOf(obj).Elem().Name() }
