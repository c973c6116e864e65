package simulation

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/test/simulation/memapi"
)

func (w *World) tracef(format string, args ...any) {
	if w.conditions.Trace == nil {
		return
	}
	var actor string
	if w.moving != nil {
		actor = "[" + w.moving.pass.key.String() + "] "
	}
	actor = w.API.Name + actor
	_, _ = fmt.Fprintf(w.conditions.Trace, "%8.3f %s%s\n", time.Since(w.began).Seconds(), actor, fmt.Sprintf(format, args...)) // A trace decides nothing.
}

// traceRefusal is for a random step that turns out not to be possible.
func (w *World) traceRefusal(err error) {
	if err != nil {
		w.tracef("nothing happens: %v", err)
	}
}

func (w *World) traceCall(call sim.Call, err error) {
	if w.conditions.Trace == nil {
		return
	}
	outcome := "ok"
	if err != nil {
		outcome = err.Error()
	}
	w.tracef("calls %s:%s %s: %s", call.Type, call.Operation, cmp.Or(call.ID, call.Ref.Name), outcome)
}

func (w *World) traceChange(change memapi.Change) {
	if w.conditions.Trace == nil {
		return
	}
	switch key := memapi.KeyOf(change.Object()); {
	case change.Before == nil:
		w.tracef("%s is created", key)
	case change.After == nil:
		w.tracef("%s is gone", key)
	case change.Before.GetDeletionTimestamp() == nil && change.After.GetDeletionTimestamp() != nil:
		w.tracef("%s is deleted", key)
	default:
		if obj, ours := change.After.(v1alpha1.Object); ours {
			w.tracef("%s", summary(obj))
		}
	}
}

// summary says in one line where an object stands.
func summary(obj v1alpha1.Object) string {
	parts := []string{fmt.Sprintf("%s, generation %d", memapi.KeyOf(obj), obj.GetGeneration())}
	if obj.GetDeletionTimestamp() != nil {
		parts = append(parts, "deleting")
	}
	if ledger := ledgerOf(obj); ledger != nil {
		for _, entry := range ledger.Entries {
			parts = append(parts, entry.Key+"="+string(entry.State))
		}
	}
	if wait := obj.GetProgress().Waiting; wait != nil {
		parts = append(parts, wait.Reason+": "+wait.Message)
	}
	return strings.Join(parts, ", ")
}

// Summary says where all objects stand.
func (w *World) Summary() string {
	var text strings.Builder
	for _, plane := range w.planes {
		for _, obj := range memapi.All[v1alpha1.Object](plane.API.Objects) {
			text.WriteString("\n  " + plane.API.Name + summary(obj))
		}
	}
	return text.String()
}
