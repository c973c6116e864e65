package lifecycle

import (
	"context"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/history"
)

// Record adds to an object's history. A failure is told, and holds nothing up.
func (e *Env) Record(ctx context.Context, obj v1alpha1.Object, edit history.Edit) {
	var err error
	if e.Serial {
		err = history.Write(ctx, e.Live, e.Client, history.SubjectOf(obj), edit)
	} else {
		err = e.records.Write(ctx, e.Live, e.Client, history.SubjectOf(obj), edit)
	}
	if err != nil {
		log.FromContext(ctx).Error(err, "Could not write a history", "of", obj.GetName())
		e.Warn(obj, "HistoryIncomplete", "Its history or receipt lacks something: %v", err)
	}
}

// RecordMember adds an event about the object to the history of its cluster, or to its own if it has none.
func (s *Scope[T]) RecordMember(ctx context.Context, action v1alpha1.HistoryAction, detail string) {
	event := v1alpha1.HistoryEvent{Time: s.Now(), Action: action, Object: strings.ToLower(v1alpha1.KindOf(s.Object)) + "/" + s.Object.GetName(), Detail: detail}
	s.Record(ctx, s.subject(), history.Event(event))
}

// subject is whose history the object is in. A cluster that only has its cluster's name is not.
func (s *Scope[T]) subject() v1alpha1.Object {
	if ledger := LedgerOf(s.Object); s.cluster == nil || ledger != nil && ledger.Cluster != "" && ledger.Cluster != s.cluster.Status.Ledger.Owner {
		return s.Object
	}
	return s.cluster
}

// hasOwnHistory is true of all but the members of a cluster, and the pools and sets of none.
func (s *Scope[T]) hasOwnHistory() bool {
	switch obj := v1alpha1.Object(s.Object).(type) {
	case *v1alpha1.Cluster, v1alpha1.Rollout:
		return true
	case *v1alpha1.Machine:
		return s.subject() == obj && len(obj.Status.Ledger.Entries) > 0
	}
	return false
}

// recordRequest tells of a create, change or delete that the status does not show yet. Who has asked for it is
// for the plane to add: a controller sees only which program has.
func (s *Scope[T]) recordRequest(ctx context.Context) {
	obj, remembered := s.Object, s.memoryOf(s.Object)
	_, isMachine := v1alpha1.Object(obj).(*v1alpha1.Machine)
	if isMachine || !s.hasOwnHistory() || obj.GetGeneration() == obj.GetProgress().ObservedGeneration || obj.GetGeneration() == remembered.recordedGeneration {
		return
	}
	remembered.recordedGeneration = obj.GetGeneration()
	if deleted := obj.GetDeletionTimestamp(); deleted != nil {
		s.Record(ctx, obj, history.Event(v1alpha1.HistoryEvent{Time: *deleted, Action: v1alpha1.DeleteAction}))
		return
	}
	event := v1alpha1.HistoryEvent{Time: s.Now(), Action: v1alpha1.ChangeAction, Generation: obj.GetGeneration()}
	if obj.GetProgress().ObservedGeneration <= 0 {
		event.Time, event.Action = obj.GetCreationTimestamp(), v1alpha1.CreateAction
	}
	if live := Empty(obj); s.Live.Get(ctx, client.ObjectKeyFromObject(obj), live) == nil { // The cache has no managed fields.
		event.Program = history.LastWriter(live)
	}
	if cluster, ok := v1alpha1.Object(obj).(*v1alpha1.Cluster); ok {
		event.Detail = history.Shape(cluster)
	}
	s.Record(ctx, obj, history.Event(event))
}

// recordFates adds to a receipt those of a ledger's settled entries that are chosen.
func (s *Scope[T]) recordFates(ctx context.Context, ledger *v1alpha1.Ledger, chosen func(v1alpha1.LedgerEntry) bool) {
	entries := slices.DeleteFunc(slices.Clone(ledger.Entries), func(entry v1alpha1.LedgerEntry) bool { return !history.Settled(entry) || !chosen(entry) })
	if len(entries) > 0 {
		s.Record(ctx, s.subject(), history.Resources(ledger.Owner, entries, s.Now()))
	}
}

// recordBatch tells of what a cluster had made for itself and a teardown has just deleted, since that leaves the ledger batch by batch.
func (s *Scope[T]) recordBatch(ctx context.Context, before, after *v1alpha1.Ledger) {
	seen := after.DeepCopy()
	for _, entry := range before.Entries {
		if entry.Inside && entry.State.MayExist() && after.Entry(entry.Key) == nil {
			entry.State = v1alpha1.Gone
			seen.Entries = append(seen.Entries, entry)
		}
	}
	s.recordFates(ctx, seen, func(entry v1alpha1.LedgerEntry) bool {
		was := before.Entry(entry.Key)
		return entry.Inside && entry.State == v1alpha1.Gone && (was == nil || was.State != entry.State)
	})
}

// recordEnd comes after the teardown and before the object goes, so a crash leaves no delete without its receipt.
// Of a machine that leaves a living cluster, only what stays is of interest.
func (s *Scope[T]) recordEnd(ctx context.Context) {
	ledger := LedgerOf(s.Object)
	if ledger != nil {
		whole := s.subject().GetDeletionTimestamp() != nil || s.withCluster
		s.recordFates(ctx, ledger, func(entry v1alpha1.LedgerEntry) bool { return whole || entry.State.Stays() })
	}
	if s.hasOwnHistory() {
		s.Record(ctx, s.Object, history.Gone(s.Object, ledger, s.Now()))
	}
}

// GoesWithCluster says that the object's whole cluster is ending, which the cache may not show yet.
func (s *Scope[T]) GoesWithCluster() { s.withCluster = true }
