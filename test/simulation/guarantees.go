package simulation

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/test/simulation/memapi"
)

// Guarantee is something that must hold.
type Guarantee string

// Slipway's guarantees, and what else a run can fail for.
const (
	Finishes      Guarantee = "G1 finishes"
	LeaksNothing  Guarantee = "G2 leaks nothing"
	OnlyItsOwn    Guarantee = "G3 only its own"
	NeedsNoMore   Guarantee = "G4 needs no more"
	KeepsGoing    Guarantee = "G5 keeps going"
	InOrder       Guarantee = "G6 in order"
	CrashOnly     Guarantee = "G7 crash-only"
	NeverStrands  Guarantee = "G8 never strands"
	Explains      Guarantee = "G9 explains"
	OneOwner      Guarantee = "G10 one owner"
	NoSurprise    Guarantee = "G11 no surprise"
	AccountsForIt Guarantee = "G12 accounts for it"

	// Unfenced is no fault of Slipway's: two planes hold a cluster that has lost what would carry its mark. G10 does not reach that far.
	Unfenced Guarantee = "unfenced"

	Converges  Guarantee = "converges"
	NoPanic    Guarantee = "no panic"
	AsExpected Guarantee = "as expected"
)

// Violation is a check that failed.
type Violation struct {
	Guarantee Guarantee
	At        time.Duration
	Detail    string
}

func (v *Violation) String() string {
	return fmt.Sprintf("%q is broken at %s: %s", v.Guarantee, v.At, v.Detail)
}

// G1 is a matter of time, so AwaitGone checks it.

// G2: when an object is gone, so is everything that was made for it.

func (a *audit) checkNothingIsLeftOf(gone v1alpha1.Object) {
	ledger := ledgerOf(gone)
	if ledger == nil {
		return
	}
	a.checkNothingInsideIsLeftOf(gone)
	id, _, _ := strings.Cut(gone.GetAnnotations()[v1alpha1.IDAnnotation], "/")
	if ledger.Owner != "" {
		id = ledger.Owner
	} else if id == "" || !controllerutil.ContainsFinalizer(gone, v1alpha1.Finalizer) {
		return
	}
	// A delete that a rollback has brought back knows nothing of what another plane has made since, and owns.
	own := a.lineages[gone.GetUID()]
	revived := own != nil && own.doubted && a.runElsewhere(own)
	for _, resource := range a.Resources() {
		if (resource.Tags[sim.OwnerTag] == id || resource.Tags[sim.ClusterTag] == id) && !a.leftByUser(resource) && a.holds(gone) && !revived {
			a.violate(LeaksNothing, "%s is gone, but %s (%s) is not", memapi.KeyOf(gone), resource.ID, resource.Name)
		}
	}
	for _, secret := range memapi.All[*corev1.Secret](a.API.Objects) {
		held := slices.ContainsFunc(secret.Finalizers, func(finalizer string) bool { return strings.HasSuffix(finalizer, id) })
		if (held || secret.Labels[v1alpha1.MadeForLabel] == id) && !a.droppedIDs[id] {
			a.violate(LeaksNothing, "%s is gone, but still has Secret %s", memapi.KeyOf(gone), secret.Name)
		}
	}
}

// G3: nothing that Slipway did not make is ever deleted, and no cluster touches another.

func (a *audit) checkDeleteIsOfItsOwn(call sim.Call, resources []sim.Resource) {
	caller := a.moving.pass
	for _, resource := range resources {
		if resource.ID != call.ID {
			continue
		} else if madeInside(resource) {
			a.checkInsideMayGo(resource)
			continue
		}
		owner := a.live(caller)
		if owner == nil && a.dropped[caller.seen.GetUID()] { // The user has taken it from under its own delete.
			owner = caller.seen
		}
		if owner == nil || !a.mayDelete(owner, resource) {
			a.violate(OnlyItsOwn, "%s deletes %s (%s), which was not made for it", caller.key, resource.ID, resource.Name)
		} else if owner.GetDeletionTimestamp() == nil {
			a.violate(OnlyItsOwn, "%s deletes %s (%s), though nobody has deleted it", caller.key, resource.ID, resource.Name)
		}
	}
}

func (a *audit) checkUserSecretIsKept(change memapi.Change) {
	before, _ := change.Before.(*corev1.Secret)
	if a.moving == nil || before == nil || !a.userSecrets[before.UID] || before.DeletionTimestamp != nil {
		return
	}
	if after, _ := change.After.(*corev1.Secret); after == nil || after.DeletionTimestamp != nil || !reflect.DeepEqual(before.Data, after.Data) {
		a.violate(OnlyItsOwn, "%s deletes or overwrites the user's Secret %s", a.moving.pass.key, before.Name)
	}
}

