package engine

import (
	"context"
	"errors"
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
)

// TeardownOptions narrow or loosen a teardown.
type TeardownOptions struct {
	// Only limits the teardown to these keys, and what depends on them.
	Only []string
	// Abandon lets go of the resources that are blocked.
	Abandon bool
	// WithCluster says that the whole cluster goes.
	WithCluster bool
}

// Teardown walks the ledger once, dependents first. It makes no call
// for a resource that was never made or is borrowed, and a failure holds back
// only what the failed resource depends on.
func (e *Engine) Teardown(ctx context.Context, options TeardownOptions) Result {
	e.begin("teardown")
	e.searchAgain()
	for i := range e.Ledger.Entries {
		if en := &e.Ledger.Entries[i]; options.WithCluster && en.State.MayExist() && slices.Contains(e.Cloud.GoWithCluster, en.Type) {
			markGone(en)
		}
	}
	chosen := func(en *entry) bool {
		return options.Only == nil || slices.ContainsFunc(options.Only, func(key string) bool {
			return key == en.Key || slices.Contains(HeldBack(e.Ledger, en.Key), key)
		})
	}
	return e.result(e.removeAll(ctx, chosen, options.Abandon))
}

// maxRemovals keeps a cluster with a thousand volumes from using up its cloud's rate limit at once.
const maxRemovals = 24

// removal is an entry after a try to remove its resource, and what a search found.
type removal struct {
	entry
	found []entry
}

// removeAll starts on each chosen entry the moment that its last dependent is
// gone, so a teardown takes no longer than its longest chain. The work is done
// on copies: only this loop touches the ledger.
func (e *Engine) removeAll(ctx context.Context, chosen func(*entry) bool, abandon bool) (done bool) {
	remains := func(en *entry) bool { return en.State.MayExist() && chosen(en) }
	visited, running, ended := map[string]bool{}, 0, make(chan removal)
	var queue []entry
	for {
		held := e.heldBy(v1alpha1.EntryState.MayExist)
		free := func(en *entry) bool { return remains(en) && !held[en.Key] && !e.awaitsRoom(en) }
		for _, en := range e.nextWave(visited, free) {
			queue = append(queue, *en.DeepCopy())
		}
		switch {
		case len(queue) > 0 && e.Serial:
			e.record(ctx, e.removal(ctx, queue[0])(), abandon)
			queue = queue[1:]
		case len(queue) > 0 && running < maxRemovals:
			work := e.removal(ctx, queue[0])
			queue, running = queue[1:], running+1
			go func() { ended <- work() }()
		case running > 0:
			running--
			e.record(ctx, <-ended, abandon)
		default:
			return !slices.ContainsFunc(e.Ledger.Entries, func(en entry) bool { return remains(&en) })
		}
	}
}

// removal returns the work on one entry, which is safe to do beside others.
func (e *Engine) removal(ctx context.Context, en entry) func() removal {
	if e.due(&en) {
		_ = e.CheckAccount(ctx) // It may write to the ledger. The work gets its answer again.
	}
	var view *v1alpha1.Ledger
	if en.Type == SearchType {
		view = e.Ledger.DeepCopy()
	}
	return func() (r removal) {
		switch {
		case !e.due(&en):
		case en.Type == SearchType:
			r.found = e.search(ctx, &en, view)
		default:
			e.remove(ctx, &en)
		}
		r.entry = en
		return r
	}
}

func (e *Engine) record(ctx context.Context, r removal, abandon bool) {
	if r.Type == SearchType && (len(r.found) > 0 || r.State == v1alpha1.Gone) {
		if more := e.adopt(ctx, &r); more {
			abandon = false // A part of it fails, but the rest is still at work.
		}
	}
	en := e.Ledger.Entry(r.Key)
	if *en = r.entry; abandon && e.abandonable(en) {
		AbandonedByUser.Apply(en)
		en.Problem.NextTry = nil
	}
}

// remove deletes every match of an entry, and marks it gone once none is left and none can still appear.
func (e *Engine) remove(ctx context.Context, en *entry) {
	observed := e.Clock.Now()
	matches, err := e.observe(ctx, en.Type, e.ref(en))
	var relapse error
	if i := slices.IndexFunc(matches, func(f Found) bool { return f.Status == Broken }); i >= 0 && en.State == v1alpha1.Deleting {
		relapse = Errorf(v1alpha1.Pending, "the cloud took its delete and did not finish it, so it is asked again: %s", matches[i].Detail)
	}
	if err == nil && slices.ContainsFunc(matches, func(f Found) bool { return f.Status != Deleting }) {
		if err = e.deleteAll(ctx, en, matches); err == nil {
			observed = e.Clock.Now()
			matches, err = e.observe(ctx, en.Type, e.ref(en))
		}
	}
	switch {
	case err != nil:
		e.failed(en, err)
	case len(matches) > 0 && relapse != nil:
		e.failed(en, relapse)
	case len(matches) > 0:
		e.report(en, v1alpha1.Pending, "the cloud is deleting it")
	case en.State != v1alpha1.Deleting && !e.settledBy(en, observed):
		e.awaitSettling(en)
	default:
		markGone(en)
	}
}

func markGone(en *entry) {
	ConfirmedGone.Apply(en)
	en.Problem = nil
}

func (e *Engine) deleteAll(ctx context.Context, en *entry, matches []Found) error {
	var errs []error
	for _, found := range matches {
		// "Not found" proves nothing yet: the next observation decides.
		if err := e.delete(ctx, en, found); err != nil && ClassOf(err) != v1alpha1.NotFound {
			errs = append(errs, err)
		} else if err == nil && found.ID == en.ID {
			DeleteAccepted.Apply(en)
		}
	}
	return errors.Join(errs...)
}

// heldBy returns the keys that something in a given state depends on, to any depth.
func (e *Engine) heldBy(inState func(v1alpha1.EntryState) bool) map[string]bool {
	held := map[string]bool{}
	var hold func(*entry)
	hold = func(dependent *entry) {
		for _, key := range dependent.DependsOn {
			if held[key] {
				continue
			}
			held[key] = true
			if en := e.Ledger.Entry(key); en != nil {
				hold(en)
			}
		}
	}
	for i := range e.Ledger.Entries {
		if en := &e.Ledger.Entries[i]; inState(en.State) {
			hold(en)
		}
	}
	return held
}

// HeldBack returns the keys that cannot be deleted before key is, dependents first as a rule.
func HeldBack(ledger *v1alpha1.Ledger, key string) (held []string) {
	needed := map[string]bool{}
	var need func(key string)
	need = func(key string) {
		if en := ledger.Entry(key); en != nil && !needed[key] {
			needed[key] = true
			for _, dependency := range en.DependsOn {
				need(dependency)
			}
		}
	}
	need(key)
	for _, en := range slices.Backward(ledger.Entries) {
		if needed[en.Key] && en.Key != key && en.State.MayExist() && en.Type != SearchType {
			held = append(held, en.Key)
		}
	}
	return held
}
