package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ControlPlane runs the API servers and etcd of the Cluster that has its name.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas,selectorpath=.status.selector
// +kubebuilder:resource:shortName=cp,categories=slipway
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=".spec.version"
// +kubebuilder:printcolumn:name="Desired",type=integer,JSONPath=".spec.replicas"
// +kubebuilder:printcolumn:name="Ready",type=integer,JSONPath=".status.readyReplicas"
// +kubebuilder:printcolumn:name="Up-to-date",type=integer,JSONPath=".status.upToDateReplicas"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="Waiting",type=string,JSONPath=".status.waiting.message",priority=1
type ControlPlane struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec is the control plane that is wanted.
	Spec ControlPlaneSpec `json:"spec"`

	// status is what was last seen of it.
	// +optional
	// +kubebuilder:default={}
	Status ControlPlaneStatus `json:"status,omitzero"`
}

// ControlPlaneSpec is the control plane that is wanted.
type ControlPlaneSpec struct {
	// version is copied from the Cluster.
	// +optional
	Version Version `json:"version,omitempty"`

	// restartedAt replaces every machine whenever it changes.
	// +optional
	RestartedAt *metav1.MicroTime `json:"restartedAt,omitempty"`

	// access is copied from the Cluster's spec.security.
	// +optional
	Access APIAccess `json:"access,omitzero"`

	ControlPlaneSettings `json:",inline"`
}

// ControlPlaneSettings are what a user chooses for a control plane.
// +kubebuilder:validation:XValidation:rule="!has(self.bootstrap) || !has(self.bootstrap.dataSecretName)",message="a control plane is always set up by kubeadm; remove this field",fieldPath=".bootstrap.dataSecretName"
type ControlPlaneSettings struct {
	// replicas is the number of machines, each with an etcd member.
	// +optional
	// +kubebuilder:default=1
	// +kubebuilder:validation:XValidation:rule="self in [1, 3, 5]",message="must be 1, 3 or 5: etcd needs a majority, so an even count adds no safety"
	Replicas *int32 `json:"replicas,omitempty"`

	// clusterConfiguration is passed to kubeadm. A change replaces the machines.
	// +optional
	ClusterConfiguration ClusterConfiguration `json:"clusterConfiguration,omitzero"`

	MachineSettings `json:",inline"`
}

// ControlPlaneStatus is what was last seen of a control plane.
type ControlPlaneStatus struct {
	Progress      `json:",inline"`
	ReplicaCounts `json:",inline"`

	// version is the oldest release that one of the machines runs.
	// +optional
	Version Version `json:"version,omitempty"`

	// addonsVersion is the release that kube-proxy and CoreDNS were last set up for.
	// +optional
	AddonsVersion Version `json:"addonsVersion,omitempty"`

	// healing tells of the last machine that was replaced for ill health.
	// +optional
	Healing *Healing `json:"healing,omitempty"`

	// restoring names the etcd snapshot that it is being rebuilt from, once every condition for that has been checked.
	// +optional
	Restoring string `json:"restoring,omitempty"`

	// restored names the latest 20 snapshots that it was rebuilt from, so that no request is carried out twice.
	// +optional
	// +listType=atomic
	Restored []string `json:"restored,omitempty"`

	// refusedRestore is the latest request for a restore, if that was turned down.
	// +optional
	RefusedRestore *RefusedRestore `json:"refusedRestore,omitempty"`
}

// GetProgress implements Object.
func (c *ControlPlane) GetProgress() *Progress { return &c.Status.Progress }

// ControlPlaneList is a list of ControlPlanes.
// +kubebuilder:object:root=true
type ControlPlaneList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []ControlPlane `json:"items"`
}