func (a *audit) checkWriteStaysInFamily(written v1alpha1.Object) {
	if a.moving == nil || memapi.KeyOf(written) == a.moving.pass.key {
		return
	}
	writer := a.moving.pass
	if rollout, ok := writer.seen.(v1alpha1.Rollout); ok {
		a.checkTurnHasCome(rollout, written)
		return
	}
	if a.live(writer) == nil && writer.seen.GetDeletionTimestamp() != nil && !a.dropped[writer.seen.GetUID()] {
		a.violate(OnlyItsOwn, "%s is gone, and yet it changes %s", writer.key, memapi.KeyOf(written))
	}
	if written.GetNamespace() != writer.key.Namespace || v1alpha1.ClusterOf(written) != v1alpha1.ClusterOf(writer.seen) {
		a.violate(OnlyItsOwn, "%s changes %s, which is of another cluster", writer.key, memapi.KeyOf(written))
	}
}

// G4: a delete makes no call for a thing that was provably never made.

func (a *audit) checkCallIsNeeded(call sim.Call) {
	if a.isForInside(call) {
		return
	}
	caller := a.moving.pass
	if call.Type != sim.API && (call.Ref.Owner == "" || call.Ref.Key == "" || call.Operation == sim.Delete && call.ID == "") {
		a.violate(NeedsNoMore, "%s calls %s:%s with an empty ID or filter", caller.key, call.Type, call.Operation)
	}
	live := a.live(caller)
	if live == nil || caller.seen.GetDeletionTimestamp() == nil || call.Type == sim.Mark {
		return
	}
	if call.Type == sim.API {
		// Deletion timestamps are rounded down to the second.
		if cluster := a.clusterWithID(call.Ref.Cluster); cluster != nil && cluster.DeletionTimestamp != nil && caller.started.Sub(cluster.DeletionTimestamp.Time) > time.Second {
			a.violate(NeedsNoMore, "%s calls %s in a cluster that is being deleted", caller.key, call.Operation)
		}
		return
	}
	if !a.restored[live.GetUID()] && !a.doubted(live) && a.history(tags{call.Ref.Owner, call.Ref.Key}).doubts == 0 {
		a.violate(NeedsNoMore, "the delete of %s calls %s:%s for %s, which was never made", caller.key, call.Type, call.Operation, call.Ref.Name)
	}
}

// G5: a failure holds back only what the failed resource depends on, and all failures are reported together.

func (a *audit) checkAllThatCanGoWasTried(obj v1alpha1.Object) {
	wait, ledger := obj.GetProgress().Waiting, ledgerOf(obj)
	if obj.GetDeletionTimestamp() == nil || obj.GetProgress().ObservedGeneration != obj.GetGeneration() ||
		wait == nil || wait.Reason != v1alpha1.ResourcesBlockedReason && wait.Reason != v1alpha1.ResourcesPendingReason {
		return
	}
	if machine, ok := obj.(*v1alpha1.Machine); ok && machine.Status.Deletion.Name == "LeaveBalancer" {
		return // The host has to outlive its etcd member.
	}
	needed := map[string]bool{}
	for _, entry := range slices.Backward(ledger.Entries) {
		if entry.State.MayExist() && !needed[entry.Key] && (entry.Problem == nil || !strings.Contains(wait.Message, entry.Problem.Message)) {
			a.violate(KeepsGoing, "nothing holds back %s %s, but it is neither gone nor named in %q", entry.Type, entry.Name, wait.Message)
		}
		for _, key := range entry.DependsOn {
			needed[key] = needed[key] || needed[entry.Key] || entry.State.MayExist()
		}
	}
}

// G6: dependents go first, and a Cluster and its keys outlive its Machines.

func (a *audit) checkDependentsWentFirst(call sim.Call, resources []sim.Resource) {
	if call.Type == sim.Target || a.abandoning(call) {
		return
	}
	machine, _ := cmp.Or(a.live(a.moving.pass), a.moving.pass.seen).(*v1alpha1.Machine)
	lastToGo := machine != nil && machine.IsControlPlane() && a.holds(machine) && call.Type == sim.Instance && a.leave() == "" && a.votes(call)
	for _, other := range resources {
		switch worker := other.Guest != nil && other.Guest.Role == bootstrap.JoinWorker && other.Tags[sim.ClusterTag] == call.Ref.Cluster; {
		case other.Tags[sim.OwnerTag] == "" || a.leftByUser(other):
		case slices.Contains(other.Uses, call.ID):
			a.violate(InOrder, "%s is deleted before %s (%s), which uses it", call.ID, other.ID, other.Name)
		case lastToGo && worker:
			a.violate(InOrder, "control-plane host %s is deleted before worker %s", machine.Name, other.Name)
		}
	}
}

