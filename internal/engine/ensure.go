package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
)

// Ensure walks the resources once, dependencies first. Each wave of
// the graph is observed, then intended in one write, then created.
func (e *Engine) Ensure(ctx context.Context, resources []Resource) (Result, error) {
	e.begin("ensure")
	e.releaseAccount()
	declared, err := e.Declare(resources)
	if err != nil {
		return Result{}, err
	}
	visited, ready, observed := map[string]bool{}, map[string]bool{}, map[string]bool{}
	dependenciesReady := func(en *entry) bool {
		return declared[en.Key] != nil && !slices.ContainsFunc(declared[en.Key].DependsOn, func(key string) bool { return !ready[key] })
	}
	for {
		wave := e.nextWave(visited, dependenciesReady)
		if len(wave) == 0 {
			return e.conclude(ctx, declared, visited, len(ready) == len(resources)), nil
		}
		for _, en := range wave {
			if en.Type == SearchType || !declared[en.Key].AlwaysObserve && e.fresh(en, observed) {
				ready[en.Key] = true
			}
		}
		wave = slices.DeleteFunc(wave, func(en *entry) bool { return ready[en.Key] })
		if len(wave) == 0 {
			continue
		}
		view := e.Ledger.DeepCopy()
		missing, listedAt := make([]bool, len(wave)), make([]time.Time, len(wave))
		e.inParallel(wave, func(en *entry) {
			i := slices.Index(wave, en)
			if listedAt[i] = e.inspectListing(ctx, declared[en.Key], en, view); listedAt[i].IsZero() {
				missing[i] = e.due(en) && e.inspect(ctx, declared[en.Key], en, view)
			}
		})
		var toCreate []*entry
		for i, en := range wave {
			if missing[i] {
				toCreate = append(toCreate, en)
			}
		}
		if err := e.intend(ctx, toCreate); err != nil {
			return Result{}, err
		}
		e.inParallel(toCreate, func(en *entry) { e.create(ctx, declared[en.Key], en, view) })
		for i, en := range wave {
			if observed[en.Key] = true; en.Problem == nil {
				ready[en.Key] = true
				e.noteObserved(en, cmp.Or(listedAt[i], e.Clock.Now()))
			} else if en.LeftOut() {
				ready[en.Key] = true
			}
		}
	}
}

// fresh reports whether a resource was ready a short while ago, as was all that it depends on.
func (e *Engine) fresh(en *entry, observed map[string]bool) bool {
	seen, known := e.LastObserved[en.Key]
	return known && e.Clock.Since(seen) < e.Cloud.Recheck && en.Problem == nil && en.ID != "" &&
		!slices.ContainsFunc(en.DependsOn, func(key string) bool { return observed[key] })
}

func (e *Engine) noteObserved(en *entry, at time.Time) {
	if e.LastObserved != nil {
		e.LastObserved[en.Key] = at
	}
}

// conclude ends a reconcile. What is no longer declared goes only when all that replaces it is ready.
func (e *Engine) conclude(ctx context.Context, declared map[string]*Resource, tried map[string]bool, ready bool) Result {
	obsolete := func(key string) bool {
		en := e.Ledger.Entry(key)
		return declared[key] == nil && en != nil && en.Removable
	}
	if ready {
		for i := range e.Ledger.Entries {
			if en := &e.Ledger.Entries[i]; declared[en.Key] != nil {
				en.DependsOn = slices.DeleteFunc(slices.Clone(en.DependsOn), obsolete)
			} else {
				tried[en.Key] = true
			}
		}
		ready = e.removeAll(ctx, func(en *entry) bool { return obsolete(en.Key) }, false)
		e.dropUndeclared(declared)
	}
	e.forgetUntried(tried)
	return e.result(ready)
}

// dropUndeclared forgets the resources that neither exist nor are wanted.
func (e *Engine) dropUndeclared(declared map[string]*Resource) {
	e.Ledger.Entries = slices.DeleteFunc(e.Ledger.Entries, func(en entry) bool {
		return declared[en.Key] == nil && !en.State.MayExist() && !en.State.Stays()
	})
}

