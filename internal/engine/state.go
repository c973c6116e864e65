package engine

import (
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
)

// Event is something that is learnt of a resource, or done to it, and that may change its entry's state.
type Event int

// The events.
const (
	// CreateIntended comes before a call that could make the resource.
	CreateIntended Event = iota
	// CreateRefused follows one that certainly made nothing.
	CreateRefused
	// Suspected says that it may exist though no call is on record: the ledger is unproven, or a search is due.
	Suspected
	// Observed says that it exists, and has its owner's tag.
	Observed
	// ObservedBorrowed says that the user's own resource exists.
	ObservedBorrowed
	// DeleteAccepted says that the cloud has taken its delete.
	DeleteAccepted
	// ConfirmedGone says that it does not exist, and that no call can still make it.
	ConfirmedGone
	// AbandonedByUser says that its delete is blocked, and that the user has let it stay.
	AbandonedByUser
)

type states = []v1alpha1.EntryState

var (
	absent   = states{v1alpha1.Planned, v1alpha1.Refused, v1alpha1.Gone}
	mayExist = states{v1alpha1.Intended, v1alpha1.Created, v1alpha1.Deleting}
	stays    = states{v1alpha1.Abandoned, v1alpha1.Kept, v1alpha1.Unchecked}
)

// transitions has every change of state. An entry begins as Planned, or in the state that a search or a tag gives it.
// No event takes a borrowed resource to a state from which it would be deleted.
var transitions = map[Event]struct {
	from states
	to   v1alpha1.EntryState
}{
	CreateIntended:   {slices.Concat(absent, mayExist, stays), v1alpha1.Intended},
	CreateRefused:    {states{v1alpha1.Intended}, v1alpha1.Refused},
	Suspected:        {absent, v1alpha1.Intended},
	Observed:         {slices.Concat(absent, mayExist, stays), v1alpha1.Created},
	ObservedBorrowed: {slices.Concat(absent, stays), v1alpha1.Borrowed},
	DeleteAccepted:   {mayExist, v1alpha1.Deleting},
	ConfirmedGone:    {mayExist, v1alpha1.Gone},
	AbandonedByUser:  {mayExist, v1alpha1.Abandoned},
}

// Apply moves an entry to the state that follows the event, and reports whether the event applies to its present one.
func (event Event) Apply(en *v1alpha1.LedgerEntry) bool {
	transition := transitions[event]
	if !slices.Contains(transition.from, en.State) {
		return false
	}
	en.State = transition.to
	return true
}
