package simulation

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/test/simulation/memapi"
)

// audit keeps its own record of what happened, and runs the checks of
// guarantees.go at the steps that could break them.
type audit struct {
	*World
	*evidence
}

// evidence is the audit's record, which all planes share.
type evidence struct {
	ownership
	fleet
	histories map[tags]*history
	// bystanders are the resources that Slipway did not make, and userSecrets the Secrets.
	bystanders  []sim.Resource
	userSecrets map[types.UID]bool
	restored    map[types.UID]bool
	// disturbed has the version that each object's last disturbed pass left.
	disturbed map[types.UID]string
	// given has the keys of each machine's host, by its ID.
	given map[string]func() hostKeys
	// sabotaged is when a resource was last removed by hand.
	sabotaged time.Time
}

// tags identify a resource in the cloud.
type tags struct{ owner, key string }

func tagsOf(resource sim.Resource) tags {
	return tags{resource.Tags[sim.OwnerTag], resource.Tags[sim.KeyTag]}
}

// history is what is known of the tries to make one resource.
type history struct {
	// doubts counts the stored intents, less those whose refusal a pass lived to record.
	doubts int
	// refusedIn is the pass that has a refusal to record.
	refusedIn *pass
	abandoned bool
}

func newEvidence() *evidence {
	return &evidence{ownership: newOwnership(), fleet: newFleet(), given: map[string]func() hostKeys{}, histories: map[tags]*history{}, userSecrets: map[types.UID]bool{}, restored: map[types.UID]bool{}, disturbed: map[types.UID]string{}}
}

func (a *audit) history(of tags) *history {
	if a.histories[of] == nil {
		a.histories[of] = &history{}
	}
	return a.histories[of]
}

// ledgerOf returns nil for a kind that has no ledger.
func ledgerOf(obj v1alpha1.Object) *v1alpha1.Ledger {
	if owner, ok := obj.(interface{ GetLedger() *v1alpha1.Ledger }); ok {
		return owner.GetLedger()
	}
	return nil
}

// live returns the object of a pass as the API has it now, or nil if that one is gone.
func (a *audit) live(of *pass) v1alpha1.Object {
	if obj, ok := a.API.Objects.Find(of.key).(v1alpha1.Object); ok && of.seen != nil && obj.GetUID() == of.seen.GetUID() {
		return obj
	}
	return nil
}

func (a *audit) changed(change memapi.Change) {
	switch obj := change.Object().(type) {
	case *corev1.Secret:
		if change.Before == nil && obj.Labels[v1alpha1.MadeForLabel] == "" && a.moving == nil {
			a.userSecrets[obj.UID] = true
		}
		a.checkUserSecretIsKept(change)
		if change.After == nil {
			a.checkKeysOutliveMachines(obj)
		}
	case v1alpha1.Object:
		before, _ := change.Before.(v1alpha1.Object)
		a.noteOwnership(change)
		a.checkNoSurprise(change)
		a.noteFleet(change)
		switch {
		case before == nil:
			a.checkMachineIsWanted(obj)
		case a.dropped[obj.GetUID()]:
		case change.After == nil:
			a.checkNothingIsLeftOf(obj)
			a.checkChildrenWentFirst(obj)
			a.checkReceipt(obj)
		default:
			a.noteLedger(before, obj)
			a.checkFinalizerGuardsResources(before, obj)
			a.checkWaitKeepsItsStart(before, obj)
		}
		if before != nil {
			a.checkWriteStaysInFamily(obj)
		}
	}
}

func (a *audit) noteLedger(before, after v1alpha1.Object) {
	ledger := ledgerOf(after)
	if ledger == nil {
		return
	}
	for _, entry := range ledger.Entries {
		last := ledgerOf(before).Entry(entry.Key)
		switch known := a.history(tags{ledger.Owner, entry.Key}); {
		case entry.State == v1alpha1.Abandoned:
			known.abandoned = true
			if owner, key, ofAnother := strings.Cut(entry.Key, "/"); ofAnother { // That of a machine which had no object.
				a.history(tags{owner, key}).abandoned = true
			}
		case entry.State != v1alpha1.Intended || isSearch(entry):
		// A deadline that moves to the past marks the end of a call, not a new one.
		case last == nil || last.State != v1alpha1.Intended || entry.Deadline.After(time.Now()) && !last.Deadline.Equal(entry.Deadline):
			known.doubts++
		}
	}
}

// noteRestore records that no ledger can prove any more that a resource was never made.
func (a *audit) noteRestore() {
	for _, obj := range memapi.All[v1alpha1.Object](a.API.Objects) {
		if a.restored[obj.GetUID()] = true; memapi.KindOf(obj) == "Cluster" {
			a.lineages[obj.GetUID()].doubted = true
		}
	}
}

// calling checks a call as it leaves the controllers.
func (a *audit) calling(call sim.Call) {
	a.checkCallIsNeeded(call)
	if call.Operation == sim.Create {
		a.checkIntentIsStored(call)
	}
	a.checkOnlyHolderActs(call)
}

// send checks a call as it takes effect.
func (a *audit) send(call sim.Call, send func() error) error {
	switch call.Operation {
	case sim.Create:
		err := send()
		if err != nil && engine.IsRefusal(err) {
			a.history(tags{call.Ref.Owner, call.Ref.Key}).refusedIn = a.moving.pass
		} else {
			a.noteMaker(call)
			a.checkNoTwins(call)
			a.checkHostsTrustEachOther(call)
		}
		return err
	case sim.Delete:
		resources := a.Resources()
		a.checkDeleteIsOfItsOwn(call, resources)
		a.checkDependentsWentFirst(call, resources)
		a.checkHostHoldsNoVote(call)
		a.noteDestroyed(call, resources)
	case "remove-member":
		return a.checkQuorumSurvives(call, send)
	}
	return send()
}

func (a *audit) passEnded(ended *pass, requeued bool) {
	obj := a.live(ended)
	if obj == nil {
		return
	}
	a.checkNotForgotten(obj, requeued)
	if ended.disturbed {
		a.disturbed[obj.GetUID()] = obj.GetResourceVersion()
		return
	}
	if ledger := ledgerOf(obj); ledger != nil {
		for _, entry := range ledger.Entries {
			if known := a.history(tags{ledger.Owner, entry.Key}); known.refusedIn == ended {
				known.doubts, known.refusedIn = known.doubts-1, nil
			}
		}
	}
	// A hand-over replaces the status and leaves the generation, so a cache that has yet to show it looks current.
	beforeHandOver := ended.seenCluster != nil && !ended.seenCluster.HeldBy(a.id)
	if ended.seen.GetGeneration() == obj.GetGeneration() && !a.standsBy(obj) && !beforeHandOver {
		a.checkWaitIsExplained(obj)
		// A pass that is disturbed may store its ledger alone. The wait catches up with the next write.
		if a.disturbed[obj.GetUID()] != obj.GetResourceVersion() {
			a.checkAllThatCanGoWasTried(obj)
		}
	}
}
