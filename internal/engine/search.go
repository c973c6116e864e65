package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
)

// SearchType is the type of a resource that stands for all that a cluster may
// make for itself. It depends on what those could hold back, and is never
// created. Once it is armed, its turn in a teardown is a call of Cloud.Search.
const SearchType = "search"

// Searches reports whether a ledger's owner may make resources of its own.
func Searches(ledger *v1alpha1.Ledger) bool {
	return slices.ContainsFunc(ledger.Entries, func(en entry) bool { return en.Type == SearchType })
}

// ArmSearch records that the cluster has run. Until then a teardown searches for nothing.
func ArmSearch(ledger *v1alpha1.Ledger) {
	for i := range ledger.Entries {
		if en := &ledger.Entries[i]; en.Type == SearchType && en.State == v1alpha1.Planned {
			Suspected.Apply(en)
		}
	}
}

// SearchUnarmed reports whether a ledger has a search that a teardown would skip.
func SearchUnarmed(ledger *v1alpha1.Ledger) bool {
	return slices.ContainsFunc(ledger.Entries, func(en entry) bool { return en.Type == SearchType && en.State == v1alpha1.Planned })
}

// searchAgain repeats a search while something is in use: what uses it may have come late, or been out of sight.
func (e *Engine) searchAgain() {
	inUse := func(en entry) bool {
		return en.State.MayExist() && en.Problem != nil && en.Problem.Class == v1alpha1.InUse && e.due(&en)
	}
	for i := range e.Ledger.Entries {
		if en := &e.Ledger.Entries[i]; en.Type == SearchType && en.State == v1alpha1.Gone && slices.ContainsFunc(e.Ledger.Entries, inUse) {
			Suspected.Apply(en)
		}
	}
}

// volumesPerCall is how many volumes a search can list, page by page, in the time of one call.
const volumesPerCall = 2000

func unlistedVolumes(ledger *v1alpha1.Ledger) int32 {
	if ledger.Inventory == nil || ledger.Inventory.MoreVolumes == nil {
		return 0
	}
	return ledger.Inventory.MoreVolumes.Count
}

func (e *Engine) search(ctx context.Context, en *entry, view *v1alpha1.Ledger) (found []entry) {
	ctx, cancel := context.WithTimeout(ctx, e.Cloud.CallTimeout*time.Duration(1+unlistedVolumes(view)/volumesPerCall))
	defer cancel()
	err := e.CheckAccount(ctx)
	if err == nil {
		found, err = e.Cloud.Search(ctx, e.ref(en), view)
	}
	if err != nil {
		e.failed(en, err)
	} else {
		markGone(en)
	}
	return found
}

// adopt stores what a search found before any of it is deleted, since one resource may be the
// only proof of whose another is. It reports whether some has to wait for the next search.
func (e *Engine) adopt(ctx context.Context, search *removal) (more bool) {
	e.Ledger.Entries = slices.DeleteFunc(e.Ledger.Entries, func(en entry) bool {
		return en.Inside && en.State == v1alpha1.Unchecked && !slices.ContainsFunc(search.found, func(again entry) bool { return again.Key == en.Key })
	})
	found := e.unknown(search.found)
	for i := range found {
		if found[i].Inside = true; found[i].Problem != nil {
			found[i].Problem.Since = e.now()
		}
	}
	if e.WriteAhead == nil || len(found) == 0 { // A ledger that is never stored has room for all.
		e.Ledger.Entries = append(e.Ledger.Entries, found...)
		return false
	}
	before := e.Ledger.DeepCopy().Entries
	waiting, unlisted := e.takeBatch(found)
	if err := e.WriteAhead(ctx); err != nil {
		e.Ledger.Entries = before
		Suspected.Apply(&search.entry)
		e.failed(&search.entry, fmt.Errorf("writing what was found to the ledger: %w", err))
		return false
	}
	e.logUnlisted(ctx, unlisted)
	if waiting > 0 && search.State == v1alpha1.Gone {
		Suspected.Apply(&search.entry)
		e.report(&search.entry, v1alpha1.Pending, fmt.Sprintf("%d more of what it found wait their turn, since %d are deleted at a time", waiting, maxBatch))
	}
	return waiting > 0
}
