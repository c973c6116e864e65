package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
)

// made puts something in the cloud that the cluster made, and returns its entry.
func (r *rig) made(key string, dependsOn ...string) entry {
	r.existing[key] = []Found{{ID: key}}
	return entry{Key: key, Type: "thing", ID: key, State: v1alpha1.Created, DependsOn: dependsOn}
}

// finds arms a search that returns those of some entries whose proof still exists.
func (r *rig) finds(entries []entry, proofOf func(entry) string, err error) {
	ArmSearch(r.Ledger)
	r.Cloud.Search = func(context.Context, Ref, *v1alpha1.Ledger) ([]entry, error) {
		return slices.DeleteFunc(slices.Clone(entries), func(en entry) bool { return len(r.existing[proofOf(en)]) == 0 }), err
	}
}

func ownKey(en entry) string { return en.Key }

// finish tears all down, and returns the keys that are left in the cloud.
func (r *rig) finish(options TeardownOptions) (left []string) {
	r.Helper()
	for passes := 0; !r.teardown(options).Done; passes++ {
		if r.wait(time.Minute); passes > 50 {
			r.Fatalf("it does not end: %v", r.Ledger.Entry("search").Problem)
		}
	}
	for key, found := range r.existing {
		if len(found) > 0 {
			left = append(left, key)
		}
	}
	return left
}

func (r *rig) volumes(count int) (entries []entry) {
	for i := range count {
		entries = append(entries, r.made(fmt.Sprintf("volume-%04d", i)))
	}
	return entries
}

func TestABatchHasWhatItsResourcesAreTheOnlyProofOf(t *testing.T) {
	r := searchingRig(t)
	var entries []entry
	proofs := map[string]string{}
	for i := range 2 * maxBatch {
		group, balancer := fmt.Sprint("group-", i), fmt.Sprint("balancer-", i)
		entries = append(entries, r.made(group, "net"), r.made(balancer, group))
		proofs[group], proofs[balancer] = balancer, balancer
	}
	r.finds(entries, func(en entry) string { return proofs[en.Key] }, nil)
	r.teardown(TeardownOptions{})
	equal(t, "the entries after one batch", len(r.Ledger.Entries), 2+maxBatch)
	equal(t, "the network while more wait", r.Ledger.Entry("net").State, v1alpha1.Created)
	equal(t, "what is left", r.finish(TeardownOptions{}), nil)
}

func TestABatchThatIsBlockedIsNotSearchedPast(t *testing.T) {
	r := searchingRig(t)
	volumes := r.volumes(2 * maxBatch)
	for _, volume := range volumes[:maxBatch] {
		r.errs["delete "+volume.Key] = errDenied
	}
	r.finds(volumes, ownKey, nil)
	r.teardown(TeardownOptions{})
	search := r.Cloud.Search
	r.Cloud.Search = nil
	r.wait(time.Minute)
	equal(t, "done", r.teardown(TeardownOptions{}).Done, false)
	equal(t, "the search's problem", r.problem("search"), v1alpha1.Pending)
	clear(r.errs)
	r.Cloud.Search = search
	equal(t, "what is left", r.finish(TeardownOptions{}), nil)
}

func TestASearchThatFailsInPartIsAbandonedOnlyAfterItsLastBatch(t *testing.T) {
	r := searchingRig(t)
	r.finds(r.volumes(4*maxBatch), ownKey, errDenied)
	equal(t, "what is left", r.finish(TeardownOptions{Abandon: true}), nil)
	r.wantIn(v1alpha1.Abandoned, "search")
}

func TestABatchThatCannotBeStoredIsNotDeleted(t *testing.T) {
	r := searchingRig(t)
	r.finds(r.volumes(2*maxBatch), ownKey, nil)
	r.errs["write search"] = errors.New("the API is down")
	r.teardown(TeardownOptions{})
	r.wantCalls("write search")
	clear(r.errs)
	equal(t, "what is left", r.finish(TeardownOptions{}), nil)
}

func TestALedgerWithMoreThanABatchIsWorkedOff(t *testing.T) {
	r := searchingRig(t)
	volumes := r.volumes(5 * maxBatch)
	for _, volume := range volumes[:3*maxBatch] {
		volume.Inside = true
		r.Ledger.Entries = append(r.Ledger.Entries, volume)
	}
	r.finds(volumes, ownKey, nil)
	equal(t, "what is left", r.finish(TeardownOptions{}), nil)
}
