package v1alpha1

// These are the values of a Wait's reason, and of a refused restore's. A later release may add some, and changes none.

// Any object.
const (
	// ErrorReason means that a call failed. It is tried again.
	ErrorReason = "Error"
	// InvalidSpecReason means that a field can never work, so nothing is made from it.
	InvalidSpecReason = "InvalidSpec"
	// TooLargeReason means that a new object is over the limit of size.
	TooLargeReason = "TooLarge"
	// NameTakenReason means that an object that it has to make exists already, and is another's.
	NameTakenReason = "NameTaken"
	// PausedReason means that its cluster is paused.
	PausedReason = "Paused"
	// ProtectedReason means that the next step would destroy something that is protected.
	ProtectedReason = "Protected"
	// SelfHostedReason means that its cluster manages itself, and cannot take this step from inside.
	SelfHostedReason = "SelfHosted"
	// DeletingReason means that it is being deleted, so it adopts nothing.
	DeletingReason = "Deleting"
	// DeletingChildrenReason means that its machines or machine sets go first.
	DeletingChildrenReason = "DeletingChildren"
	// OrphaningReason means that its children are being set free before it goes.
	OrphaningReason = "Orphaning"
	// ResourcesPendingReason means that the cloud is making or deleting its resources. The ledger has the details.
	ResourcesPendingReason = "ResourcesPending"
	// ResourcesBlockedReason means that a call for one of its resources fails. The ledger has the details.
	ResourcesBlockedReason = "ResourcesBlocked"
)

// Ownership.
const (
	// CopiedReason means that it is a copy of another object, and is getting an ID of its own.
	CopiedReason = "Copied"
	// CheckingHolderReason means that the cloud's mark of its cluster's holder cannot be read or written yet.
	CheckingHolderReason = "CheckingHolder"
	// HeldElsewhereReason means that another plane holds its cluster.
	HeldElsewhereReason = "HeldElsewhere"
	// MovingReason means that its cluster is being moved to another plane.
	MovingReason = "Moving"
	// TakingOverReason means that an earlier holder's last calls may still take effect.
	TakingOverReason = "TakingOver"
	// LookingForStraysReason means that the cloud may have resources that no ledger knows.
	LookingForStraysReason = "LookingForStrays"
	// DeletingStraysReason means that such resources are being deleted.
	DeletingStraysReason = "DeletingStrays"
)

// Membership.
const (
	// ClusterNotFoundReason means that the cluster that it names does not exist.
	ClusterNotFoundReason = "ClusterNotFound"
	// ClusterNotReadyReason means that its cluster has work of its own to do first.
	ClusterNotReadyReason = "ClusterNotReady"
	// ClusterDeletingReason means that its cluster or namespace is being deleted, so nothing more is made.
	ClusterDeletingReason = "ClusterDeleting"
	// ClusterReplacedReason means that it was made for an earlier cluster of the same name.
	ClusterReplacedReason = "ClusterReplaced"
	// LabelsDisagreeReason means that its labels name two clusters.
	LabelsDisagreeReason = "LabelsDisagree"
	// MembershipChangedReason means that its labels name another cluster than the one that it was made for.
	MembershipChangedReason = "MembershipChanged"
)

