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
}

// Teardown makes one pass over the ledger, dependents first. It makes no call
// for a resource that was never made or is borrowed, and a failure holds back
// only what the failed resource depends on.
func (e *Engine) Teardown(ctx context.Context, options TeardownOptions) Result {
	e.begin("teardown")
	remains := func(en *entry) bool {
		return en.State.MayExist() && (options.Only == nil || slices.ContainsFunc(options.Only, func(key string) bool {
			return key == en.Key || slices.Contains(HeldBack(e.Ledger, en.Key), key)
		}))
	}
	visited := map[string]bool{}
	for {
		wave := e.nextWave(visited, func(en *entry) bool { return remains(en) && !e.heldBy(en, v1alpha1.EntryState.MayExist) })
		if len(wave) == 0 {
			break
		}
		e.inParallel(wave, func(en *entry) {
			if e.due(en) {
				e.remove(ctx, en)
			}
		})
		for _, en := range wave {
			if options.Abandon && e.hopeless(en) {
				en.State, en.Problem.NextTry = v1alpha1.Abandoned, nil
			}
		}
	}
	return e.result(!slices.ContainsFunc(e.Ledger.Entries, func(en entry) bool { return remains(&en) }))
}

// remove deletes every match of an entry, and marks it gone once none is left and none can still appear.
func (e *Engine) remove(ctx context.Context, en *entry) {
	looked := e.Clock.Now()
	matches, err := e.observe(ctx, en.Type, e.ref(en))
	if err == nil && slices.ContainsFunc(matches, func(f Found) bool { return f.Status != Deleting }) {
		if err = e.deleteAll(ctx, en, matches); err == nil {
			looked = e.Clock.Now()
			matches, err = e.observe(ctx, en.Type, e.ref(en))
		}
	}
	switch {
	case err != nil:
		e.failed(en, err)
	case len(matches) > 0:
		e.report(en, v1alpha1.Pending, "the cloud is deleting it")
	case en.State != v1alpha1.Deleting && !e.settledBy(en, looked):
		e.awaitSettling(en)
	default:
		en.State, en.Problem = v1alpha1.Gone, nil
	}
}

func (e *Engine) deleteAll(ctx context.Context, en *entry, matches []Found) error {
	var errs []error
	for _, found := range matches {
		// "Not found" proves nothing yet: the next look decides.
		if err := e.delete(ctx, en, found); err != nil && ClassOf(err) != v1alpha1.NotFound {
			errs = append(errs, err)
		} else if err == nil && found.ID == en.ID {
			en.State = v1alpha1.Deleting
		}
	}
	return errors.Join(errs...)
}

// heldBy reports whether something in a given state depends on en, to any depth.
func (e *Engine) heldBy(en *entry, inState func(v1alpha1.EntryState) bool) bool {
	for i := range e.Ledger.Entries {
		dependent := &e.Ledger.Entries[i]
		if slices.Contains(dependent.DependsOn, en.Key) && (inState(dependent.State) || e.heldBy(dependent, inState)) {
			return true
		}
	}
	return false
}

// HeldBack returns the keys that cannot be deleted before key is, in the order that they would go.
func HeldBack(ledger *v1alpha1.Ledger, key string) (held []string) {
	needed := map[string]bool{key: true}
	for _, en := range slices.Backward(ledger.Entries) {
		if !needed[en.Key] {
			continue
		}
		for _, dependency := range en.DependsOn {
			needed[dependency] = true
		}
		if en.Key != key && en.State.MayExist() {
			held = append(held, en.Key)
		}
	}
	return held
}
