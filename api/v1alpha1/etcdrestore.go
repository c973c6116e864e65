package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// EtcdRestore replaces a cluster's control plane with one that runs from a snapshot in its store, once.
// All that was written since is lost. Its delete calls off nothing that has begun.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=slipway
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=".spec.cluster"
// +kubebuilder:printcolumn:name="Snapshot",type=string,JSONPath=".spec.snapshot"
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=".status.phase"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="Waiting",type=string,JSONPath=".status.waiting.message",priority=1
// +kubebuilder:validation:XValidation:rule="self.spec == oldSelf.spec",message="cannot change; create a new EtcdRestore",fieldPath=".spec"
type EtcdRestore struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec is what is asked for.
	Spec EtcdRestoreSpec `json:"spec"`

	// status says what has come of it.
	// +optional
	// +kubebuilder:default={}
	Status EtcdRestoreStatus `json:"status,omitzero"`
}

// EtcdRestoreSpec is what is asked for.
type EtcdRestoreSpec struct {
	// cluster names a Cluster of the same namespace that has spec.backup.
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Cluster string `json:"cluster"`

	// snapshot is its name in the store, as slipway etcd list prints it.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9][-a-z0-9]*$`
	Snapshot string `json:"snapshot"`
}

// EtcdRestoreStatus says what has come of it.
type EtcdRestoreStatus struct {
	Progress `json:",inline"`

	// clusterID tells its cluster from a later one of that name. The object goes when that cluster does.
	// +optional
	ClusterID string `json:"clusterID,omitempty"`

	// phase is Requested, Restoring, Restored or Refused. The last two are final.
	// +optional
	Phase string `json:"phase,omitempty"`

	// refusal says why it was turned down.
	// +optional
	Refusal *RefusedRestore `json:"refusal,omitempty"`
}

// GetProgress implements Object.
func (e *EtcdRestore) GetProgress() *Progress { return &e.Status.Progress }

// EtcdRestoreList is a list of EtcdRestores.
// +kubebuilder:object:root=true
type EtcdRestoreList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []EtcdRestore `json:"items"`
}
