package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ClusterTemplate holds what the clusters that name it have in common. A change reaches them in waves.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=slipway
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=".spec.version"
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=".status.phase"
// +kubebuilder:printcolumn:name="Clusters",type=integer,JSONPath=".status.total"
// +kubebuilder:printcolumn:name="Updated",type=integer,JSONPath=".status.updated"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="Waiting",type=string,JSONPath=".status.waiting.message",priority=1
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')",message="metadata.name must be at most 63 lower-case letters, digits and dashes"
type ClusterTemplate struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec is what its clusters get, and how a change reaches them.
	Spec ClusterTemplateSpec `json:"spec"`

	// status says how far the latest change has come.
	// +optional
	// +kubebuilder:default={}
	Status RolloutStatus `json:"status,omitzero"`
}

// ClusterTemplateSpec is what a template's clusters get, and how a change reaches them.
type ClusterTemplateSpec struct {
	SharedSettings `json:",inline"`

	// waves says how a change reaches the clusters.
	// +optional
	// +kubebuilder:default={maxAtOnce: 1, progressDeadlineSeconds: 3600}
	Waves Waves `json:"waves,omitzero"`
}

// SharedSettings are the fields of a Cluster's spec that a template can give.
// +kubebuilder:validation:XValidation:rule="!has(self.provider) || !has(self.provider.eks) || !has(self.controlPlane)",message="EKS runs the control plane; remove this field",fieldPath=".controlPlane"
// +kubebuilder:validation:XValidation:rule="!has(self.provider) || !has(self.provider.eks) || !has(self.security) && !has(self.rotation)",message="EKS has the keys and runs the control plane; remove security and rotation, and see the settings under provider.eks"
type SharedSettings struct {
	// version is the Kubernetes release.
	Version Version `json:"version"`

	// provider chooses where the clusters run. If it is left out, each states its own.
	// +optional
	Provider ClusterProvider `json:"provider,omitzero"`

	// clusterNetwork holds the address ranges inside each cluster.
	// +optional
	ClusterNetwork ClusterNetwork `json:"clusterNetwork,omitzero"`

	// controlPlane sets up each cluster's ControlPlane.
	// +optional
	ControlPlane *ControlPlaneSettings `json:"controlPlane,omitempty"`

	// workers lists the pools that every cluster has. A cluster's own are merged with them by name.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=32
	Workers []WorkerPool `json:"workers,omitempty"`

	// backup saves each cluster to a store, on a schedule and before each upgrade and rotation.
	// +optional
	Backup *Backup `json:"backup,omitempty"`

	// security has the safe settings that kubeadm leaves off.
	// +optional
	Security Security `json:"security,omitzero"`

	// rotation replaces each cluster's keys.
	// +optional
	Rotation Rotation `json:"rotation,omitzero"`
}

// GetProgress implements Object.
func (t *ClusterTemplate) GetProgress() *Progress { return &t.Status.Progress }

// GetWaves implements Rollout.
func (t *ClusterTemplate) GetWaves() (*Waves, *RolloutStatus) { return &t.Spec.Waves, &t.Status }

// ClusterTemplateList is a list of ClusterTemplates.
// +kubebuilder:object:root=true
type ClusterTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []ClusterTemplate `json:"items"`
}
