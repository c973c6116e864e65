package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// EtcdSnapshot saves a cluster to its store, once. Its delete leaves the snapshot there.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=slipway
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=".spec.cluster"
// +kubebuilder:printcolumn:name="Snapshot",type=string,JSONPath=".status.snapshot"
// +kubebuilder:printcolumn:name="Bytes",type=integer,JSONPath=".status.bytes"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="Waiting",type=string,JSONPath=".status.waiting.message",priority=1
// +kubebuilder:validation:XValidation:rule="self.spec == oldSelf.spec",message="cannot change; create a new EtcdSnapshot",fieldPath=".spec"
type EtcdSnapshot struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec is what is asked for.
	Spec EtcdSnapshotSpec `json:"spec"`

	// status says what has come of it.
	// +optional
	// +kubebuilder:default={}
	Status EtcdSnapshotStatus `json:"status,omitzero"`
}

// EtcdSnapshotSpec is what is asked for.
type EtcdSnapshotSpec struct {
	// cluster names a Cluster of the same namespace that has spec.backup.
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Cluster string `json:"cluster"`

	// trigger says why it is taken. Retention counts each kind apart, and removes no Manual one.
	// +optional
	// +kubebuilder:default=Manual
	Trigger Trigger `json:"trigger,omitempty"`
}

// EtcdSnapshotStatus says what has come of it.
type EtcdSnapshotStatus struct {
	Progress `json:",inline"`

	// clusterID tells its cluster from a later one of that name. The object goes when that cluster does.
	// +optional
	ClusterID string `json:"clusterID,omitempty"`

	// snapshot is its name in the store, once it has been read back whole.
	// +optional
	Snapshot string `json:"snapshot,omitempty"`

	// bytes is its size there.
	// +optional
	Bytes int64 `json:"bytes,omitempty"`

	// store is what the cluster's folder then had.
	// +optional
	Store BackupStatus `json:"store,omitzero"`
}

// GetProgress implements Object.
func (e *EtcdSnapshot) GetProgress() *Progress { return &e.Status.Progress }

// EtcdSnapshotList is a list of EtcdSnapshots.
// +kubebuilder:object:root=true
type EtcdSnapshotList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []EtcdSnapshot `json:"items"`
}

// Trigger says why a snapshot is taken.
// +kubebuilder:validation:Enum=Manual;Scheduled;Upgrade;Rotation
type Trigger string

// The triggers.
const (
	ManualTrigger    Trigger = "Manual"
	ScheduledTrigger Trigger = "Scheduled"
	UpgradeTrigger   Trigger = "Upgrade"
	RotationTrigger  Trigger = "Rotation"
)
