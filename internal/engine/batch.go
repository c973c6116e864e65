package engine

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-logr/logr"

	"slipway.dev/slipway/api/v1alpha1"
)

// A cluster may have made more than its object can hold. So what a search finds
// is deleted in batches, and of what stays the first are listed and the rest counted.
const (
	maxBatch = 250
	// leastBatch is the room that is worth another search.
	leastBatch = maxBatch / 5
	// maxListed goes for what is kept, and again for what is abandoned.
	maxListed = 100
)

// The outputs of a tally, which is the entry that stands for the unlisted resources of one state and type.
const (
	countOutput = "count"
	// throughOutput is the greatest key that was abandoned. Batches go by key, so none up to it is taken again.
	throughOutput = "through"
)

func tallyKey(state v1alpha1.EntryState, resourceType string) string {
	return "unlisted/" + string(state) + "/" + resourceType
}

func isTally(en *entry) bool { return en.Key == tallyKey(en.State, en.Type) }

// countInside counts the entries for single resources that the cluster made, and that are in some state.
func (e *Engine) countInside(inState func(v1alpha1.EntryState) bool) (count int) {
	for i := range e.Ledger.Entries {
		if en := &e.Ledger.Entries[i]; en.Inside && inState(en.State) && !isTally(en) {
			count++
		}
	}
	return count
}

func is(wanted v1alpha1.EntryState) func(v1alpha1.EntryState) bool {
	return func(state v1alpha1.EntryState) bool { return state == wanted }
}

func (e *Engine) room() int { return maxBatch - e.countInside(v1alpha1.EntryState.MayExist) }

// awaitsRoom reports whether en is a search whose next batch would not fit yet.
func (e *Engine) awaitsRoom(en *entry) bool {
	return en.Type == SearchType && en.Problem != nil && en.Problem.Class == v1alpha1.Pending && e.room() < leastBatch
}

// unknown returns those of some found entries that the ledger has not dealt with.
func (e *Engine) unknown(found []entry) []entry {
	known, abandonedThrough := map[string]bool{}, map[string]string{}
	for i := range e.Ledger.Entries {
		en := &e.Ledger.Entries[i]
		if known[en.Key] = true; en.State == v1alpha1.Abandoned && isTally(en) {
			abandonedThrough[en.Type] = en.Outputs[throughOutput]
		}
	}
	return slices.DeleteFunc(slices.Clone(found), func(en entry) bool {
		seen := known[en.Key] || en.State.MayExist() && en.Key <= abandonedThrough[en.Type]
		known[en.Key] = true
		return seen
	})
}

// takeBatch adds as many found entries to the ledger as fit. It returns how
// many wait for a later batch, and those that stay and are only counted.
func (e *Engine) takeBatch(found []entry) (waiting int, unlisted []entry) {
	if len(e.Ledger.Entries)+len(found) > maxBatch {
		unlisted = e.makeRoom()
	}
	batch, listed := nextBatch(found, e.room()), e.countInside(is(v1alpha1.Kept))
	kept := map[string][]entry{}
	var keptTypes []string
	for _, en := range found {
		switch {
		case en.State.MayExist() && !batch[en.Key]:
			waiting++
		case en.State == v1alpha1.Kept && listed >= maxListed:
			if kept[en.Type] == nil {
				keptTypes = append(keptTypes, en.Type)
			}
			kept[en.Type] = append(kept[en.Type], en)
		default:
			if en.State == v1alpha1.Kept {
				listed++
			}
			e.Ledger.Entries = append(e.Ledger.Entries, en)
		}
	}
	// Every search finds all that is kept again.
	for _, resourceType := range keptTypes {
		if tally := e.tally(v1alpha1.Kept, resourceType); countOf(tally) != len(kept[resourceType]) {
			setCount(tally, len(kept[resourceType]))
			unlisted = append(unlisted, kept[resourceType]...)
		}
	}
	return waiting, unlisted
}

// nextBatch chooses the keys to delete next. A resource brings along all that it
// depends on, even past the room, since it may be the only proof of whose those are.
func nextBatch(found []entry, room int) map[string]bool {
	byKey, needed := map[string]*entry{}, map[string]bool{}
	var keys []string
	for i := range found {
		if en := &found[i]; en.State.MayExist() {
			byKey[en.Key], keys = en, append(keys, en.Key)
			for _, key := range en.DependsOn {
				needed[key] = true
			}
		}
	}
	batch := map[string]bool{}
	var take func(key string)
	take = func(key string) {
		if en := byKey[key]; en != nil && !batch[key] {
			batch[key] = true
			for _, dependency := range en.DependsOn {
				take(dependency)
			}
		}
	}
	slices.SortFunc(keys, strings.Compare)
	for _, key := range keys {
		if len(batch) < room && !needed[key] {
			take(key)
		}
	}
	return batch
}

// makeRoom forgets what earlier batches deleted, and counts what they abandoned past maxListed. It returns the latter.
func (e *Engine) makeRoom() (unlisted []entry) {
	listed := 0
	e.Ledger.Entries = slices.DeleteFunc(e.Ledger.Entries, func(en entry) bool {
		if en.Inside && en.State == v1alpha1.Abandoned && !isTally(&en) {
			if listed++; listed > maxListed {
				unlisted = append(unlisted, en)
				return true
			}
		}
		return en.Inside && en.State == v1alpha1.Gone
	})
	for _, en := range unlisted {
		tally := e.tally(v1alpha1.Abandoned, en.Type)
		setCount(tally, countOf(tally)+1)
		tally.Outputs[throughOutput] = max(tally.Outputs[throughOutput], en.Key)
	}
	return unlisted
}

// tally returns the tally of a state and a type, which it adds if need be.
func (e *Engine) tally(state v1alpha1.EntryState, resourceType string) *entry {
	key := tallyKey(state, resourceType)
	if e.Ledger.Entry(key) == nil {
		e.Ledger.Entries = append(e.Ledger.Entries, entry{
			Key: key, Type: resourceType, Name: "and others", State: state, Inside: true,
			Outputs: map[string]string{}, Problem: &v1alpha1.Problem{Class: v1alpha1.Pending, Since: e.now()},
		})
	}
	return e.Ledger.Entry(key)
}

func countOf(tally *entry) int {
	count, _ := strconv.Atoi(tally.Outputs[countOutput]) // A new tally has none.
	return count
}

func setCount(tally *entry, count int) {
	tally.Outputs[countOutput] = strconv.Itoa(count)
	tally.Problem.Message = fmt.Sprintf("%d more than are listed; the controllers' log names each, and why it stays", count)
}

func (e *Engine) logUnlisted(ctx context.Context, unlisted []entry) {
	log := logr.FromContextOrDiscard(ctx)
	for _, en := range unlisted {
		log.Info("A resource stays", "state", en.State, "type", en.Type, "resource", en.Name, "id", en.ID, "owner", e.Ledger.Owner, "why", en.Problem.Message)
	}
}
