// Package resource is what the clouds' providers share: how a type of resource
// is described, found by its tags, and declared to the engine. A provider
// supplies a session, which is its cloud as one principal has it, and a Kind for each type.
package resource

import (
	"cmp"
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"

	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

// Kind is a type of resource. S is the provider's session, and R says what its calls require.
type Kind[S, R any] struct {
	Name string
	// Requires is what its calls need of the account, such as permissions or a service.
	Requires R
	// Needs has the types that must outlive it. They order a delete that has no ledger.
	Needs []string
	// List may return more than the query asks for, since clouds ignore some filters.
	List   func(S, context.Context, Query) ([]Item, error)
	Remove func(S, context.Context, engine.Ref, string) error

	// UniqueIDs are never used again, so one in the ledger is proof enough.
	UniqueIDs bool
	// ByID resources go by their ID once that is known: a user's copy has the same tags, or a listing hides some states.
	ByID bool
	// Contained resources are part of another, and go with it.
	Contained bool
	// Untagged resources are Slipway's if what they are part of is. Their List returns just what is asked for.
	Untagged bool
	// PerMachine resources are many, so at rest they are observed in one listing.
	PerMachine bool
}

// Query selects resources: by ID, else by name, else by a ref's owner and key, else
// those of a cluster and its machines, else all that have an owner.
type Query struct {
	ID, Name string
	Ref      engine.Ref
	// CloudName is that cluster's, if it was adopted.
	Cluster, CloudName string
}

// The tags that say whose a resource is. A cloud with no room for them keeps them as it can, and lists them under these names.
const (
	OwnerTag   = "slipway.dev/owner"
	KeyTag     = "slipway.dev/key"
	ClusterTag = "slipway.dev/cluster"
	// PlacementTag has a host's provider.Placement.
	PlacementTag = "slipway.dev/placement"
	// AdoptedTag is on what another tool made, and has the name that its owner came with.
	AdoptedTag = "slipway.dev/adopted"
)

// Item is a resource as its cloud lists it.
type Item struct {
	engine.Found
	Name, Location string
	// Handle is what the cloud's tagging calls know it by, if that is not its ID.
	Handle string
	Tags   map[string]string
	// Labels are tags that have no value.
	Labels  []string
	Created time.Time
	// Undying is true for what stays listed after its delete, in a state that holds nothing back.
	Undying bool
	// Ended is true for a host that is terminated, and still listed.
	Ended bool
}

// Is reports whether the item is tagged with an owner and a key.
func (it Item) Is(owner, key string) bool {
	return it.Tags[OwnerTag] == owner && it.Tags[KeyTag] == key
}

// Tagged returns the item as an inventory has it.
func (it Item) Tagged(resourceType string) provider.Tagged {
	return provider.Tagged{Type: resourceType, Created: it.Created, Placement: it.Tags[PlacementTag], AdoptedAs: it.Tags[AdoptedTag], Ref: engine.Ref{
		Owner: it.Tags[OwnerTag], Key: it.Tags[KeyTag], Cluster: it.Tags[ClusterTag], ID: it.ID, Name: it.Name, Location: it.Location, Outputs: it.Outputs,
	}}
}

// Adopt records that the item is the cluster's, or one of its hosts'.
func (it Item) Adopt(survey *provider.Survey, into *provider.Holdings, resourceType, key string) {
	survey.NoteOwner(it.Tags[ClusterTag])
	entry := v1alpha1.LedgerEntry{Key: key, Type: resourceType, Name: cmp.Or(it.Name, it.ID), ID: it.ID, Location: it.Location, Outputs: it.Outputs}
	if !it.Created.IsZero() {
		entry.CreationTime = &metav1.Time{Time: it.Created}
	}
	into.Own(entry)
}

// NeedsOf returns the types that must outlive each.
func NeedsOf[S, R any](kinds []Kind[S, R]) map[string][]string {
	needs := map[string][]string{}
	for _, kind := range kinds {
		needs[kind.Name] = kind.Needs
	}
	return needs
}

// Order gives resources that are known by their tags alone the dependencies that their kinds imply.
func Order[S, R any](inventory []provider.Tagged, kinds []Kind[S, R]) {
	needs := NeedsOf(kinds)
	provider.Order(inventory, func(resourceType string) []string { return needs[resourceType] })
}

// Listing makes a Kind's List of a function that returns the SDK's own type.
func Listing[S, T any](list func(S, context.Context, Query) ([]T, error), itemOf func(T) Item) func(S, context.Context, Query) ([]Item, error) {
	return func(session S, ctx context.Context, q Query) ([]Item, error) {
		listed, err := list(session, ctx, q)
		return Map(listed, itemOf), err
	}
}

// Map converts each of some values.
func Map[T, R any](values []T, convert func(T) R) (converted []R) {
	for _, value := range values {
		converted = append(converted, convert(value))
	}
	return converted
}

// Strings converts the values of an API's own string type.
func Strings[S ~string](values []S) []string {
	return Map(values, func(value S) string { return string(value) })
}