// leave returns what its ControlPlane has granted the machine whose pass it is. A user may have stripped that since the pass began.
func (a *audit) leave() string {
	granted := a.moving.pass.seen.GetAnnotations()[v1alpha1.LeaveAnnotation]
	if live := a.live(a.moving.pass); live != nil {
		return cmp.Or(live.GetAnnotations()[v1alpha1.LeaveAnnotation], granted)
	}
	return granted
}

// abandoning reports whether the user has let a delete go past what blocks it.
func (a *audit) abandoning(call sim.Call) bool {
	cluster := a.clusterWithID(call.Ref.Cluster)
	return lifecycle.Abandoning(a.moving.pass.seen) || cluster != nil && lifecycle.Abandoning(cluster)
}

func (a *audit) checkChildrenWentFirst(gone v1alpha1.Object) {
	if !controllerutil.ContainsFinalizer(gone, v1alpha1.Finalizer) {
		return
	}
	for _, other := range memapi.All[v1alpha1.Object](a.API.Objects) {
		if metav1.IsControlledBy(other, gone) {
			a.violate(InOrder, "%s is gone before its child %s", memapi.KeyOf(gone), memapi.KeyOf(other))
		}
	}
	if cluster, ok := gone.(*v1alpha1.Cluster); ok {
		a.checkNoMachineNeeds(cluster.Status.Ledger.Owner, memapi.KeyOf(gone))
	}
}

func (a *audit) checkKeysOutliveMachines(gone *corev1.Secret) {
	if gone.Data[corev1.TLSPrivateKeyKey] != nil && (a.moving != nil || !a.dropping) {
		a.checkNoMachineNeeds(gone.Labels[v1alpha1.MadeForLabel], memapi.KeyOf(gone))
	}
}

func (a *audit) checkNoMachineNeeds(clusterID string, gone memapi.Key) {
	for _, machine := range memapi.All[*v1alpha1.Machine](a.API.Objects) {
		if clusterID != "" && machine.Status.Ledger.Cluster == clusterID && slices.ContainsFunc(machine.Status.Ledger.Entries, mayExist) {
			a.violate(InOrder, "%s is gone before Machine %s", gone, machine.Name)
		}
	}
}

func mayExist(entry v1alpha1.LedgerEntry) bool { return entry.State.MayExist() }

// G7: a kill at any moment loses nothing and duplicates nothing.

func (a *audit) checkIntentIsStored(call sim.Call) {
	var entry *v1alpha1.LedgerEntry
	if owner := a.live(a.moving.pass); owner != nil && controllerutil.ContainsFinalizer(owner, v1alpha1.Finalizer) && ledgerOf(owner).Owner == call.Ref.Owner {
		entry = ledgerOf(owner).Entry(call.Ref.Key)
	}
	if a.dropped[a.moving.pass.seen.GetUID()] || a.stripped[a.moving.pass.seen.GetUID()] {
		return
	}
	if entry == nil || entry.State != v1alpha1.Intended || entry.Deadline == nil || !time.Now().Before(entry.Deadline.Time) {
		a.violate(CrashOnly, "%s %s is asked for with no intent stored, so a kill now would lose it", call.Type, call.Ref.Name)
	}
}

func (a *audit) checkNoTwins(call sim.Call) {
	var twins, founders []string
	for _, resource := range a.Resources() {
		if tagsOf(resource) == (tags{call.Ref.Owner, call.Ref.Key}) {
			twins = append(twins, resource.ID)
		}
		if resource.Guest != nil && resource.Guest.Role == bootstrap.Init && resource.Tags[sim.ClusterTag] == call.Ref.Cluster {
			founders = append(founders, resource.Name)
		}
	}
	if len(twins) > 1 {
		a.violate(CrashOnly, "%s %s is made twice: %s", call.Type, call.Ref.Name, twins)
	}
	if cluster := a.clusterWithID(call.Ref.Cluster); call.Type == sim.Instance && slices.Contains(founders, call.Ref.Name) && (len(founders) > 1 || cluster != nil && cluster.Initialized()) {
		a.violate(CrashOnly, "%s runs kubeadm init in a cluster that was already started", call.Ref.Name)
	}
}

func (a *audit) checkMachineIsWanted(made v1alpha1.Object) {
	if _, isMachine := made.(*v1alpha1.Machine); !isMachine || a.moving == nil {
		return
	}
	var limit int32
	parent := a.moving.pass.seen
	switch parent := parent.(type) {
	case *v1alpha1.MachineSet:
		limit = ptr.Deref(parent.Spec.Replicas, 1)
	case *v1alpha1.ControlPlane:
		limit = ptr.Deref(parent.Spec.Replicas, 1) + 1 // A replacement comes before the old one goes.
	}
	for _, machine := range memapi.All[*v1alpha1.Machine](a.API.Objects) {
		if metav1.IsControlledBy(machine, parent) && machine.DeletionTimestamp == nil {
			limit--
		}
	}
	if limit < 0 {
		a.violate(CrashOnly, "%s makes Machine %s, which is one too many", memapi.KeyOf(parent), made.GetName())
	}
}

