package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"

	"slipway.dev/slipway/api/v1alpha1"
)

// Engine works on the ledger of one object.
type Engine struct {
	Cloud  Cloud
	Clock  clock.PassiveClock
	Ledger *v1alpha1.Ledger
	// WriteAhead stores the ledger. It must fail if the object has changed
	// since it was read, so that a stale view can never lead to a create.
	WriteAhead func(context.Context) error
	// Revision identifies the inputs, such as the spec and the credentials.
	// When it changes, no backoff is waited for.
	Revision string
	// Serial makes one call at a time, so that a simulation can be replayed.
	Serial bool
	// LastObserved, if set, is kept from one reconcile to the next. Losing it costs only observing everything again.
	LastObserved LastObserved

	// account is asked for once in a reconcile, before its first call.
	account struct {
		once sync.Once
		err  error
	}
}

// LastObserved has when each resource was last found to be ready, by key.
type LastObserved map[string]time.Time

// Result is the outcome of a reconcile. What went wrong is in the ledger's entries.
type Result struct {
	Done bool
	// RetryAfter is when another reconcile is worth making.
	RetryAfter time.Duration
}

// entry is a ledger entry. During a wave, each is touched by one goroutine only.
type entry = v1alpha1.LedgerEntry

// begin ends every backoff if the inputs have changed, and forgets the troubles
// of the build when the teardown starts.
func (e *Engine) begin(direction string) {
	revision := direction + "/" + e.Revision
	if e.Ledger.Revision == revision {
		return
	}
	turned := !strings.HasPrefix(e.Ledger.Revision, direction)
	e.Ledger.Revision = revision
	clear(e.LastObserved)
	for i := range e.Ledger.Entries {
		if en := &e.Ledger.Entries[i]; turned && en.State.MayExist() {
			en.Problem = nil
		} else if en.Problem != nil {
			en.Problem.NextTry = nil
		}
	}
}

// nextWave returns the entries that have not been visited and are now ready to be.
func (e *Engine) nextWave(visited map[string]bool, ready func(*entry) bool) (wave []*entry) {
	for i := range e.Ledger.Entries {
		if en := &e.Ledger.Entries[i]; !visited[en.Key] && ready(en) {
			visited[en.Key] = true
			wave = append(wave, en)
		}
	}
	return wave
}

func (e *Engine) inParallel(wave []*entry, visit func(*entry)) {
	var group sync.WaitGroup
	for _, en := range wave {
		if e.Serial || len(wave) == 1 {
			visit(en)
		} else {
			group.Go(func() { visit(en) })
		}
	}
	group.Wait()
}

func (e *Engine) result(done bool) Result {
	if done {
		return Result{Done: true}
	}
	return Result{RetryAfter: e.retryAfter()}
}

func (e *Engine) ref(en *entry) Ref {
	return Ref{
		Owner: e.Ledger.Owner, Cluster: e.Ledger.Cluster, Key: en.Key,
		ID: en.ID, Name: en.Name, Location: en.Location, Outputs: en.Outputs,
		Inside: en.Inside, Deleted: en.State == v1alpha1.Deleting,
		Adopted: en.Adopted, CreationTime: cmp.Or(en.CreationTime, &metav1.Time{}).Time,
	}
}

func (e *Engine) observe(ctx context.Context, resourceType string, ref Ref) ([]Found, error) {
	driver, known := e.Cloud.Drivers[resourceType]
	if !known {
		return nil, Errorf(v1alpha1.Invalid, "this Slipway does not know the resource type %q", resourceType).
			WithFix("run the Slipway release that made it, or a later one.")
	}
	ctx, cancel := context.WithTimeout(ctx, e.Cloud.CallTimeout)
	defer cancel()
	if err := e.CheckAccount(ctx); err != nil {
		return nil, err
	}
	return driver.Observe(ctx, ref)
}

// Exists looks for the resource of the entry with a key, and records nothing.
func (e *Engine) Exists(ctx context.Context, key string) (bool, error) {
	en := e.Ledger.Entry(key)
	matches, err := e.observe(ctx, en.Type, e.ref(en))
	return slices.ContainsFunc(matches, func(found Found) bool { return found.Status == Ready || found.Status == Starting }), err
}

func (e *Engine) delete(ctx context.Context, en *entry, found Found) error {
	if found.Status == Deleting {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, e.Cloud.CallTimeout)
	defer cancel()
	return e.Cloud.Drivers[en.Type].Delete(ctx, e.ref(en), found.ID)
}

// settledBy reports whether an observation that began at a time can prove absence: no
// create call can be sent any more, and all that were sent have had their effect.
func (e *Engine) settledBy(en *entry, observed time.Time) bool {
	return en.Deadline == nil || !observed.Before(en.Deadline.Add(e.Cloud.Settle))
}

// microTime rounds up to what the API stores, so that a stored deadline is never early.
func microTime(t time.Time) *metav1.MicroTime {
	return &metav1.MicroTime{Time: t.Add(time.Microsecond - 1).Truncate(time.Microsecond)}
}