// Declare gives each resource an entry, and indexes the resources by key. It makes no call.
func (e *Engine) Declare(resources []Resource) (map[string]*Resource, error) {
	declared := make(map[string]*Resource, len(resources))
	for i := range resources {
		resource := &resources[i]
		for _, key := range resource.DependsOn {
			if declared[key] == nil {
				return nil, fmt.Errorf("resource %q depends on %q, which is not declared before it", resource.Key, key)
			}
		}
		if declared[resource.Key] != nil {
			return nil, fmt.Errorf("resource %q is declared twice", resource.Key)
		}
		declared[resource.Key] = resource
		if e.Ledger.Entry(resource.Key) == nil {
			e.Ledger.Entries = append(e.Ledger.Entries, entry{Key: resource.Key, State: v1alpha1.Planned})
		}
		// Once a resource may exist, its entry describes that one, whatever the spec says now.
		if en := e.Ledger.Entry(resource.Key); en.State.MayExist() {
			en.DependsOn, en.Removable = withMissing(en.DependsOn, resource.DependsOn), en.Removable || resource.Removable
		} else {
			if en.State == v1alpha1.Borrowed && resource.Borrow == "" {
				*en = entry{Key: en.Key, State: v1alpha1.Planned}
			}
			en.Type, en.Name, en.Location = resource.Type, resource.Name, resource.Location
			en.DependsOn, en.Removable, en.Optional = resource.DependsOn, resource.Removable, resource.Optional
		}
	}
	e.dropUndeclared(declared)
	return declared, nil
}

// withMissing adds the dependencies that a change of the spec has brought. The old ones may still be in use.
func withMissing(recorded, declared []string) []string {
	for _, key := range declared {
		if !slices.Contains(recorded, key) {
			recorded = append(slices.Clip(recorded), key)
		}
	}
	return recorded
}

// inspectListing confirms a machine's resource that was ready from a listing that other machines share, and returns when that
// was made. A listing proves no absence and no trouble: for those it returns the zero time, and the resource is observed alone.
func (e *Engine) inspectListing(ctx context.Context, resource *Resource, en *entry, view *v1alpha1.Ledger) (listedAt time.Time) {
	lister, lists := e.Cloud.Drivers[en.Type].(Lister)
	last, known := e.LastObserved[en.Key]
	atRest := known && en.State == v1alpha1.Created && en.Problem == nil && !resource.AlwaysObserve
	if !lists || !atRest || e.Ledger.Cluster == "" || e.Ledger.Cluster == e.Ledger.Owner || e.CheckAccount(ctx) != nil {
		return time.Time{}
	}
	listing, cancel := context.WithTimeout(ctx, e.Cloud.CallTimeout)
	defer cancel()
	matches, listedAt := lister.Listed(listing, e.ref(en), e.Clock.Now(), e.Cloud.Recheck)
	if len(matches) != 1 || matches[0].ID != en.ID || matches[0].Status != Ready || !listedAt.After(last) {
		return time.Time{}
	}
	e.keepOne(ctx, resource, en, matches, view)
	return listedAt
}

// inspect looks for a resource, and reports whether it has to be created.
func (e *Engine) inspect(ctx context.Context, resource *Resource, en *entry, view *v1alpha1.Ledger) (missing bool) {
	if resource.Borrow != "" && !en.State.MayExist() {
		e.borrow(ctx, resource, en)
		return false
	}
	observed := e.Clock.Now()
	matches, err := e.observe(ctx, en.Type, e.ref(en))
	switch {
	case err != nil:
		e.failed(en, err)
	case len(matches) > 0:
		e.keepOne(ctx, resource, en, matches, view)
	case !e.settledBy(en, observed):
		// No call is sent while an earlier one may still land, so there are no twins.
		e.awaitSettling(en)
	case resource.Create == nil || resource.Irreplaceable && (en.State == v1alpha1.Created || en.ID != ""):
		e.report(en, v1alpha1.Lost, cmp.Or(en.ID, "it")+" no longer exists")
	default:
		return true
	}
	return false
}

