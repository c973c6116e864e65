package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Condition types.
const (
	// ReadyCondition is true when an object is as its spec asks. Every kind has it.
	ReadyCondition = "Ready"
	// InfrastructureReadyCondition is true when the cloud resources of a Cluster or Machine are ready.
	InfrastructureReadyCondition = "InfrastructureReady"
	// ControlPlaneReadyCondition mirrors the Ready condition of a Cluster's ControlPlane.
	ControlPlaneReadyCondition = "ControlPlaneReady"
	// WorkersReadyCondition is true when all pools of a Cluster are ready.
	WorkersReadyCondition = "WorkersReady"
	// APIReachableCondition is false on a Cluster whose API does not answer. Its workers keep the status that they had, and none counts as ready.
	APIReachableCondition = "APIReachable"
	// NodeReadyCondition mirrors a Machine's Node. It is unknown if the cluster's API did not answer when asked for that.
	NodeReadyCondition = "NodeReady"
	// BootstrappedCondition is true once a Machine's script has ended well, and false if it failed.
	BootstrappedCondition = "Bootstrapped"
	// HealthyCondition is false on a Machine that should be replaced.
	HealthyCondition = "Healthy"
	// NameInUseCondition is true on a Cluster that was made while another plane had one of its name in the same account.
	NameInUseCondition = "NameInUse"
	// SpecAdjustedCondition is true on a Cluster whose spec was older than what runs. It has a line for each thing that was done about that.
	SpecAdjustedCondition = "SpecAdjusted"
	// VersionUnsupportedCondition is true on a Cluster whose release is past its support, or unknown to this Slipway.
	VersionUnsupportedCondition = "VersionUnsupported"
	// PreflightWarningCondition is true on a Cluster for which the checks before its first resource had advice. It has a line for each.
	PreflightWarningCondition = "PreflightWarning"
	// ResourcesLeftOutCondition is true on a Cluster that does without optional resources, since they were denied. It has a line for each.
	ResourcesLeftOutCondition = "ResourcesLeftOut"
	// InventoryStaleCondition is true on a Cluster that refuses to list its Services and volumes for Slipway. Its delete would keep the newer volumes.
	InventoryStaleCondition = "InventoryStale"
	// BackedUpCondition is on a Cluster that has spec.backup. It is false while a snapshot fails.
	BackedUpCondition = "BackedUp"
	// AuthorityExpiringCondition is true on a Cluster one of whose certificate authorities has less than a year left.
	AuthorityExpiringCondition = "AuthorityExpiring"
	// SnapshotDeliveredCondition is true on a Machine that restores etcd, once its host has the whole snapshot.
	SnapshotDeliveredCondition = "SnapshotDelivered"
	// TimedOutCondition is true on a Machine whose delete has given up a wait, and says what for.
	TimedOutCondition = "TimedOut"
)

// Progress is the part of the status that every kind has.
type Progress struct {
	// observedGeneration is the generation that this status describes. It starts
	// at -1, because kstatus takes an object that has none for ready.
	// +optional
	// +kubebuilder:default=-1
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions always include Ready.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// waiting says what keeps the object from being ready, or from being gone.
	// +optional
	Waiting *Wait `json:"waiting,omitempty"`

	// membership is recorded before anything is made for a Machine, MachineSet
	// or MachineDeployment, and never changes.
	// +optional
	Membership *Membership `json:"membership,omitempty"`
}

// Wait says what an object waits for, since when, and what the user can do.
type Wait struct {
	// reason is a CamelCase word for programs.
	Reason string `json:"reason"`

	// message says what is waited for.
	Message string `json:"message"`

	// fix says what the user can do. It is empty when waiting is all that it takes.
	// +optional
	Fix string `json:"fix,omitempty"`

	// log is the end of the machine's log, where that explains the wait.
	// +optional
	Log string `json:"log,omitempty"`

	// since is when the object began to wait for this reason.
	// +optional
	Since metav1.Time `json:"since,omitzero"`
}

// Membership pins an object to a cluster, or to none.
type Membership struct {
	// clusterName is empty for an object that belongs to no cluster.
	// +optional
	ClusterName string `json:"clusterName,omitempty"`
}

// IsReady reports whether obj is as its present spec asks.
func IsReady(obj Object) bool {
	progress := obj.GetProgress()
	return obj.GetDeletionTimestamp() == nil && progress.ObservedGeneration == obj.GetGeneration() &&
		meta.IsStatusConditionTrue(progress.Conditions, ReadyCondition)
}

// ReplicaCounts counts the Machines of a ControlPlane, MachineDeployment or MachineSet.
type ReplicaCounts struct {
	// replicas counts the machines that are not being deleted.
	// +optional
	Replicas int32 `json:"replicas"`

	// readyReplicas counts those that are ready.
	// +optional
	ReadyReplicas int32 `json:"readyReplicas"`

	// upToDateReplicas counts those that match the present spec.
	// +optional
	UpToDateReplicas int32 `json:"upToDateReplicas"`

	// terminatingReplicas counts the machines that are being deleted.
	// +optional
	TerminatingReplicas int32 `json:"terminatingReplicas,omitempty"`

	// selector finds the machines, for the scale subresource.
	// +optional
	Selector string `json:"selector,omitempty"`
}
