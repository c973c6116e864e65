package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Ledger is the write-ahead record of an object's cloud resources. An entry is
// stored before the call that could create its resource, and holds all that
// its delete needs.
type Ledger struct {
	// provider names the provider that the resources are made with.
	// +optional
	Provider string `json:"provider,omitempty"`

	// owner is the ID that the resources are tagged with.
	// +optional
	Owner string `json:"owner,omitempty"`

	// objectUID is the UID of the object that the ledger was written for. In any other, it has come from elsewhere.
	// +optional
	ObjectUID types.UID `json:"objectUID,omitempty"`

	// cluster is the ID of the cluster that the resources serve, if any.
	// +optional
	Cluster string `json:"cluster,omitempty"`

	// access says where the resources are, and with which credentials they are reached.
	// +optional
	Access Access `json:"access,omitzero"`

	// account is the cloud account or project that has the resources. Credentials for another are refused.
	// +optional
	Account string `json:"account,omitempty"`

	// inventory is what a cluster was last seen to have asked its cloud for.
	// +optional
	Inventory *Inventory `json:"inventory,omitempty"`

	// adoption is set if another tool made the cluster or the machine.
	// +optional
	Adoption *Adoption `json:"adoption,omitempty"`
	// revision identifies the inputs of the latest tries. When they change, all that failed is tried again at once.
	// +optional
	Revision string `json:"revision,omitempty"`

	// holder is the plane that a cluster was last known to be held by, as PLANE/EPOCH. The annotation can only name a later one.
	// +optional
	Holder string `json:"holder,omitempty"`

	// takingOver is true from a restore or a take-over until the cluster's mark in the cloud has been raised above any other plane's.
	// +optional
	TakingOver bool `json:"takingOver,omitempty"`

	// unproven is true while the cloud may have more than the ledger knows, as after a restore, until that has been looked for.
	// +optional
	Unproven bool `json:"unproven,omitempty"`

	// incomplete is no longer set. Where an earlier release has set it, it is read as unproven.
	// +optional
	Incomplete bool `json:"incomplete,omitempty"`

	// closedFor names the holder that a cluster is being moved to, once all calls for it and its machines have ended.
	// +optional
	ClosedFor string `json:"closedFor,omitempty"`

	// entries has one item for each resource, dependencies first.
	// +optional
	// +listType=atomic
	Entries []LedgerEntry `json:"entries,omitempty"`
}

// Access is the part of a spec that a delete needs.
type Access struct {
	// region is the cloud's region.
	// +optional
	Region string `json:"region,omitempty"`

	// secretName names the Secret with the credentials. With none, the controllers' own are used.
	// +optional
	SecretName string `json:"secretName,omitempty"`

	// profile picks one of several sets of credentials: an AWS profile, or a cloud of clouds.yaml.
	// +optional
	Profile string `json:"profile,omitempty"`

	// role is assumed with the credentials.
	// +optional
	Role string `json:"role,omitempty"`

	// externalID is given when the role is assumed.
	// +optional
	ExternalID string `json:"externalID,omitempty"`

	// server is the address of a vCenter.
	// +optional
	Server string `json:"server,omitempty"`

	// thumbprint pins that server's certificate.
	// +optional
	Thumbprint string `json:"thumbprint,omitempty"`

	// user is who logs in to SSH hosts.
	// +optional
	User string `json:"user,omitempty"`

	// jumpHost is what SSH hosts are reached through.
	// +optional
	JumpHost SSHServer `json:"jumpHost,omitzero"`
}

// Inventory is what a cluster has asked its cloud for. It is kept while the
// cluster lives, since its API may be down when it is deleted.
type Inventory struct {
	// services are those of type LoadBalancer, up to 500.
	// +optional
	// +listType=atomic
	Services []InventoryService `json:"services,omitempty"`

	// volumes are the PersistentVolumes that a cloud's driver provides, up to 500.
	// +optional
	// +listType=atomic
	Volumes []InventoryVolume `json:"volumes,omitempty"`

	// moreVolumes stands for those that are not listed.
	// +optional
	MoreVolumes *VolumeDigests `json:"moreVolumes,omitempty"`

	// final is true once the cluster's delete has had its last look.
	// +optional
	Final bool `json:"final,omitempty"`
}

