package engine

import (
	"cmp"
	"errors"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
)

const (
	firstBackoff = 250 * time.Millisecond
	// maxBackoff is how soon a granted permission is noticed. No error is terminal.
	maxBackoff = 20 * time.Second
	// inUsePatience outlasts the interfaces and ports that linger after their owner is deleted.
	inUsePatience = 2 * time.Minute
)

// PendingPatience outlasts the slowest delete of any cloud. One that takes longer is stuck, and may be abandoned.
const PendingPatience = 30 * time.Minute

// due reports whether an entry's backoff is over.
func (e *Engine) due(en *entry) bool {
	return en.Problem == nil || en.Problem.NextTry == nil || !e.Clock.Now().Before(en.Problem.NextTry.Time)
}

// failed records a failed call, and when to make it again.
func (e *Engine) failed(en *entry, err error) {
	limit := maxMessage
	if en.Inside {
		limit = maxInsideMessage
	}
	problem := v1alpha1.Problem{Class: ClassOf(err), Message: shorten(err.Error(), limit), Fix: FixFor(err), Since: e.now(), Tries: 1}
	if classified, ok := errors.AsType[*Error](err); ok {
		problem.Zonal = classified.Zonal
	}
	if last := en.Problem; last != nil && (last.Tries > 0 || last.Class == problem.Class) {
		problem.Since, problem.Tries = last.Since, last.Tries+1
	}
	backoff := min(firstBackoff<<min(problem.Tries-1, 10), maxBackoff)
	problem.NextTry = microTime(e.Clock.Now().Add(backoff))
	en.Problem = &problem
}

// A cloud's error may be a whole page, and a ledger has many more entries for what the cluster made than of its own.
const maxMessage, maxInsideMessage = 2048, 512

func shorten(message string, limit int) string {
	if len(message) <= limit {
		return message
	}
	return strings.ToValidUTF8(message[:limit], "") + "..."
}

// report records what an observation found. Finding the same again changes nothing, so polling costs no writes.
func (e *Engine) report(en *entry, class v1alpha1.ProblemClass, message string) {
	problem := v1alpha1.Problem{Class: class, Message: message, Fix: usualFix[class], Since: e.now()}
	if last := en.Problem; last != nil && last.Class == class {
		problem.Since = last.Since
	}
	en.Problem = &problem
}

// awaitSettling keeps the error of the call in doubt, if there was one, since that is the better explanation.
func (e *Engine) awaitSettling(en *entry) {
	if en.Problem == nil || en.Problem.Class != v1alpha1.Unknown {
		e.report(en, v1alpha1.Pending, "not seen, but a call to create it may still take effect")
	}
}

// forgetUntried drops the errors of the resources that now wait for another,
// which may have been mended long ago. What is lost stays lost.
func (e *Engine) forgetUntried(tried map[string]bool) {
	for i := range e.Ledger.Entries {
		if en := &e.Ledger.Entries[i]; !tried[en.Key] && !en.State.Stays() && en.Problem != nil && en.Problem.Class != v1alpha1.Lost {
			en.Problem = nil
		}
	}
}

func (e *Engine) retryAfter() time.Duration {
	soonest := maxBackoff
	for i := range e.Ledger.Entries {
		switch en := &e.Ledger.Entries[i]; {
		case en.Problem == nil || en.Problem.Class == v1alpha1.Lost:
		case !e.due(en):
			soonest = min(soonest, en.Problem.NextTry.Sub(e.Clock.Now()))
		case en.State.MayExist():
			soonest = min(soonest, e.Cloud.Poll)
		}
	}
	return max(soonest, time.Millisecond)
}

// abandonable reports whether a delete has failed in a way that waiting is not likely to mend.
func (e *Engine) abandonable(en *entry) bool {
	if en.Problem == nil || !en.State.MayExist() {
		return false
	}
	switch en.Problem.Class {
	case v1alpha1.Denied, v1alpha1.CredentialsInvalid, v1alpha1.Invalid:
		return en.Problem.Tries >= 2
	case v1alpha1.InUse:
		return e.heldBy(is(v1alpha1.Abandoned))[en.Key] || e.Clock.Since(en.Problem.Since.Time) >= cmp.Or(e.Cloud.Linger, inUsePatience)
	case v1alpha1.Pending:
		return e.Clock.Since(en.Problem.Since.Time) >= PendingPatience
	default:
		return en.Problem.Tries >= 6
	}
}

func (e *Engine) now() metav1.Time { return metav1.NewTime(e.Clock.Now().Truncate(time.Second)) }