func (e *Engine) borrow(ctx context.Context, resource *Resource, en *entry) {
	ref := e.ref(en)
	ref.ID, ref.Borrowed = resource.Borrow, true
	matches, err := e.observe(ctx, en.Type, ref)
	if err == nil && len(matches) == 0 {
		err = Errorf(v1alpha1.NotFound, "there is no %s %s", en.Type, resource.Borrow)
	}
	if err != nil {
		e.failed(en, err)
		return
	}
	e.accept(resource, en, ObservedBorrowed, matches[0])
}

// keepOne adopts the match that the ledger knows, or else the first, and deletes any others.
func (e *Engine) keepOne(ctx context.Context, resource *Resource, en *entry, matches []Found, view *v1alpha1.Ledger) {
	kept := matches[max(0, slices.IndexFunc(matches, func(f Found) bool { return f.ID == en.ID }))]
	var errs []error
	for _, extra := range matches {
		if extra.ID != kept.ID {
			errs = append(errs, e.delete(ctx, en, extra))
		}
	}
	if resource.Update != nil && kept.Status != Deleting {
		ctx, cancel := context.WithTimeout(ctx, e.Cloud.CallTimeout)
		defer cancel()
		if updated, err := resource.Update(ctx, kept, view); err != nil {
			errs = append(errs, err)
		} else {
			kept = updated
		}
	}
	if err := errors.Join(errs...); err != nil {
		Observed.Apply(en)
		en.ID, en.Outputs = kept.ID, kept.Outputs
		e.failed(en, err)
		return
	}
	e.accept(resource, en, Observed, kept)
}

// intend writes ahead that the resources may come to exist before a deadline.
func (e *Engine) intend(ctx context.Context, wave []*entry) error {
	if len(wave) == 0 {
		return nil
	}
	before := make([]entry, len(wave))
	deadline := microTime(e.Clock.Now().Add(e.Cloud.CallTimeout))
	for i, en := range wave {
		before[i] = *en
		CreateIntended.Apply(en)
		en.Deadline, en.ID, en.Outputs, en.Adopted, en.CreationTime = deadline, "", nil, false, nil
	}
	if err := e.WriteAhead(ctx); err != nil {
		for i, en := range wave {
			*en = before[i]
		}
		return fmt.Errorf("writing intent to the ledger: %w", err)
	}
	return nil
}

func (e *Engine) create(parent context.Context, resource *Resource, en *entry, view *v1alpha1.Ledger) {
	remaining := en.Deadline.Sub(e.Clock.Now())
	if remaining <= 0 {
		// Whoever reads this intent now may already count the resource as absent.
		e.failed(en, errors.New("the ledger was too slow to write, so the call was not sent"))
		return
	}
	ctx, cancel := context.WithTimeout(parent, remaining)
	defer cancel()
	found, err := resource.Create(ctx, e.ref(en), view)
	en.Deadline = microTime(e.Clock.Now())
	if err == nil {
		e.keepOne(parent, resource, en, []Found{found}, view)
		return
	}
	if IsRefusal(err) {
		CreateRefused.Apply(en)
		en.Deadline = nil
	}
	e.failed(en, err)
}

func (e *Engine) accept(resource *Resource, en *entry, event Event, found Found) {
	event.Apply(en)
	en.ID, en.Outputs = found.ID, found.Outputs
	switch found.Status {
	case Ready:
		en.Problem = nil
	case Starting:
		e.report(en, v1alpha1.Pending, found.Detail)
	case Broken:
		e.report(en, v1alpha1.Lost, found.Detail)
	case Deleting:
		if resource.Irreplaceable || event == ObservedBorrowed {
			e.report(en, v1alpha1.Lost, found.Detail)
		} else {
			e.report(en, v1alpha1.Pending, "it is being deleted, and will be made again")
		}
	}
}
