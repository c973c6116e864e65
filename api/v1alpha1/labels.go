package v1alpha1

// Finalizer holds an object until all that was made for it is gone.
const Finalizer = "slipway.dev/teardown"

// Labels.
const (
	// ClusterNameLabel names the Cluster, in the same namespace, that an object belongs to.
	ClusterNameLabel = "slipway.dev/cluster-name"
	// ControlPlaneLabel marks the Machines of a ControlPlane.
	ControlPlaneLabel = "slipway.dev/control-plane"
	// PoolLabel names the entry of Cluster.spec.workers that an object was made for.
	PoolLabel = "slipway.dev/pool"
	// DeploymentNameLabel names the MachineDeployment of a MachineSet or Machine.
	DeploymentNameLabel = "slipway.dev/deployment-name"
	// TemplateHashLabel tells the MachineSets of one MachineDeployment apart.
	TemplateHashLabel = "slipway.dev/template-hash"
	// AddonLabel marks a ConfigMap or Secret whose values are manifests for the clusters of its namespace.
	AddonLabel = "slipway.dev/addon"
	// SubjectNamespaceLabel is on each Record, and names the namespace of its subject.
	SubjectNamespaceLabel = "slipway.dev/namespace"
	// GoneLabel is on a Record whose subject was found to be gone, and holds when, in seconds since 1970.
	GoneLabel = "slipway.dev/gone"
	// MadeForLabel is on each Secret that Slipway made, and holds its owner's ID.
	MadeForLabel = "slipway.dev/made-for"
)

// Annotations that users set.
const (
	// ProtectAnnotation, with any value but "false", refuses the delete of a Cluster or Machine.
	ProtectAnnotation = "slipway.dev/protect"
	// AbandonAnnotation, set to "true", lets a delete go on without the resources that block it.
	AbandonAnnotation = "slipway.dev/abandon"
	// GoesWithAnnotation, on a Secret with credentials, names the Cluster that takes it over, and deletes it at its end.
	GoesWithAnnotation = "slipway.dev/goes-with"
	// ClusterSelectorAnnotation, on an add-on, is a label selector for the Clusters that get it.
	ClusterSelectorAnnotation = "slipway.dev/cluster-selector"
	// DeleteMachineAnnotation makes a Machine the first to go at the next scale-down.
	DeleteMachineAnnotation = "slipway.dev/delete-machine"
	// SkipDrainAnnotation, set to "true", lets a deleted Machine go without waiting for its pods or their volumes.
	SkipDrainAnnotation = "slipway.dev/skip-drain"
	// PreDrainHookPrefix starts the annotations that hold a deleted Machine before its drain.
	PreDrainHookPrefix = "pre-drain.delete.hook.machine."
	// PreTerminateHookPrefix starts the annotations that hold a deleted Machine before its host goes.
	PreTerminateHookPrefix = "pre-terminate.delete.hook.machine."
)

// Annotations that Slipway sets.
const (
	// IDAnnotation holds the ID that an object's cloud resources are tagged
	// with, and the object that it was given to: ID/NAMESPACE/NAME/UID.
	IDAnnotation = "slipway.dev/id"
	// HolderAnnotation names the one plane that may act on a Cluster and its members: PLANE/EPOCH.
	HolderAnnotation = "slipway.dev/holder"
	// MovingToAnnotation names the holder that a Cluster is being moved to. No plane acts on it meanwhile.
	MovingToAnnotation = "slipway.dev/moving-to"
	// SelfHostedAnnotation is on a Cluster that is the very plane that holds it, and names that plane.
	SelfHostedAnnotation = "slipway.dev/self-hosted"
	// CreatedAnnotation holds when an object was first created, if it has been moved or restored since.
	CreatedAnnotation = "slipway.dev/created"
	// InheritedAnnotation holds what a Cluster last got from its template.
	InheritedAnnotation = "slipway.dev/inherited"
	// AppliedFromAnnotation names the folder that slipway apply has read an object from, for --prune.
	AppliedFromAnnotation = "slipway.dev/applied-from"
	// HostAnnotation says which of a pool's hosts a Machine was placed on.
	HostAnnotation = "slipway.dev/host"
	// MovedFromAnnotation is on a Machine that Slipway has given another failure domain, and names the one that refused it.
	MovedFromAnnotation = "slipway.dev/moved-from"
	// HostEndingAnnotation is what a host puts on its own Node, once its cloud has given notice that it takes the host back.
	HostEndingAnnotation = "slipway.dev/host-ending"
	// InitializedAnnotation holds a Cluster's ID once its control plane has run.
	InitializedAnnotation = "slipway.dev/initialized"
	// InitAnnotation marks the one Machine that runs kubeadm init.
	InitAnnotation = "slipway.dev/init"
	// KeysAnnotation holds the revision of its cluster's keys that a Machine or a kubeconfig was made with.
	KeysAnnotation = "slipway.dev/keys-revision"
	// LeaveAnnotation is a ControlPlane's consent that a deleted Machine goes: LeaveInOrder or LeaveAtOnce.
	LeaveAnnotation = "slipway.dev/leave"
	// RestoreAnnotation, on a ControlPlane, names the etcd snapshot to rebuild
	// it from, and on a Machine the snapshot that its etcd cluster came from.
	RestoreAnnotation = "slipway.dev/restore"
	// RetiredAnnotation is on a MachineSet that its MachineDeployment has scaled to zero.
	RetiredAnnotation = "slipway.dev/retired"
	// RevisionAnnotation numbers the MachineSets of a MachineDeployment.
	RevisionAnnotation = "slipway.dev/revision"
)

// Values of LeaveAnnotation.
const (
	// LeaveInOrder drains the node and removes its etcd member first.
	LeaveInOrder = "InOrder"
	// LeaveAtOnce is for a machine whose etcd cluster never ran, or was given up.
	LeaveAtOnce = "AtOnce"
)
