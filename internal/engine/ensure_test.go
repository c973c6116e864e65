package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
)

var (
	errDenied  = Errorf(v1alpha1.Denied, "denied")
	errInUse   = Errorf(v1alpha1.InUse, "in use")
	errDropped = errors.New("the connection dropped")
)

func TestEachWaveIsObservedThenIntendedInOneWriteThenCreated(t *testing.T) {
	r := newRig(t)
	equal(t, "the result", r.ensure(r.diamond()...), Result{Done: true})
	r.wantCalls(
		"observe net", "write net", "create net",
		"observe subnet", "observe gateway", "write subnet+gateway", "create subnet", "create gateway",
		"observe balancer", "write balancer", "create balancer")

	before := r.Ledger.DeepCopy()
	r.wait(time.Minute)
	r.ensure(r.diamond()...)
	r.wantCalls("observe net", "observe subnet", "observe gateway", "observe balancer")
	equal(t, "the ledger after a second pass", r.Ledger, before)
}

func TestAWaveIsCreatedInParallel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.Serial = false
		resources := r.diamond()
		var bothStarted sync.WaitGroup
		for _, sibling := range []*Resource{&resources[1], &resources[2]} {
			create := sibling.Create
			bothStarted.Add(1)
			sibling.Create = func(ctx context.Context, ref Ref, ledger *v1alpha1.Ledger) (Found, error) {
				bothStarted.Done()
				bothStarted.Wait() // One at a time, this is a deadlock, which fails the test.
				return create(ctx, ref, ledger)
			}
		}
		equal(t, "the result", r.ensure(resources...), Result{Done: true})
	})
}

func TestWhatTheLedgerSaysAfterAFailure(t *testing.T) {
	for _, test := range []struct {
		call  string
		err   error
		state v1alpha1.EntryState
		class v1alpha1.ProblemClass
	}{
		{"observe subnet", errDenied, v1alpha1.Planned, v1alpha1.Denied},
		{"observe subnet", errDropped, v1alpha1.Planned, v1alpha1.Unknown},
		{"create subnet", errDenied, v1alpha1.Refused, v1alpha1.Denied},
		{"create subnet", fmt.Errorf("wrapped: %w", Errorf(v1alpha1.Quota, "no quota")), v1alpha1.Refused, v1alpha1.Quota},
		{"create subnet", errDropped, v1alpha1.Intended, v1alpha1.Unknown},
		{"create subnet", context.DeadlineExceeded, v1alpha1.Intended, v1alpha1.Unknown},
	} {
		t.Run(fmt.Sprint(test.call, ": ", test.err), func(t *testing.T) {
			r := newRig(t)
			r.errs[test.call] = test.err
			equal(t, "the result", r.ensure(r.diamond()...), Result{RetryAfter: firstBackoff})
			equal(t, "the state", r.Ledger.Entry("subnet").State, test.state)
			equal(t, "the problem", r.problem("subnet"), test.class)
			r.wantIn(v1alpha1.Created, "net", "gateway")
			equal(t, "what depends on it", r.Ledger.Entry("balancer").State, v1alpha1.Planned)
		})
	}
}

func TestNothingIsCreatedUnlessItsIntentIsStored(t *testing.T) {
	r := newRig(t)
	r.errs["write net"] = errDropped
	if _, err := r.Ensure(t.Context(), r.diamond()); !errors.Is(err, errDropped) {
		t.Errorf("got the error %v, want that of the write", err)
	}
	r.wantCalls("observe net", "write net")
	r.wantIn(v1alpha1.Intended)
}

func TestNoCallIsSentAfterItsDeadline(t *testing.T) {
	r := newRig(t)
	r.WriteAhead = func(context.Context) error {
		r.wait(callTimeout)
		return nil
	}
	r.ensure(r.resource("net"))
	r.wantCalls("observe net")
	r.wantIn(v1alpha1.Intended, "net")
}

func TestACallInDoubtIsNotRepeatedUntilItHasSettled(t *testing.T) {
	for name, landsLate := range map[string]bool{"it lands late": true, "it never lands": false} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.errs["create net"] = errDropped
			r.ensure(r.resource("net"))
			clear(r.errs)
			r.wait(settle - time.Millisecond)
			equal(t, "the result", r.ensure(r.resource("net")), Result{RetryAfter: poll})
			r.wantCalls("observe net")

			want := []string{"observe net", "write net", "create net"}
			if landsLate {
				r.existing["net"], want = []Found{{ID: "net-1"}}, want[:1]
			}
			r.wait(time.Millisecond)
			equal(t, "the result", r.ensure(r.resource("net")), Result{Done: true})
			r.wantCalls(want...)
			equal(t, "the ID", r.Ledger.ID("net"), "net-1")
		})
	}
}

func TestARefusedReadDoesNotEraseADoubt(t *testing.T) {
	r := newRig(t)
	r.errs["create net"] = errDropped
	r.ensure(r.resource("net"))
	r.errs["observe net"] = errDenied
	r.wait(time.Hour)
	r.ensure(r.resource("net"))
	r.wantIn(v1alpha1.Intended, "net")
}

