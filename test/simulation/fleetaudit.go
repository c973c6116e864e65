package simulation

import (
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/test/simulation/memapi"
)

// fleet is the audit's record of rollouts, lifetimes and receipts.
type fleet struct {
	// changing has the clusters that each rollout's revision has changed, and that have not been ready since.
	changing map[revision][]types.UID
	// ttlSetAt is when each cluster was first stored with a ttl.
	ttlSetAt map[types.UID]time.Time
	// destroyed has what was deleted while each cluster was.
	destroyed map[types.UID][]sim.Resource
	// wentFirst has the machines whose own delete had begun before their cluster's.
	wentFirst map[string]bool
	// failedRecordWrites counts, by subject, those that the API has failed. A delete does not wait for them.
	failedRecordWrites map[string]int
}

type revision struct {
	of   types.UID
	name string
}

func newFleet() fleet {
	return fleet{map[revision][]types.UID{}, map[types.UID]time.Time{}, map[types.UID][]sim.Resource{}, map[string]bool{}, map[string]int{}}
}

func (a *audit) noteFleet(change memapi.Change) {
	cluster, isCluster := change.After.(*v1alpha1.Cluster)
	if !isCluster {
		return
	}
	if change.Before != nil && change.Before.GetDeletionTimestamp() == nil && cluster.DeletionTimestamp != nil {
		for _, machine := range memapi.All[*v1alpha1.Machine](a.API.Objects) {
			if machine.DeletionTimestamp != nil && machine.Status.Ledger.Cluster == cluster.Status.Ledger.Owner {
				a.wentFirst[machine.Status.Ledger.Owner] = true
			}
		}
	}
	// To replace a cluster takes it out of its turn: it is filled in anew, like one that has just been made.
	replaced := change.Before != nil && change.Before.GetAnnotations()[v1alpha1.InheritedAnnotation] != "" && cluster.Annotations[v1alpha1.InheritedAnnotation] == ""
	if v1alpha1.IsReady(cluster) || replaced {
		for key, clusters := range a.changing {
			a.changing[key] = slices.DeleteFunc(clusters, func(uid types.UID) bool { return uid == cluster.UID })
		}
	}
	if cluster.Spec.TTL != nil && a.ttlSetAt[cluster.UID].IsZero() {
		a.ttlSetAt[cluster.UID] = time.Now()
	}
	if a.moving != nil && change.Before != nil && change.Before.GetDeletionTimestamp() == nil && cluster.DeletionTimestamp != nil {
		a.checkTimeIsUp(cluster)
	}
}

// G11: the controllers delete a cluster only at the end of its ttl.

func (a *audit) checkTimeIsUp(cluster *v1alpha1.Cluster) {
	if cluster.Spec.TTL == nil || v1alpha1.Protected(cluster) || cluster.Spec.Paused {
		a.violate(NoSurprise, "%s deletes %s, which has no ttl, or is protected or paused", a.moving.pass.key, memapi.KeyOf(cluster))
		return
	}
	lived := time.Since(a.ttlSetAt[cluster.UID]) + time.Second // Its clock keeps whole seconds.
	if lifetime := cluster.Status.Lifetime; lifetime != nil {
		lived -= time.Duration(lifetime.ExtendedSeconds) * time.Second
	}
	if moved := cluster.Annotations[v1alpha1.CreatedAnnotation] != ""; lived < cluster.Spec.TTL.Duration && !moved {
		a.violate(NoSurprise, "%s is deleted %s before its time", memapi.KeyOf(cluster), cluster.Spec.TTL.Duration-lived)
	}
}

// G11: a rollout changes a cluster only in its stored turn, never while it is halted, and only so many at once.