// G8: no delete is skipped, costs a living cluster its quorum, or leaves resources without a controller.

func (a *audit) checkNotForgotten(obj v1alpha1.Object, requeued bool) {
	if !requeued && (obj.GetDeletionTimestamp() == nil || controllerutil.ContainsFinalizer(obj, v1alpha1.Finalizer)) {
		a.violate(NeverStrands, "%s is not finished with, but no pass over it is due", memapi.KeyOf(obj))
	}
}

func (a *audit) checkFinalizerGuardsResources(before, after v1alpha1.Object) {
	if a.moving != nil && controllerutil.ContainsFinalizer(before, v1alpha1.Finalizer) && !controllerutil.ContainsFinalizer(after, v1alpha1.Finalizer) {
		a.checkNothingIsLeftOf(before)
		a.checkChildrenWentFirst(before)
	}
}

func (a *audit) checkHostHoldsNoVote(call sim.Call) {
	if call.Type != sim.Instance || !a.votes(call) {
		return
	}
	cluster := a.clusterWithID(call.Ref.Cluster)
	// A copy under another name may claim the ID of a Cluster that was deleted, and is gone before its machines.
	orphaned := a.moving.pass.seen != nil && a.clusterOf(a.moving.pass.seen) == nil
	if cluster == nil || a.ending(cluster) || !cluster.Initialized() || orphaned {
		return
	}
	if a.leave() != v1alpha1.LeaveAtOnce {
		a.violate(NeverStrands, "host %s is deleted while its etcd member votes in a living cluster", call.Ref.Name)
	}
}

func (a *audit) checkQuorumSurvives(call sim.Call, removeMember func() error) error {
	had := a.hasQuorum(call.Ref.Cluster)
	err := removeMember()
	restoring := slices.ContainsFunc(memapi.All[*v1alpha1.ControlPlane](a.API.Objects), func(controlPlane *v1alpha1.ControlPlane) bool {
		cluster := a.clusterWithID(call.Ref.Cluster)
		return cluster != nil && client.ObjectKeyFromObject(cluster) == client.ObjectKeyFromObject(controlPlane) && controlPlane.Status.Restoring != ""
	})
	// A host that dies between the look at the members and the removal is beyond any controller, and a restore ends them all.
	if had && !restoring && !a.hasQuorum(call.Ref.Cluster) && a.sabotaged.Before(a.moving.pass.started) {
		a.violate(NeverStrands, "removing etcd member %s lost the quorum", call.ID)
	}
	return err
}

// votes reports whether a call is about the host of a serving etcd member.
func (a *audit) votes(call sim.Call) bool {
	return a.members(call.Ref.Cluster).Of(&v1alpha1.Machine{ObjectMeta: metav1.ObjectMeta{Name: call.Ref.Name}}).Serving()
}

// G9: whatever waits says what for, since when, and what the user can do.

func (a *audit) checkWaitIsExplained(obj v1alpha1.Object) {
	wait := obj.GetProgress().Waiting
	switch {
	case v1alpha1.IsReady(obj) || obj.GetDeletionTimestamp() != nil && !controllerutil.ContainsFinalizer(obj, v1alpha1.Finalizer):
	case wait == nil || wait.Reason == "" || wait.Message == "" || wait.Since.IsZero():
		a.violate(Explains, "%s waits, and does not say what for or since when: %+v", memapi.KeyOf(obj), wait)
	case wait.Reason == v1alpha1.ResourcesBlockedReason && wait.Fix == "" && slices.ContainsFunc(ledgerOf(obj).Entries, func(entry v1alpha1.LedgerEntry) bool {
		return entry.Problem != nil && entry.Problem.Class != v1alpha1.Unknown && entry.Problem.Class.Blocks() && strings.Contains(wait.Message, entry.Problem.Message)
	}):
		a.violate(Explains, "%s is blocked, and does not say what the user can do: %s", memapi.KeyOf(obj), wait.Message)
	}
}

func (a *audit) checkWaitKeepsItsStart(before, after v1alpha1.Object) {
	last, wait := before.GetProgress().Waiting, after.GetProgress().Waiting
	if last != nil && wait != nil && last.Reason == wait.Reason && !last.Since.Equal(&wait.Since) {
		a.violate(Explains, "%s has waited for %s since %s, but now says %s", memapi.KeyOf(after), wait.Reason, last.Since, wait.Since)
	}
}
