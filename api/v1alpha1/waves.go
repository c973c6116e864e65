package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Rollout is an object that changes clusters in waves: a ClusterTemplate or a ClusterRollout.
//
// +kubebuilder:object:generate=false
type Rollout interface {
	Object
	// GetWaves returns how it goes about that, and how far it has come.
	GetWaves() (*Waves, *RolloutStatus)
}

// Waves says how a change reaches several clusters. It halts at the first that fails or turns unhealthy.
// +kubebuilder:validation:XValidation:rule="has(self.byLabel) || !has(self.order)",message="it orders the values of a label; name that in byLabel",fieldPath=".order"
type Waves struct {
	// byLabel makes a wave of the clusters with each value of a label. With none, each wave is maxAtOnce clusters, by name.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=317
	ByLabel string `json:"byLabel,omitempty"`

	// order has the label's values that go first. The rest follow, numbers by size and words by the alphabet, and then the clusters with no such label.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=63
	Order []string `json:"order,omitempty"`

	// maxAtOnce is how many clusters may be changing.
	// +optional
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=1
	MaxAtOnce int32 `json:"maxAtOnce,omitempty"`

	// soakSeconds is how long a wave must stay healthy before the next begins.
	// +optional
	// +kubebuilder:validation:Minimum=0
	SoakSeconds int32 `json:"soakSeconds,omitempty"`

	// progressDeadlineSeconds fails a cluster that is not ready, and has had no new machine become ready for so long.
	// +optional
	// +kubebuilder:default=3600
	// +kubebuilder:validation:Minimum=1
	ProgressDeadlineSeconds int32 `json:"progressDeadlineSeconds,omitempty"`

	// windows are when a cluster's turn may begin. One that has begun goes on. With none, any time will do.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	Windows []MaintenanceWindow `json:"windows,omitempty"`

	// timeZone is that of the windows, such as Europe/Berlin. It is UTC by default.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	TimeZone string `json:"timeZone,omitempty"`

	// skip names clusters that are left as they are, and whose health is not looked at.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=40
	Skip []string `json:"skip,omitempty"`

	// resumedAt ends a halt whenever it is set to another time.
	// +optional
	ResumedAt *metav1.MicroTime `json:"resumedAt,omitempty"`

	// calledOff stops the change whose status.revision it has. The clusters that it has reached keep it.
	// +optional
	// +kubebuilder:validation:MaxLength=16
	CalledOff string `json:"calledOff,omitempty"`
}

// MaintenanceWindow is a stretch of time that comes again.
type MaintenanceWindow struct {
	// days are those that it opens on. With none, it opens every day.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=7
	// +kubebuilder:validation:items:Enum=Mon;Tue;Wed;Thu;Fri;Sat;Sun
	Days []string `json:"days,omitempty"`

	// start is when it opens.
	Start TimeOfDay `json:"start"`

	// end is when it closes: on the next day, unless that is later than start.
	End TimeOfDay `json:"end"`
}

// TimeOfDay is written as 22:00.
// +kubebuilder:validation:MaxLength=5
// +kubebuilder:validation:XValidation:rule="self.matches('^([01][0-9]|2[0-3]):[0-5][0-9]$')",message="must be a time from 00:00 to 23:59"
type TimeOfDay string

// RolloutStatus says how far a change has come.
type RolloutStatus struct {
	Progress `json:",inline"`

	// phase is Progressing, Halted, CalledOff or Complete.
	// +optional
	Phase string `json:"phase,omitempty"`

	// revision identifies the change.
	// +optional
	Revision string `json:"revision,omitempty"`

	// total counts the clusters.
	// +optional
	Total int32 `json:"total"`

	// updated counts those that have the change.
	// +optional
	Updated int32 `json:"updated"`

	// clusters has each one's turn, in order. A turn is stored before its cluster is changed.
	// +optional
	// +listType=atomic
	Clusters []Turn `json:"clusters,omitempty"`

	// resumedAt is the last value of spec.waves.resumedAt that was acted on.
	// +optional
	ResumedAt *metav1.MicroTime `json:"resumedAt,omitempty"`
}

// Turn is one cluster's part in a rollout.
type Turn struct {
	// name is the cluster's.
	Name string `json:"name"`

	// uid tells it from a later one of that name.
	UID types.UID `json:"uid"`

	// wave counts from 1.
	Wave int32 `json:"wave"`

	// state says how far it has come.
	State TurnState `json:"state"`

	// since is when its turn began. It is missing if the cluster needed no change.
	// +optional
	Since *metav1.Time `json:"since,omitempty"`

	// readyAt is when it was first ready with the change.
	// +optional
	ReadyAt *metav1.Time `json:"readyAt,omitempty"`

	// message says why it has failed.
	// +optional
	Message string `json:"message,omitempty"`
}

// TurnState says how far a cluster has come in a rollout.
// +kubebuilder:validation:Enum=Pending;Updating;Updated;Failed;Skipped
type TurnState string

// The states of a turn.
const (
	TurnPending  TurnState = "Pending"
	TurnUpdating TurnState = "Updating"
	TurnUpdated  TurnState = "Updated"
	// TurnFailed halts the rollout.
	TurnFailed  TurnState = "Failed"
	TurnSkipped TurnState = "Skipped"
)