func TestTwinsOfTheKnownResourceAreDeleted(t *testing.T) {
	r := newRig(t)
	r.ensure(r.resource("net"))
	r.existing["net"] = []Found{{ID: "older"}, {ID: "net-1"}, {ID: "leaving", Status: Deleting}}
	r.ensure(r.resource("net"))
	r.wantCalls("observe net", "delete older")
	equal(t, "the ID", r.Ledger.ID("net"), "net-1")
}

func TestWhatBecomesOfAResourceThatChangesBehindTheLedger(t *testing.T) {
	for name, test := range map[string]struct {
		irreplaceable bool
		found         []Found
		problem       v1alpha1.ProblemClass
		remade        bool
	}{
		"it vanishes":                       {remade: true},
		"it vanishes, and is irreplaceable": {irreplaceable: true, problem: v1alpha1.Lost},
		"it is going":                       {found: []Found{{ID: "net-1", Status: Deleting}}, problem: v1alpha1.Pending},
		"it is going, and is irreplaceable": {irreplaceable: true, found: []Found{{ID: "net-1", Status: Deleting}}, problem: v1alpha1.Lost},
		"it breaks":                         {found: []Found{{ID: "net-1", Status: Broken}}, problem: v1alpha1.Lost},
		"it restarts, and is irreplaceable": {irreplaceable: true, found: []Found{{ID: "net-1", Status: Starting}}, problem: v1alpha1.Pending},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			net := r.resource("net")
			net.Irreplaceable = test.irreplaceable
			r.ensure(net)
			r.existing["net"] = test.found
			r.wait(settle)
			equal(t, "done", r.ensure(net).Done, test.remade)
			equal(t, "made again", len(r.calls) > 1, test.remade)
			equal(t, "the problem", r.problem("net"), test.problem)
		})
	}
}

func TestEntriesWithNoIDFindWhatExistsAndMakeOnlyWhatTheyMay(t *testing.T) {
	r := newRig(t)
	r.existing["net"] = []Found{{ID: "from-before"}}
	resources := r.diamond()
	for _, resource := range resources {
		r.Ledger.Entries = append(r.Ledger.Entries, entry{Key: resource.Key, Type: resource.Type, State: v1alpha1.Intended, Deadline: microTime(r.Clock.Now())})
	}
	resources[3].Irreplaceable, r.Ledger.Entries[3].State = true, v1alpha1.Created
	r.ensure(resources...)
	r.wantCalls("observe net", "observe subnet", "observe gateway")
	r.wait(settle)
	r.ensure(resources...)
	r.wantIn(v1alpha1.Created, "net", "subnet", "gateway", "balancer")
	equal(t, "balancers", len(r.existing["balancer"]), 0)
	equal(t, "the network", r.Ledger.ID("net"), "from-before")
	equal(t, "the balancer", r.problem("balancer"), v1alpha1.Lost)
}

func TestUpdateRunsOnEveryPassAndItsFailureKeepsTheID(t *testing.T) {
	r := newRig(t)
	r.existing["net"] = []Found{{ID: "net-1"}}
	net := r.resource("net")
	net.Update = func(_ context.Context, found Found, _ *v1alpha1.Ledger) (Found, error) {
		return found, r.call("update", found.ID, func() {})
	}
	r.errs["update net-1"] = errDenied
	equal(t, "done", r.ensure(net).Done, false)
	equal(t, "the ID", r.Ledger.ID("net"), "net-1")
	clear(r.errs)
	r.wait(firstBackoff)
	equal(t, "done", r.ensure(net).Done, true)
	r.wantCalls("observe net", "update net-1")
}

func TestBackoffDoublesUpToALimitAndEndsWhenTheInputsChange(t *testing.T) {
	r := newRig(t)
	r.errs["create net"] = errDenied
	start := r.now
	var backoffs []float64
	for range 9 {
		backoff := r.ensure(r.resource("net")).RetryAfter
		backoffs = append(backoffs, backoff.Seconds())
		r.wait(backoff / 2)
		r.ensure(r.resource("net"))
		r.wantCalls()
		r.wait(backoff / 2)
	}
	equal(t, "backoffs", backoffs, []float64{0.25, 0.5, 1, 2, 4, 8, 16, 20, 20})
	equal(t, "since", r.Ledger.Entry("net").Problem.Since.Time, start)

	r.ensure(r.resource("net"))
	clear(r.errs)
	r.Revision = "new credentials"
	equal(t, "done", r.ensure(r.resource("net")).Done, true)
}

func TestAnErrorIsForgottenOnceItsResourceWaitsForAnother(t *testing.T) {
	r := newRig(t)
	r.errs["create subnet"] = errDenied
	r.ensure(r.diamond()...)
	r.errs["observe net"] = errDropped
	r.ensure(r.diamond()...)
	equal(t, "the subnet's problem", r.problem("subnet"), "")
}

func TestMalformedGraphIsRejectedBeforeAnyCall(t *testing.T) {
	r := newRig(t)
	for name, resources := range map[string][]Resource{
		"a dependency that comes later": {r.resource("subnet", "net"), r.resource("net")},
		"a dependency on itself":        {r.resource("net", "net")},
		"a key that is used twice":      {r.resource("net"), r.resource("net")},
	} {
		if _, err := r.Ensure(t.Context(), resources); err == nil {
			t.Errorf("%s is accepted", name)
		}
	}
	r.wantCalls()
}