// InventoryService is a Service of type LoadBalancer.
type InventoryService struct {
	// name is NAMESPACE/NAME.
	Name string `json:"name"`

	// address is its load balancer's, once it has one.
	// +optional
	Address string `json:"address,omitempty"`

	// keepAddress is true if the Service asks for its address to outlive it.
	// +optional
	KeepAddress bool `json:"keepAddress,omitempty"`
}

// InventoryVolume is a PersistentVolume.
type InventoryVolume struct {
	// name is the PersistentVolume's.
	Name string `json:"name"`

	// id is the cloud's ID for the volume.
	ID string `json:"id"`

	// retain is true unless its reclaim policy is Delete.
	// +optional
	Retain bool `json:"retain,omitempty"`
}

// IsOf reports whether the ledger was written for this very object.
func (l *Ledger) IsOf(obj metav1.Object) bool {
	return l.Owner != "" && l.ObjectUID != "" && l.ObjectUID == obj.GetUID()
}

// VolumeDigests records many PersistentVolumes in little room. Each takes 12 bytes:
// the first 8 of the SHA-256 of its volume's ID, and the first 4 of that of its name.
type VolumeDigests struct {
	// count is how many there are. Of more than 25,000 in an inventory, the rest have no digest, and their volumes are kept.
	Count int32 `json:"count"`

	// delete has those whose reclaim policy is Delete.
	// +optional
	Delete []byte `json:"delete,omitempty"`

	// retain has the others.
	// +optional
	Retain []byte `json:"retain,omitempty"`
}

// Entry returns the entry with the key, or nil.
func (l *Ledger) Entry(key string) *LedgerEntry {
	for i := range l.Entries {
		if l.Entries[i].Key == key {
			return &l.Entries[i]
		}
	}
	return nil
}

// Output returns one output of the entry with the key, or "".
func (l *Ledger) Output(key, name string) string {
	if entry := l.Entry(key); entry != nil {
		return entry.Outputs[name]
	}
	return ""
}

// ID returns the cloud's ID for the entry with the key, or "".
func (l *Ledger) ID(key string) string {
	if entry := l.Entry(key); entry != nil {
		return entry.ID
	}
	return ""
}

// Lost returns the first entry whose resource has vanished or broken for good, or nil.
func (l *Ledger) Lost() *LedgerEntry {
	for i := range l.Entries {
		if problem := l.Entries[i].Problem; problem != nil && problem.Class == Lost {
			return &l.Entries[i]
		}
	}
	return nil
}

// EntryState says what is known of a resource.
// +kubebuilder:validation:Enum=Planned;Intended;Refused;Created;Borrowed;Deleting;Gone;Abandoned;Kept;Unchecked
type EntryState string

// The states of a ledger entry.
const (
	// Planned resources were never asked for.
	Planned EntryState = "Planned"
	// Intended resources may have been asked for, with an unknown outcome.
	Intended EntryState = "Intended"
	// Refused resources were asked for, and certainly not made.
	Refused EntryState = "Refused"
	// Created resources exist, and are Slipway's.
	Created EntryState = "Created"
	// Borrowed resources are the user's own. They are never deleted.
	Borrowed EntryState = "Borrowed"
	// Deleting resources were created, and the cloud has accepted their delete.
	Deleting EntryState = "Deleting"
	// Gone resources were seen to be absent.
	Gone EntryState = "Gone"
	// Abandoned resources could not be deleted, and the user let them go.
	Abandoned EntryState = "Abandoned"
	// Kept resources were made from inside the cluster or by another tool, and stay on purpose.
	Kept EntryState = "Kept"
	// Unchecked stands for a kind of resource that could not be looked for, and of which there was no sign.
	Unchecked EntryState = "Unchecked"
)

// Stays reports whether a delete that has finished has to tell of an entry in this state.
func (s EntryState) Stays() bool { return s == Abandoned || s == Kept || s == Unchecked }