// Clusters.
const (
	// PreflightFailedReason means that a check has shown that it could not come up, so nothing is made for it yet.
	PreflightFailedReason = "PreflightFailed"
	// ControlPlaneNotReadyReason means that its ControlPlane waits.
	ControlPlaneNotReadyReason = "ControlPlaneNotReady"
	// MachineDeploymentNotReadyReason means that one of its pools waits.
	MachineDeploymentNotReadyReason = "MachineDeploymentNotReady"
	// AwaitingReplacementReason means that a pool that is no longer listed stays until the listed ones are ready.
	AwaitingReplacementReason = "AwaitingReplacement"
	// DeletingPoolReason means that a pool is being deleted.
	DeletingPoolReason = "DeletingPool"
	// InstallingAddonsReason means that its pod network, cloud drivers or add-ons are not installed yet.
	InstallingAddonsReason = "InstallingAddons"
	// AddonFailedReason means that an add-on cannot be applied.
	AddonFailedReason = "AddonFailed"
	// InvalidAuthorityReason means that a certificate authority that the user supplies is not valid now.
	InvalidAuthorityReason = "InvalidAuthority"
	// DeleteOnlyReason means that it was adopted only to be deleted.
	DeleteOnlyReason = "DeleteOnly"
	// KeysLostReason means that a Secret with one of its key pairs is gone.
	KeysLostReason = "KeysLost"
	// SecretInTheWayReason means that a Secret that it has to make exists already, and is another's.
	SecretInTheWayReason = "SecretInTheWay"
	// DeletingWorkersReason means that its workers go first.
	DeletingWorkersReason = "DeletingWorkers"
	// DeletingControlPlaneReason means that its control plane goes before its own resources.
	DeletingControlPlaneReason = "DeletingControlPlane"
)

// Control planes.
const (
	// APIUnreachableReason means that the cluster's API does not answer.
	APIUnreachableReason = "APIUnreachable"
	// CheckingNodesReason means that the cluster's API answers again after an outage, and its Nodes are being checked.
	CheckingNodesReason = "CheckingNodes"
	// MachineJoiningReason means that a new machine has not joined yet.
	MachineJoiningReason = "MachineJoining"
	// MachinesDeletingReason means that a machine has to go before the next step.
	MachinesDeletingReason = "MachinesDeleting"
	// EtcdUnhealthyReason means that an etcd member does not serve.
	EtcdUnhealthyReason = "EtcdUnhealthy"
	// EtcdUnknownReason means that the members of etcd cannot be read.
	EtcdUnknownReason = "EtcdUnknown"
	// QuorumLostReason means that too few hosts are left for etcd's quorum.
	QuorumLostReason = "QuorumLost"
	// UpgradingAddonsReason means that kube-proxy and CoreDNS are not upgraded yet.
	UpgradingAddonsReason = "UpgradingAddons"
	// VersionSkewReason means that Kubernetes does not allow these two versions together.
	VersionSkewReason = "VersionSkew"
	// EndpointOnMachineReason means that the API's address is that of one machine, which therefore cannot be replaced.
	EndpointOnMachineReason = "EndpointOnMachine"
	// EtcdVersionReason means that the etcd which runs cannot be taken to the version of a new machine.
	EtcdVersionReason = "EtcdVersion"
	// ClusterAliveReason means that it was deleted while its cluster lives, so it destroys nothing.
	ClusterAliveReason = "ClusterAlive"
)

// Restores of etcd.
const (
	// RestoringReason means that the control plane is being rebuilt from a snapshot.
	RestoringReason = "Restoring"
	// CheckingSnapshotReason means that a snapshot is being read to its end, before anything is destroyed for it.
	CheckingSnapshotReason = "CheckingSnapshot"
	// MatchingNodesReason means that the snapshot's Nodes are being brought in line with the machines.
	MatchingNodesReason = "MatchingNodes"
	// RestoredReason means that the restore has just ended.
	RestoredReason = "Restored"
	// RestoreUnderWayReason means that another restore runs.
	RestoreUnderWayReason = "RestoreUnderWay"
	// AlreadyRestoredReason means that a machine already runs from a snapshot of that name.
	AlreadyRestoredReason = "AlreadyRestored"
	// ControlPlaneChangedReason means that the control plane has machines that are newer than the request.
	ControlPlaneChangedReason = "ControlPlaneChanged"
	// EndpointLostReason means that the cluster's address is gone.
	EndpointLostReason = "EndpointLost"
	// KeysMissingReason means that the cluster's keys are gone.
	KeysMissingReason = "KeysMissing"
	// SnapshotMissingReason means that a part of the snapshot is not stored.
	SnapshotMissingReason = "SnapshotMissing"
	// SnapshotDamagedReason means that the snapshot cannot be read.
	SnapshotDamagedReason = "SnapshotDamaged"
	// SnapshotOfAnotherClusterReason means that the snapshot has another certificate authority.
	SnapshotOfAnotherClusterReason = "SnapshotOfAnotherCluster"
	// SnapshotTooLargeReason is no longer given: a snapshot may have any size.
	SnapshotTooLargeReason = "SnapshotTooLarge"
	// SendingSnapshotReason means that its host does not have the snapshot yet.
	SendingSnapshotReason = "SendingSnapshot"
)