func (a *audit) checkTurnHasCome(seen v1alpha1.Rollout, written v1alpha1.Object) {
	stored, exists := a.live(a.moving.pass).(v1alpha1.Rollout)
	cluster, _ := a.API.Objects.Find(memapi.Key{Kind: "Cluster", ObjectKey: client.ObjectKey{Namespace: written.GetNamespace(), Name: v1alpha1.ClusterOf(written)}}).(*v1alpha1.Cluster)
	if !exists || cluster == nil {
		return
	}
	waves, status := stored.GetWaves()
	inState := func(state v1alpha1.TurnState, uid types.UID) bool {
		return slices.ContainsFunc(status.Clusters, func(turn v1alpha1.Turn) bool { return turn.State == state && (uid == "" || turn.UID == uid) })
	}
	if !inState(v1alpha1.TurnUpdating, cluster.UID) || inState(v1alpha1.TurnFailed, "") {
		a.violate(NoSurprise, "%s changes %s out of its turn: %v", memapi.KeyOf(seen), memapi.KeyOf(written), status.Clusters)
	}
	key := revision{stored.GetUID(), status.Revision}
	others := slices.DeleteFunc(a.changing[key], func(uid types.UID) bool {
		return uid == cluster.UID || !slices.ContainsFunc(memapi.All[*v1alpha1.Cluster](a.API.Objects), func(other *v1alpha1.Cluster) bool {
			_, isTemplate := stored.(*v1alpha1.ClusterTemplate)
			follows := !isTemplate || other.Spec.Template == stored.GetName() && other.Annotations[v1alpha1.InheritedAnnotation] != ""
			return other.UID == uid && follows && other.DeletionTimestamp == nil && other.HeldBy(a.id) && !v1alpha1.IsReady(other) && !inState(v1alpha1.TurnSkipped, uid)
		})
	})
	a.changing[key] = others
	if _, isCluster := written.(*v1alpha1.Cluster); !isCluster || !v1alpha1.IsReady(written) { // Else it had nothing to change in the spec.
		a.changing[key] = append(others, cluster.UID)
	}
	if len(others) >= int(waves.MaxAtOnce) {
		a.violate(NoSurprise, "%s changes %s while %d others are changing", memapi.KeyOf(seen), memapi.KeyOf(written), len(others))
	}
}

// G12: a cluster that is gone has a receipt, which has all that its delete destroyed, and all of it that is left.

func (a *audit) noteDestroyed(call sim.Call, resources []sim.Resource) {
	i := slices.IndexFunc(resources, func(resource sim.Resource) bool { return resource.ID == call.ID })
	if cluster := a.clusterWithID(call.Ref.Cluster); i >= 0 && cluster != nil && cluster.DeletionTimestamp != nil && !a.wentFirst[call.Ref.Owner] {
		a.destroyed[cluster.UID] = append(a.destroyed[cluster.UID], resources[i])
	}
}

func (a *audit) noteFailedWrite(request memapi.Request, err error) {
	if request.Key.Kind == "Record" && !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
		a.failedRecordWrites[request.Key.Name]++
	}
}

func (a *audit) checkReceipt(gone v1alpha1.Object) {
	const tolerated = 2 // So many failures are within its tries.
	cluster, isCluster := gone.(*v1alpha1.Cluster)
	if !isCluster || a.moving == nil || !a.holds(gone) || cluster.Status.Ledger.Owner == "" || a.failedRecordWrites[string(gone.GetUID())] > tolerated {
		return
	}
	record, _ := a.API.Objects.Find(memapi.Key{Kind: "Record", ObjectKey: client.ObjectKey{Name: string(gone.GetUID())}}).(*v1alpha1.Record)
	if record == nil || record.Spec.GoneAt == nil || !slices.ContainsFunc(record.Spec.Events, func(e v1alpha1.HistoryEvent) bool { return e.Action == v1alpha1.DeleteAction }) {
		a.violate(AccountsForIt, "%s is gone, and has no receipt", memapi.KeyOf(gone))
		return
	}
	listed := func(resource sim.Resource, asGone bool) bool {
		return slices.ContainsFunc(record.Spec.Resources, func(line v1alpha1.RecordedResource) bool {
			of := tagsOf(resource)
			return (line.ID == resource.ID || of == tags{line.Owner, line.Key} || line.Key == of.owner+"/"+of.key) && (asGone || line.Fate != v1alpha1.Gone)
		})
	}
	if len(a.dropped) > 0 { // What a user takes from under the controllers tells them nothing more.
		return
	}
	for _, resource := range a.destroyed[cluster.UID] {
		if !listed(resource, true) {
			a.violate(AccountsForIt, "the receipt of %s lacks %s (%s), which its delete destroyed", memapi.KeyOf(gone), resource.ID, resource.Name)
		}
	}
	for _, resource := range a.Resources() {
		if resource.Tags[sim.ClusterTag] == cluster.Status.Ledger.Owner && !listed(resource, false) && cluster.Annotations[v1alpha1.CreatedAnnotation] == "" && !a.restored[cluster.UID] {
			a.violate(AccountsForIt, "the receipt of %s does not say that %s (%s) is left", memapi.KeyOf(gone), resource.ID, resource.Name)
		}
	}
}