// MayExist reports whether a delete has to deal with a resource in this state.
func (s EntryState) MayExist() bool { return s == Intended || s == Created || s == Deleting }

// LedgerEntry records one resource.
type LedgerEntry struct {
	// key is unique in the ledger, and is the resource's second tag.
	Key string `json:"key"`

	// type is the provider's name for this kind of resource.
	Type string `json:"type"`

	// name is for people. It never proves whose the resource is.
	// +optional
	Name string `json:"name,omitempty"`

	// state says what is known of the resource.
	State EntryState `json:"state"`

	// id is the cloud's ID for the resource.
	// +optional
	ID string `json:"id,omitempty"`

	// inside is true for a resource that the cluster made for itself. It has no owner tag.
	// +optional
	Inside bool `json:"inside,omitempty"`

	// adopted is true for a resource that another tool made. It is known by its ID, and never made again.
	// +optional
	Adopted bool `json:"adopted,omitempty"`
	// creationTime tells an adopted resource from a later one with the same ID.
	// +optional
	CreationTime *metav1.Time `json:"creationTime,omitempty"`
	// removable is true for a resource that is deleted once the spec no longer asks for it.
	// +optional
	Removable bool `json:"removable,omitempty"`

	// optional is true for a resource that the cluster does without, if it may not be made.
	// +optional
	Optional bool `json:"optional,omitempty"`

	// dependsOn has the keys of the resources that must outlive this one.
	// +optional
	// +listType=atomic
	DependsOn []string `json:"dependsOn,omitempty"`

	// location says where to look for the resource, such as a region or a folder.
	// +optional
	Location string `json:"location,omitempty"`

	// outputs are what other resources need to know of this one, such as its address.
	// +optional
	Outputs map[string]string `json:"outputs,omitempty"`

	// deadline is the time after which no call to create the resource is sent.
	// +optional
	Deadline *metav1.MicroTime `json:"deadline,omitempty"`

	// problem says why the resource is not ready, or not gone.
	// +optional
	Problem *Problem `json:"problem,omitempty"`
}

// LeftOut reports whether the entry is for an optional resource that the cloud has denied.
func (e *LedgerEntry) LeftOut() bool {
	return e.Optional && !e.State.MayExist() && e.Problem != nil && e.Problem.Class == Denied
}

// ProblemClass decides how a problem is retried and what is advised.
// +kubebuilder:validation:Enum=NotFound;Denied;CredentialsInvalid;Throttled;Quota;InUse;Invalid;Unknown;Pending;Lost
type ProblemClass string

// The classes of a provider's errors, and two that the engine finds by looking.
const (
	NotFound           ProblemClass = "NotFound"
	Denied             ProblemClass = "Denied"
	CredentialsInvalid ProblemClass = "CredentialsInvalid"
	Throttled          ProblemClass = "Throttled"
	Quota              ProblemClass = "Quota"
	InUse              ProblemClass = "InUse"
	Invalid            ProblemClass = "Invalid"
	// Unknown is any failure after which the call may still have had its effect.
	Unknown ProblemClass = "Unknown"
	// Pending is no failure: the cloud is at work.
	Pending ProblemClass = "Pending"
	// Lost is a resource that vanished or broke, and cannot be made again.
	Lost ProblemClass = "Lost"
)

// Blocks reports whether the class is a failure. The others pass by themselves, as a rule.
func (c ProblemClass) Blocks() bool { return c != Pending && c != InUse && c != Throttled }

// Problem is the latest obstacle of a resource.
type Problem struct {
	// class decides the retry and the advice.
	Class ProblemClass `json:"class"`

	// message says what happened.
	Message string `json:"message"`

	// fix says what the user can do.
	// +optional
	Fix string `json:"fix,omitempty"`

	// zonal is true if the same call may succeed in another failure domain.
	// +optional
	Zonal bool `json:"zonal,omitempty"`

	// since is when the trouble began.
	Since metav1.Time `json:"since"`

	// tries counts the failed calls.
	// +optional
	Tries int32 `json:"tries,omitempty"`

	// nextTry is when the call is made again.
	// +optional
	NextTry *metav1.MicroTime `json:"nextTry,omitempty"`
}
