// Package engine builds a graph of cloud resources forwards and tears it down
// backwards. It knows no cloud and no controller.
//
// It rests on one rule: a resource's ledger entry is stored before the call
// that could create it. A teardown can therefore run from the ledger alone,
// skip what was never made, and find what was made without its knowledge.
//
// Ensure and Teardown each take one step and never sleep. The caller stores the
// ledger after each reconcile, and calls again until the Result says that it is
// done. Losing that write loses nothing: the next reconcile observes again.
package engine

import (
	"context"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
)

// Resource declares one thing that should exist.
type Resource struct {
	// Key is unique in its ledger. Type picks the Driver. Name is for people.
	Key, Type, Name string
	// DependsOn has the keys of the resources that are made before this one
	// and deleted after it. They are declared before it, too.
	DependsOn []string
	// Location is stored in the ledger, and tells the Driver where to look.
	Location string
	// Borrow is the ID of a resource of the user's own, to use in place of making one.
	Borrow string
	// Irreplaceable resources are reported as lost if they vanish. Others are made again.
	Irreplaceable bool
	// Removable resources are deleted once they are no longer declared, and all that are declared are ready.
	Removable bool
	// Optional resources hold nothing back while they are denied and have never been made.
	Optional bool
	// AlwaysObserve resources are observed in every reconcile, whatever Cloud.Recheck says.
	AlwaysObserve bool

	// Create makes the resource, tagged with ref's owner and key from its
	// first instant. It reads the IDs and outputs of its dependencies from the
	// ledger. It makes at most one resource, whatever its SDK retries, and an
	// error that IsRefusal accepts promises that it made none. It is nil for one that was adopted.
	Create func(ctx context.Context, ref Ref, ledger *v1alpha1.Ledger) (Found, error)
	// Update, if set, brings an existing resource in line. It is called after
	// Create and at every observation, so it must write nothing when nothing differs.
	Update func(ctx context.Context, found Found, ledger *v1alpha1.Ledger) (Found, error)
}

// Driver finds and deletes the resources of one type. It gets nothing from the
// spec, which may be invalid or changed by the time of the delete.
type Driver interface {
	// Observe returns every resource that is tagged with ref's owner and key,
	// or for an untagged ref the one with its ID. It checks the tags of each
	// item that it returns, and never reports a failed read as no match.
	Observe(ctx context.Context, ref Ref) ([]Found, error)
	// Delete starts the delete of a resource that Observe returned. It is not
	// called again while Observe reports the resource as Deleting.
	Delete(ctx context.Context, ref Ref, id string) error
}

// Lister is a Driver that can answer for many machines with one paged listing.
type Lister interface {
	// Listed is Observe, from a listing that is younger than maxAge. It returns when
	// that listing began, on the caller's clock, and no match if there is none to be had.
	Listed(ctx context.Context, ref Ref, now time.Time, maxAge time.Duration) ([]Found, time.Time)
}

// Ref identifies a resource to its Driver.
type Ref struct {
	// Owner and Key are the resource's identity. Cluster is the ID of the cluster that it serves.
	Owner, Key, Cluster string
	// ID is empty until the resource has been seen.
	ID             string
	Name, Location string
	// Borrowed resources are the user's, and Inside ones were made by the cluster.
	Borrowed, Inside bool
	// Adopted resources were made by another tool. One with the same ID and another CreationTime is somebody else's.
	Adopted      bool
	CreationTime time.Time
	// Deleted is true once the cloud has accepted the delete of the resource with this ID.
	Deleted bool
	// Outputs are those that were last recorded.
	Outputs map[string]string
}

// Untagged reports whether the resource is known by its ID alone.
func (r Ref) Untagged() bool { return r.Borrowed || r.Inside || r.Adopted }

// Found is a resource as the cloud reports it.
type Found struct {
	ID     string
	Status Status
	// Detail explains any status but Ready.
	Detail  string
	Outputs map[string]string
}

// Status is the state of a resource that exists.
type Status int

// The states of a resource that exists.
const (
	Ready Status = iota
	Starting
	Broken
	Deleting
)

// Cloud is what the engine needs to know of a provider.
type Cloud struct {
	// Drivers has one Driver for each resource type.
	Drivers map[string]Driver
	// CallTimeout limits every call, and is how long an intent stays good.
	CallTimeout time.Duration
	// Settle is how long after a call its effect may first be seen.
	Settle time.Duration
	// Linger is how long a deleted resource may keep others in use. Zero is two minutes.
	Linger time.Duration
	// Poll is how often to observe a resource that is starting or deleting.
	Poll time.Duration
	// Recheck is how long a resource that was ready is not observed again, to spare the cloud's rate limits.
	Recheck time.Duration
	// GoWithCluster has the types that are part of another of a cluster's resources, and need no delete when the whole cluster goes.
	GoWithCluster []string

	// Account, if set, returns the account that the credentials are for. It is
	// asked before every observation, so it has to remember its answer.
	Account func(context.Context) (string, error)
	// Search returns entries for what a cluster has made for itself, dependencies
	// first. It is needed if a resource of SearchType is declared.
	Search func(ctx context.Context, ref Ref, ledger *v1alpha1.Ledger) ([]v1alpha1.LedgerEntry, error)
}
