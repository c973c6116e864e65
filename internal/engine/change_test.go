package engine

import (
	"context"
	"strings"
	"testing"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
)

func removable(resource Resource) Resource {
	resource.Removable = true
	return resource
}

func TestWhatIsNoLongerDeclaredGoesOnceItsSuccessorIsReady(t *testing.T) {
	r := newRig(t)
	net := r.resource("net")
	r.ensure(net, removable(r.resource("old", "net")), r.resource("unknown", "net"))
	r.errs["create new"] = errDenied
	r.ensure(net, removable(r.resource("new", "net")))
	r.wantIn(v1alpha1.Created, "net", "old", "unknown")

	clear(r.errs)
	r.wait(time.Minute)
	equal(t, "done", r.ensure(net, removable(r.resource("new", "net"))).Done, true)
	r.wantIn(v1alpha1.Created, "net", "unknown", "new")
	equal(t, "what is left of the old one", len(r.existing["old"]), 0)
}

func TestWhatWasBorrowedNeverBecomesSlipways(t *testing.T) {
	r := newRig(t)
	borrowed := r.resource("net")
	borrowed.Borrow, r.existing["net"] = "theirs", []Found{{ID: "theirs"}}
	r.ensure(borrowed)
	r.errs["observe net"] = errDenied
	r.ensure(r.resource("net"))
	equal(t, "the ID that it is looked for by", r.Ledger.ID("net"), "")
}

func TestWhatWasJustReadyIsNotLookedAtAgain(t *testing.T) {
	r := newRig(t)
	r.Cloud.Recheck, r.LastObserved = time.Minute, LastObserved{}
	r.ensure(r.diamond()...)
	r.ensure(r.diamond()...)
	r.wantCalls()

	resources := r.diamond()
	resources[1].AlwaysObserve = true
	r.ensure(resources...)
	r.wantCalls("observe subnet", "observe balancer")

	r.Revision = "changed"
	r.ensure(r.diamond()...)
	equal(t, "looks after a change", len(r.calls), 4)
	r.wait(time.Minute)
	r.ensure(r.diamond()...)
	equal(t, "looks after a minute", len(r.calls), 4)
}

// as makes the next pass with credentials for an account.
func (r *rig) as(account string) {
	r.Engine = &Engine{Cloud: r.Cloud, Ledger: r.Ledger, Clock: r, Serial: true, WriteAhead: r.WriteAhead, Revision: account}
	r.Cloud.Account = func(context.Context) (string, error) { return account, nil }
}

func TestNoLookIsTrustedInAnotherAccount(t *testing.T) {
	r := newRig(t)
	r.as("mistaken")
	r.errs["create net"] = errDenied
	r.ensure(r.resource("net"))
	clear(r.errs)
	r.as("right")
	equal(t, "done, since nothing was made in the first", r.ensure(r.resource("net")).Done, true)

	r.as("mistaken")
	equal(t, "done", r.teardown(TeardownOptions{}).Done, false)
	r.wantCalls()
	equal(t, "the problem", r.problem("net"), v1alpha1.CredentialsInvalid)
}

func searchingRig(t *testing.T) *rig {
	r := newRig(t)
	r.Cloud.Search = func(context.Context, Ref, *v1alpha1.Ledger) (found []entry, _ error) {
		return found, r.call("search", "all", func() {})
	}
	r.ensure(r.resource("net"), Resource{Key: "search", Type: SearchType, DependsOn: []string{"net"}})
	return r
}

func TestAClusterThatNeverRanIsNotSearched(t *testing.T) {
	r := searchingRig(t)
	r.teardown(TeardownOptions{})
	r.wantCalls("observe net", "delete net-1", "observe net")
}

func TestWhatASearchFindsIsStoredBeforeItIsDeleted(t *testing.T) {
	r := searchingRig(t)
	ArmSearch(r.Ledger)
	r.errs["delete net-1"] = Errorf(v1alpha1.InUse, "a balancer came late")
	r.teardown(TeardownOptions{})
	r.wantCalls("search all", "observe net", "delete net-1")

	clear(r.errs)
	r.existing["late"] = []Found{{ID: "late-1"}}
	r.Cloud.Search = func(context.Context, Ref, *v1alpha1.Ledger) ([]entry, error) {
		return []entry{{Key: "late", Type: "thing", ID: "late-1", State: v1alpha1.Created, DependsOn: []string{"net"}}}, nil
	}
	r.wait(time.Minute)
	equal(t, "done", r.teardown(TeardownOptions{}).Done, true)
	r.wantCalls("write search", "observe late", "delete late-1", "observe late", "observe net", "delete net-1", "observe net")
}

// gated is a driver whose delete of one resource lasts until another is gone.
type gated struct {
	*rig
	slow, awaited string
	gone          chan struct{}
}

func (g gated) Delete(ctx context.Context, ref Ref, id string) error {
	switch ref.Key {
	case g.slow:
		select {
		case <-g.gone:
		case <-ctx.Done():
			return ctx.Err()
		}
	case g.awaited:
		close(g.gone)
	}
	return g.rig.Delete(ctx, ref, id)
}

func TestASlowDeleteDoesNotHoldUpAnotherChain(t *testing.T) {
	r := newRig(t)
	r.ensure(r.resource("slow"), r.resource("net"), r.resource("subnet", "net"))
	r.Serial, r.Cloud.Drivers["thing"] = false, gated{r, "slow", "net", make(chan struct{})}
	equal(t, "done", r.teardown(TeardownOptions{}).Done, true)
}

// stuck is a driver whose deletes are accepted, and have no effect.
type stuck struct{ *rig }

func (stuck) Delete(context.Context, Ref, string) error { return nil }

func TestADeleteThatNeverEndsSaysWhyAndCanBeAbandoned(t *testing.T) {
	r := newRig(t)
	r.ensure(r.resource("net"))
	r.Cloud.Drivers["thing"], r.existing["net"][0] = stuck{r}, Found{ID: "net-1", Status: Broken, Detail: "it is in ERROR"}
	for range 10 {
		r.teardown(TeardownOptions{Abandon: true})
		r.wait(time.Minute)
	}
	r.wantIn(v1alpha1.Deleting, "net")
	equal(t, "that the detail is shown", strings.HasSuffix(r.Ledger.Entry("net").Problem.Message, "it is in ERROR"), true)
	r.wait(PendingPatience)
	r.teardown(TeardownOptions{Abandon: true})
	r.wantIn(v1alpha1.Abandoned, "net")
}
