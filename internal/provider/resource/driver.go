package resource

import (
	"context"
	"maps"
	"slices"
	"time"

	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

// Driver finds the resources of a kind in a session. A provider adds the Delete, since each cloud tells in its own way what is in use.
type Driver[S, R any] struct {
	Kind[S, R]
	Session S
	// Explain gives the error of a listing its class.
	Explain func(error) error
	// Listings is the session's.
	Listings *Listings
}

// Observe implements a part of engine.Driver.
func (d Driver[S, R]) Observe(ctx context.Context, ref engine.Ref) ([]engine.Found, error) {
	if d.goesByID(ref) {
		return d.Find(ctx, Query{ID: ref.ID, Ref: ref})
	}
	found, err := d.Find(ctx, Query{Ref: ref})
	if err == nil && found == nil && d.UniqueIDs && ref.ID != "" && !ref.Deleted {
		return d.Find(ctx, Query{ID: ref.ID, Ref: ref}) // Its tags may have been taken off.
	}
	return found, err
}

func (d Driver[S, R]) goesByID(ref engine.Ref) bool { return ref.Untagged() || d.ByID && ref.ID != "" }

// Find returns what has a query's ID, or with none the tags of its ref.
func (d Driver[S, R]) Find(ctx context.Context, q Query) ([]engine.Found, error) {
	items, err := d.List(d.Session, ctx, q)
	return d.matches(items, q), d.Explain(err)
}

func (d Driver[S, R]) matches(items []Item, q Query) (found []engine.Found) {
	for _, it := range items {
		wanted := d.Untagged || it.Is(q.Ref.Owner, q.Ref.Key)
		if q.ID != "" {
			successor := !d.UniqueIDs && !q.Ref.CreationTime.IsZero() && it.Created.Unix() != q.Ref.CreationTime.Unix()
			wanted = (it.ID == q.ID || it.Name == q.ID && !d.UniqueIDs) && !successor
		}
		// A machine's host that has ended is shown, for the reason that it gives. Any other is made again.
		gone := it.ID == "" || it.Undying && q.Ref.Deleted || it.Ended && (q.Ref.Key != provider.HostKey || q.Ref.ID != it.ID)
		// A resource that moves between pages is listed twice.
		if wanted && !gone && !slices.ContainsFunc(found, func(other engine.Found) bool { return other.ID == it.ID }) {
			found = append(found, it.Found)
		}
	}
	return found
}

// Listed implements engine.Lister.
func (d Driver[S, R]) Listed(ctx context.Context, ref engine.Ref, now time.Time, maxAge time.Duration) ([]engine.Found, time.Time) {
	if !d.PerMachine {
		return nil, time.Time{}
	}
	byOwner, listedAt := d.Listings.get(d.Name, ref.Cluster, now, maxAge, func(q Query) ([]Item, error) { return d.List(d.Session, ctx, q) })
	q := Query{Ref: ref}
	if d.goesByID(ref) {
		q.ID = ref.ID
	}
	found := d.matches(byOwner[ref.Owner], q)
	for i := range found {
		found[i].Outputs = maps.Clone(found[i].Outputs)
	}
	return found, listedAt
}
