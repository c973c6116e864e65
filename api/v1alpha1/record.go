package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Record is the history of a cluster, template, rollout or lone machine, and the receipt of its delete.
// Slipway writes it. It is named by its subject's UID, and is in no namespace, so it outlives both.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=".spec.subject.kind"
// +kubebuilder:printcolumn:name="Namespace",type=string,JSONPath=".spec.subject.namespace"
// +kubebuilder:printcolumn:name="Subject",type=string,JSONPath=".spec.subject.name"
// +kubebuilder:printcolumn:name="Gone",type=date,JSONPath=".spec.goneAt"
type Record struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec is what happened.
	Spec RecordSpec `json:"spec"`
}

// RecordSpec is what happened to one object.
type RecordSpec struct {
	// subject is the object.
	Subject Subject `json:"subject"`

	// events has the first, and the latest 199.
	// +optional
	// +listType=atomic
	Events []HistoryEvent `json:"events,omitempty"`

	// omittedEvents counts those in between.
	// +optional
	OmittedEvents int32 `json:"omittedEvents,omitempty"`

	// cloud says where the resources were.
	// +optional
	Cloud RecordedCloud `json:"cloud,omitzero"`

	// resources has those that the delete dealt with, and any that were left behind before it, up to 4,000.
	// +optional
	// +listType=atomic
	Resources []RecordedResource `json:"resources,omitempty"`

	// omittedResources counts those beyond that. Deleted ones give way to those that stay.
	// +optional
	OmittedResources int32 `json:"omittedResources,omitempty"`

	// goneAt is when the delete was through.
	// +optional
	GoneAt *metav1.Time `json:"goneAt,omitempty"`
}

// Subject names the object of a Record.
type Subject struct {
	// kind is its kind.
	Kind string `json:"kind"`

	// namespace is where it is, or was.
	Namespace string `json:"namespace"`

	// name is its name.
	Name string `json:"name"`

	// uid tells it from others of that name.
	UID types.UID `json:"uid"`
}

// RecordedCloud is what it takes, besides credentials, to look for an object's resources again.
type RecordedCloud struct {
	// provider names the provider.
	// +optional
	Provider string `json:"provider,omitempty"`

	// id is the ID that the resources are tagged with.
	// +optional
	ID string `json:"id,omitempty"`

	// account is the cloud account or project.
	// +optional
	Account string `json:"account,omitempty"`

	// access says how it was reached.
	// +optional
	Access Access `json:"access,omitzero"`

	// settings is the cluster's spec.provider, as JSON.
	// +optional
	Settings string `json:"settings,omitempty"`
}

// HistoryEvent is one thing that was asked for, or done.
type HistoryEvent struct {
	// time is when.
	Time metav1.Time `json:"time"`

	// action says what.
	Action HistoryAction `json:"action"`

	// object is KIND/NAME, if the event is about one of a cluster's members.
	// +optional
	Object string `json:"object,omitempty"`

	// generation is the one that a create or a change made.
	// +optional
	Generation int64 `json:"generation,omitempty"`

	// by is who asked, if that is known: LOGIN@HOST on the embedded plane, or one of Slipway's objects.
	// +optional
	By string `json:"by,omitempty"`

	// program is what they asked with, as it names itself.
	// +optional
	Program string `json:"program,omitempty"`

	// detail says more. Of the values of fields, it has only versions and counts.
	// +optional
	Detail string `json:"detail,omitempty"`
}

// HistoryAction is a kind of event. A later release may add some.
type HistoryAction string

// The kinds of event.
const (
	CreateAction HistoryAction = "Create"
	ChangeAction HistoryAction = "Change"
	// DeleteAction is the request, and GoneAction the end of the delete.
	DeleteAction HistoryAction = "Delete"
	GoneAction   HistoryAction = "Gone"
	// OverrideAction is a wait that a delete has given up.
	OverrideAction HistoryAction = "Override"
	// AbandonAction is a resource that a delete has left behind, as the user asked.
	AbandonAction HistoryAction = "Abandon"
	// AccessAction is a credential that was made for a person.
	AccessAction HistoryAction = "Access"
	// RestoreAction is a control plane's being rebuilt from a snapshot, and RotateAction a phase in a change of keys.
	RestoreAction HistoryAction = "Restore"
	RotateAction  HistoryAction = "Rotate"
	// ReleaseAction is a cluster's leaving this plane, with nothing destroyed.
	ReleaseAction HistoryAction = "Release"
)

// RecordedResource is a line of a receipt.
type RecordedResource struct {
	// owner is the ID of the cluster or machine that it was made for.
	Owner string `json:"owner"`

	// key is its key in that one's ledger.
	Key string `json:"key"`

	// type is the provider's name for this kind of resource.
	Type string `json:"type"`

	// name is for people.
	// +optional
	Name string `json:"name,omitempty"`

	// id is the cloud's ID for it. One that was asked for and never seen has none.
	// +optional
	ID string `json:"id,omitempty"`

	// fate is Gone, Borrowed, Kept, Abandoned or Unchecked. Until the delete is through, it may be Deleting.
	Fate EntryState `json:"fate"`

	// why says why it stays.
	// +optional
	Why string `json:"why,omitempty"`

	// confirmedAt is when the cloud was seen to be without it.
	// +optional
	ConfirmedAt *metav1.Time `json:"confirmedAt,omitempty"`

	// untagged is set for a resource that no owner tag would find.
	// +optional
	Untagged *UntaggedResource `json:"untagged,omitempty"`
}

// UntaggedResource has what a ledger's entry takes to find a resource that the cluster, or another tool, has made.
type UntaggedResource struct {
	// inside is true if the cluster made it.
	// +optional
	Inside bool `json:"inside,omitempty"`

	// creationTime tells an adopted resource from a later one with the same ID.
	// +optional
	CreationTime *metav1.Time `json:"creationTime,omitempty"`

	// location says where to look.
	// +optional
	Location string `json:"location,omitempty"`

	// outputs are the entry's.
	// +optional
	Outputs map[string]string `json:"outputs,omitempty"`
}

// RecordList is a list of Records.
// +kubebuilder:object:root=true
type RecordList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []Record `json:"items"`
}