// Backups and keys.
const (
	// NoStoreReason means that its cluster has no spec.backup.store.
	NoStoreReason = "NoStore"
	// StoreFailedReason means that the store, or its Secret, cannot be used.
	StoreFailedReason = "StoreFailed"
	// SnapshotFailedReason means that the cluster's etcd gave no whole snapshot.
	SnapshotFailedReason = "SnapshotFailed"
	// TakingSnapshotReason means that a snapshot is being taken, or waits its turn.
	TakingSnapshotReason = "TakingSnapshot"
	// AwaitingSnapshotReason means that an upgrade, or a phase of a rotation, begins once a snapshot is stored.
	AwaitingSnapshotReason = "AwaitingSnapshot"
	// ChangingKeysReason means that machines are being replaced, so that all have the cluster's present keys.
	ChangingKeysReason = "ChangingKeys"
	// RotationRefusedReason means that its keys cannot be rotated as things are.
	RotationRefusedReason = "RotationRefused"
)

// Pools.
const (
	// ScalingReason means that machines or machine sets are being added or removed.
	ScalingReason = "Scaling"
	// RollingOutReason means that machines are being replaced.
	RollingOutReason = "RollingOut"
	// RolloutPausedReason means that its rollout is paused.
	RolloutPausedReason = "RolloutPaused"
	// MachinesNotReadyReason means that some of its machines are not ready.
	MachinesNotReadyReason = "MachinesNotReady"
	// KeepsFailingReason means that its new machines fail one after another, so they are replaced less and less often.
	KeepsFailingReason = "KeepsFailing"
	// MachinesProtectedReason means that it should shrink, but its machines are protected.
	MachinesProtectedReason = "MachinesProtected"
	// InvalidSelectorReason means that its selector does not match its template.
	InvalidSelectorReason = "InvalidSelector"
	// InvalidTemplateReason means that its template asks for control-plane machines.
	InvalidTemplateReason = "InvalidTemplate"
)

