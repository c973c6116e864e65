package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ClusterRollout upgrades or restarts some clusters of its namespace, in waves. Its delete changes none of them.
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
type ClusterRollout struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec says what is done to which clusters.
	Spec ClusterRolloutSpec `json:"spec"`

	// status says how far it has come.
	// +optional
	// +kubebuilder:default={}
	Status RolloutStatus `json:"status,omitzero"`
}

// ClusterRolloutSpec says what is done to which clusters. A change of anything but its waves begins it anew.
// +kubebuilder:validation:XValidation:rule="has(self.version) != has(self.restartedAt)",message="set one of version and restartedAt"
type ClusterRolloutSpec struct {
	// selector chooses the clusters, once, when it begins. An empty one chooses all.
	Selector metav1.LabelSelector `json:"selector"`

	// version is set on each cluster that does not run a later release.
	// +optional
	Version Version `json:"version,omitempty"`

	// restartedAt replaces each cluster's machines, unless it was made or restarted since then.
	// +optional
	RestartedAt *metav1.Time `json:"restartedAt,omitempty"`

	// waves says how the change reaches the clusters.
	// +optional
	// +kubebuilder:default={maxAtOnce: 1, progressDeadlineSeconds: 3600}
	Waves Waves `json:"waves,omitzero"`
}

// GetProgress implements Object.
func (r *ClusterRollout) GetProgress() *Progress { return &r.Status.Progress }

// GetWaves implements Rollout.
func (r *ClusterRollout) GetWaves() (*Waves, *RolloutStatus) { return &r.Spec.Waves, &r.Status }

// ClusterRolloutList is a list of ClusterRollouts.
// +kubebuilder:object:root=true
type ClusterRolloutList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []ClusterRollout `json:"items"`
}
