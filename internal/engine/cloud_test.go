package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"slipway.dev/slipway/api/v1alpha1"
)

const (
	callTimeout = 3 * time.Second
	settle      = time.Second
	poll        = 100 * time.Millisecond
)

// rig is an engine, with a cloud whose resources are known by key, and a clock that only the test moves.
type rig struct {
	*testing.T
	*Engine

	mutex sync.Mutex
	now   time.Time
	// existing is what Observe returns. A delete takes effect at once.
	existing map[string][]Found
	// errs has the error of each call that fails, by the call's text.
	errs  map[string]error
	calls []string
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t, now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), existing: map[string][]Found{}, errs: map[string]error{}}
	r.Engine = &Engine{
		Cloud:  Cloud{Drivers: map[string]Driver{"thing": r}, CallTimeout: callTimeout, Settle: settle, Poll: poll},
		Ledger: &v1alpha1.Ledger{Owner: "owner"}, Clock: r, Serial: true,
		WriteAhead: func(context.Context) error {
			return r.call("write", strings.Join(r.keysIn(v1alpha1.Intended), "+"), func() {})
		},
	}
	return r
}

func (r *rig) Now() time.Time                  { return r.now }
func (r *rig) Since(t time.Time) time.Duration { return r.now.Sub(t) }
func (r *rig) wait(duration time.Duration)     { r.now = r.now.Add(duration) }

func (r *rig) call(operation, subject string, effect func()) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	text := operation + " " + subject
	r.calls = append(r.calls, text)
	if r.errs[text] == nil {
		effect()
	}
	return r.errs[text]
}

func (r *rig) Observe(_ context.Context, ref Ref) (matches []Found, err error) {
	err = r.call("observe", ref.Key, func() { matches = slices.Clone(r.existing[ref.Key]) })
	return matches, err
}

func (r *rig) Delete(_ context.Context, ref Ref, id string) error {
	return r.call("delete", id, func() {
		r.existing[ref.Key] = slices.DeleteFunc(r.existing[ref.Key], func(found Found) bool { return found.ID == id })
	})
}

// resource declares a thing whose ID will be KEY-1.
func (r *rig) resource(key string, dependsOn ...string) Resource {
	return Resource{Key: key, Type: "thing", Name: key, DependsOn: dependsOn,
		Create: func(context.Context, Ref, *v1alpha1.Ledger) (found Found, err error) {
			err = r.call("create", key, func() {
				found.ID = fmt.Sprintf("%s-%d", key, len(r.existing[key])+1)
				r.existing[key] = append(r.existing[key], found)
			})
			return found, err
		},
	}
}

// diamond is a network, a subnet and a gateway in it, and a balancer that needs both.
func (r *rig) diamond() []Resource {
	return []Resource{r.resource("net"), r.resource("subnet", "net"), r.resource("gateway", "net"), r.resource("balancer", "subnet", "gateway")}
}

// ensure makes a reconcile. Afterwards, calls has those of this pass alone.
func (r *rig) ensure(resources ...Resource) Result {
	r.Helper()
	r.calls = nil
	result, err := r.Ensure(r.Context(), resources)
	if err != nil {
		r.Fatal(err)
	}
	return result
}

func (r *rig) teardown(options TeardownOptions) Result {
	r.calls = nil
	return r.Teardown(r.Context(), options)
}

func (r *rig) keysIn(state v1alpha1.EntryState) (keys []string) {
	for _, en := range r.Ledger.Entries {
		if en.State == state {
			keys = append(keys, en.Key)
		}
	}
	return keys
}

func (r *rig) wantCalls(want ...string) {
	r.Helper()
	equal(r.T, "calls", r.calls, want)
}

func (r *rig) wantIn(state v1alpha1.EntryState, keys ...string) {
	r.Helper()
	equal(r.T, string(state), r.keysIn(state), keys)
}

// problem returns the class of an entry's problem, or "".
func (r *rig) problem(key string) v1alpha1.ProblemClass {
	if problem := r.Ledger.Entry(key).Problem; problem != nil {
		return problem.Class
	}
	return ""
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