// Machines that come up.
const (
	// ControlPlaneNotInitializedReason means that the control plane comes first.
	ControlPlaneNotInitializedReason = "ControlPlaneNotInitialized"
	// NoClusterReason means that it has no cluster, and lacks the settings to do without.
	NoClusterReason = "NoCluster"
	// ManagedClusterReason means that the cloud runs its cluster's nodes, so there are no Machines.
	ManagedClusterReason = "ManagedCluster"
	// WrongProviderReason means that it has settings for another provider than its cluster's.
	WrongProviderReason = "WrongProvider"
	// UnknownFailureDomainReason means that its cluster has no such failure domain.
	UnknownFailureDomainReason = "UnknownFailureDomain"
	// UserDataMissingReason means that the Secret with its own user data is missing.
	UserDataMissingReason = "UserDataMissing"
	// FileSourceMissingReason means that a Secret with the content of one of its files is missing.
	FileSourceMissingReason = "FileSourceMissing"
	// NodeImageBuildingReason means that its node image is being built.
	NodeImageBuildingReason = "NodeImageBuilding"
	// NodeImageFailedReason means that its node image cannot be built.
	NodeImageFailedReason = "NodeImageFailed"
	// NoPoolReason means that its provider takes hosts from a cluster's list, and it has no cluster.
	NoPoolReason = "NoPool"
	// NoFreeHostReason means that no host of that list is free and fit.
	NoFreeHostReason = "NoFreeHost"
	// PodRangeTooSmallReason means that the pods' range cannot be shared out among those hosts.
	PodRangeTooSmallReason = "PodRangeTooSmall"
	// VirtualIPInUseReason means that something else has the cluster's virtual IP.
	VirtualIPInUseReason = "VirtualIPInUse"
	// NodeJoiningReason means that its node has not joined yet, or its script still runs.
	NodeJoiningReason = "NodeJoining"
	// BootstrapFailedReason means that its bootstrap script failed.
	BootstrapFailedReason = "BootstrapFailed"
	// NodeUninitializedReason means that the cloud controller has not found its host yet.
	NodeUninitializedReason = "NodeUninitialized"
	// NodeNotReadyReason means that its node is not ready.
	NodeNotReadyReason = "NodeNotReady"
	// HostEndingReason means that the cloud is about to take its host back.
	HostEndingReason = "HostEnding"
	// NodeDeletedReason means that its Node is gone.
	NodeDeletedReason = "NodeDeleted"
)

// Machines that go.
const (
	// AwaitingControlPlaneReason means that its ControlPlane cannot spare it yet.
	AwaitingControlPlaneReason = "AwaitingControlPlane"
	// AwaitingWorkersReason means that its cluster's workers go first.
	AwaitingWorkersReason = "AwaitingWorkers"
	// AwaitingHooksReason means that another controller holds it by an annotation.
	AwaitingHooksReason = "AwaitingHooks"
	// DrainingReason means that its pods are stopping.
	DrainingReason = "Draining"
	// EvictionRefusedReason means that a pod may not be evicted.
	EvictionRefusedReason = "EvictionRefused"
	// DrainAPIUnreachableReason means that it cannot be drained, since the cluster's API does not answer.
	DrainAPIUnreachableReason = "DrainAPIUnreachable"
	// HandingOverReason means that the controllers run on it, and are moving to another node.
	HandingOverReason = "HandingOver"
	// VolumesAttachedReason means that a PersistentVolume has yet to detach.
	VolumesAttachedReason = "VolumesAttached"
	// StoppingJoinReason means that its script may be about to add an etcd member.
	StoppingJoinReason = "StoppingJoin"
	// RemovingEtcdMemberReason means that its etcd member cannot be removed yet.
	RemovingEtcdMemberReason = "RemovingEtcdMember"
	// DeletingNodeReason means that its Node cannot be deleted yet.
	DeletingNodeReason = "DeletingNode"
)

// Templates and rollouts.
const (
	// TemplateNotFoundReason means that the ClusterTemplate that a Cluster names does not exist.
	TemplateNotFoundReason = "TemplateNotFound"
	// TemplateRefusedReason means that a Cluster and its template together make a spec that the API refuses.
	TemplateRefusedReason = "TemplateRefused"
	// TemplateInUseReason means that a deleted ClusterTemplate stays while clusters name it.
	TemplateInUseReason = "TemplateInUse"
	// UpdatingClustersReason means that some clusters are having their turn.
	UpdatingClustersReason = "UpdatingClusters"
	// SoakingReason means that the last wave has yet to stay healthy for long enough.
	SoakingReason = "Soaking"
	// AwaitingWindowReason means that the next turn begins in a maintenance window.
	AwaitingWindowReason = "AwaitingWindow"
	// ClustersPausedReason means that only paused clusters have yet to have their turn.
	ClustersPausedReason = "ClustersPaused"
	// HaltedReason means that a cluster has failed or turned unhealthy, so no other is changed.
	HaltedReason = "Halted"
	// CalledOffReason means that the change has been stopped, and asks nothing more of the user.
	CalledOffReason = "CalledOff"
)
