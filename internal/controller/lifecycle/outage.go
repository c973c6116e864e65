package lifecycle

import (
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"slipway.dev/slipway/api/v1alpha1"
)

// When a region or a large cluster stops answering, each of its objects has that to report, again at
// each try. So that this does not crowd out the work on other clusters, all such reports share one budget.
const (
	outageReportsPerSecond = 2
	outageReportBurst      = 32
)

type outageBudget struct {
	once    sync.Once
	limiter *rate.Limiter
}

// take reports whether one more report may be written. A repeat leaves half of the burst to what is news.
func (b *outageBudget) take(now time.Time, repeat bool) bool {
	b.once.Do(func() { b.limiter = rate.NewLimiter(outageReportsPerSecond, outageReportBurst) })
	return (!repeat || b.limiter.TokensAt(now) > outageReportBurst/2) && b.limiter.AllowN(now, 1)
}

// crowdedOut reports whether a reconcile that only ran into an outage must leave its report to a later one.
// A delete's never must, nor one with anything else for the ledger.
func (s *Scope[T]) crowdedOut(wait *Wait, numerous bool) bool {
	if !wait.Outage || s.Object.GetDeletionTimestamp() != nil || len(s.versions) > 0 || sameStatus(s.stored, s.Object) {
		return false
	}
	last := s.stored.GetProgress().Waiting
	repeat := last != nil && last.Reason == wait.Reason
	// A cluster's first report is the one that users see, and that of a machine that is not ready stops its health check's clock.
	if !repeat && (!numerous || !v1alpha1.IsReady(s.stored)) {
		return false
	}
	return Same(withoutTimeouts(LedgerOf(s.stored)), withoutTimeouts(LedgerOf(s.Object))) && !s.outages.take(s.Clock.Now(), repeat)
}

func withoutTimeouts(ledger *v1alpha1.Ledger) *v1alpha1.Ledger {
	if ledger == nil {
		return nil
	}
	ledger = ledger.DeepCopy()
	for i := range ledger.Entries {
		if entry := &ledger.Entries[i]; unanswered(*entry) {
			entry.Problem = nil
		}
	}
	return ledger
}

func unanswered(entry v1alpha1.LedgerEntry) bool {
	return entry.Problem != nil && entry.Problem.Class == v1alpha1.Unknown
}

// onlyUnanswered reports whether a ledger has problems, and all of them are calls that got no answer.
func onlyUnanswered(ledger *v1alpha1.Ledger) bool {
	other := func(entry v1alpha1.LedgerEntry) bool { return entry.Problem != nil && !unanswered(entry) }
	return slices.ContainsFunc(ledger.Entries, unanswered) && !slices.ContainsFunc(ledger.Entries, other)
}
