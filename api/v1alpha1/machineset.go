package v1alpha1

import (
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// MachineSet keeps a number of like Machines running.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas,selectorpath=.status.selector
// +kubebuilder:resource:shortName=ms,categories=slipway
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels.slipway\.dev/cluster-name`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=".spec.template.spec.version"
// +kubebuilder:printcolumn:name="Desired",type=integer,JSONPath=".spec.replicas"
// +kubebuilder:printcolumn:name="Ready",type=integer,JSONPath=".status.readyReplicas"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="Waiting",type=string,JSONPath=".status.waiting.message",priority=1
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')",message="metadata.name must be at most 63 lower-case letters, digits and dashes"
type MachineSet struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec is the set that is wanted.
	Spec MachineSetSpec `json:"spec"`

	// status is what was last seen of it.
	// +optional
	// +kubebuilder:default={}
	Status PoolStatus `json:"status,omitzero"`
}

// MachineSetSpec is the set that is wanted.
type MachineSetSpec struct {
	// replicas is the number of machines.
	// +optional
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=10000
	Replicas *int32 `json:"replicas,omitempty"`

	// selector picks the machines, among those of the same cluster. It must match the template's labels.
	Selector metav1.LabelSelector `json:"selector"`

	// template describes the machines.
	Template MachineTemplate `json:"template"`

	PoolPolicy `json:",inline"`
}

// PoolPolicy says which machines of a pool go, and how many at once.
type PoolPolicy struct {
	// deletePolicy picks the machines to go at a scale-down, after those that are marked or unhealthy.
	// +optional
	// +kubebuilder:default=Newest
	// +kubebuilder:validation:Enum=Newest;Oldest;Random
	DeletePolicy string `json:"deletePolicy,omitempty"`

	// remediation limits the replacement of unhealthy machines.
	// +optional
	// +kubebuilder:default={}
	Remediation Remediation `json:"remediation,omitzero"`
}

// Remediation limits the replacement of unhealthy machines.
type Remediation struct {
	// maxInFlight is how many are replaced at once. Zero turns healing off.
	// +optional
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	MaxInFlight *int32 `json:"maxInFlight,omitempty"`
}

// MachineTemplate describes the machines of a pool.
type MachineTemplate struct {
	// metadata is put on each Machine.
	// +optional
	Metadata TemplateMetadata `json:"metadata,omitzero"`

	// spec is the spec of each Machine.
	// +optional
	// +kubebuilder:default={}
	// +kubebuilder:validation:XValidation:rule="!has(self.providerID)",message="each machine gets its own; remove this field",fieldPath=".providerID"
	Spec MachineSpec `json:"spec"`
}

// TemplateMetadata is the metadata that a template can give.
type TemplateMetadata struct {
	// labels are kept on each Machine.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// annotations are kept on each Machine. One that is removed from a Machine, as a hook is by its owner, stays off.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}

// PoolStatus is what was last seen of a MachineSet or MachineDeployment.
type PoolStatus struct {
	Progress      `json:",inline"`
	ReplicaCounts `json:",inline"`

	// healing tells of the last machine that was replaced for ill health. Only a MachineSet has it.
	// +optional
	Healing *Healing `json:"healing,omitempty"`
}

// GetProgress implements Object.
func (s *MachineSet) GetProgress() *Progress { return &s.Status.Progress }

// Revision returns the set's place in its MachineDeployment's history, or 0.
func (s *MachineSet) Revision() int {
	revision, _ := strconv.Atoi(s.Annotations[RevisionAnnotation]) // A set with none is the oldest.
	return revision
}

// MachineSetList is a list of MachineSets.
// +kubebuilder:object:root=true
type MachineSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []MachineSet `json:"items"`
}
