package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/history"
)

func (s *Scope[T]) engine(ctx context.Context) (*engine.Engine, error) {
	chosen, err := s.Provider(ctx)
	if err != nil {
		return nil, err
	}
	ledger, cloud := LedgerOf(s.Object), chosen.Cloud()
	revision := strconv.FormatInt(s.Object.GetGeneration(), 10) + s.Object.GetAnnotations()[v1alpha1.AbandonAnnotation] + s.opened.revision
	return &engine.Engine{
		Cloud: cloud, Clock: s.Clock, Ledger: ledger, WriteAhead: s.writeAhead, Serial: s.Serial,
		Revision: revision, LastObserved: s.memoryOf(s.Object).lastObserved,
	}, nil
}

// writeAhead comes before every call that adds a resource, which an object that seemed at rest may need too.
func (s *Scope[T]) writeAhead(ctx context.Context) error {
	if !s.isNew || LedgerOf(s.Object).Cluster != LedgerOf(s.Object).Owner { // No other plane knows a cluster's new ID.
		if err := s.checkMark(ctx, s.cluster, false); err != nil {
			return err
		}
	}
	return s.Save(ctx)
}

// Ensure takes the object's cloud resources one step towards existing.
func (s *Scope[T]) Ensure(ctx context.Context, resources []engine.Resource) error {
	builder, err := s.engine(ctx)
	if err != nil {
		return err
	}
	result, err := builder.Ensure(ctx, resources)
	if err != nil {
		return err
	}
	if result.Done {
		s.Report(s.Object, v1alpha1.InfrastructureReadyCondition, nil)
		return nil
	}
	wait := explain(builder.Ledger, result, func(entry *v1alpha1.LedgerEntry) bool { return !entry.LeftOut() && !entry.State.Stays() })
	s.Report(s.Object, v1alpha1.InfrastructureReadyCondition, wait)
	return wait
}

// Teardown takes the object's cloud resources, or only some, one step towards being gone.
func (s *Scope[T]) Teardown(ctx context.Context, options engine.TeardownOptions) error {
	ledger := LedgerOf(s.Object)
	if len(ledger.Entries) == 0 {
		return nil
	}
	remover, err := s.engine(ctx)
	if err != nil {
		return err
	}
	before := ledger.DeepCopy()
	result := remover.Teardown(ctx, options)
	s.recordBatch(ctx, before, ledger)
	if err := s.announceWhatStays(ctx, before); err != nil {
		return err
	}
	if result.Done {
		return nil
	}
	return explain(ledger, result, func(entry *v1alpha1.LedgerEntry) bool { return entry.State.MayExist() })
}

// TeardownLeftovers takes the resources of machines that have no object one step towards being gone.
// Their ledgers are made anew from tags each time, so what is abandoned goes on the record in the object's own.
func (s *Scope[T]) TeardownLeftovers(ctx context.Context, leftovers []*v1alpha1.Ledger) (outcome error) {
	own := LedgerOf(s.Object)
	before := own.DeepCopy()
	for _, ledger := range leftovers {
		remover, err := s.engine(ctx)
		if err != nil {
			return err
		}
		s.Record(ctx, s.subject(), history.Strays(ledger)) // Once they are gone, nothing tells of them.
		remover.Ledger, remover.LastObserved = ledger, nil
		result := remover.Teardown(ctx, engine.TeardownOptions{WithCluster: true})
		wait := explain(ledger, result, func(entry *v1alpha1.LedgerEntry) bool { return entry.State.MayExist() })
		switch {
		case result.Done:
		case wait.Reason == v1alpha1.ResourcesBlockedReason && Abandoning(s.Object):
			for _, entry := range ledger.Entries {
				entry.Key = ledger.Owner + "/" + entry.Key
				if own.Entry(entry.Key) == nil && engine.AbandonedByUser.Apply(&entry) {
					entry.Problem = &v1alpha1.Problem{Class: v1alpha1.Unknown, Message: wait.Message, Since: s.Now()}
					own.Entries = append(own.Entries, entry)
				}
			}
		default:
			wait.Reason, wait.Message = v1alpha1.DeletingStraysReason, "a machine that has no object goes first: "+wait.Message
			outcome = wait.Poll(max(wait.After, PollInterval))
		}
	}
	return cmp.Or(s.announceWhatStays(ctx, before), outcome)
}

// announceWhatStays tells of each resource that a teardown has just left behind.
func (s *Scope[T]) announceWhatStays(ctx context.Context, before *v1alpha1.Ledger) error {
	ledger, announced := LedgerOf(s.Object), false
	for _, entry := range ledger.Entries {
		if was := before.Entry(entry.Key); !entry.State.Stays() || was != nil && was.State.Stays() {
			continue
		}
		log.FromContext(ctx).Info("A resource stays", "state", entry.State, "type", entry.Type, "resource", entry.Name, "id", entry.ID, "owner", ledger.Owner, "why", entry.Problem.Message)
		s.Warn(s.Object, string(entry.State), "%s %s (%s) stays: %s", entry.Type, entry.Name, cmp.Or(entry.ID, "no ID is known"), entry.Problem.Message)
		announced = true
	}
	if !announced {
		return nil
	}
	return s.Save(ctx) // Whoever watches sees it before the object goes.
}

// Abandoning reports whether the user has let obj's delete go on without what blocks it.
func Abandoning(obj v1alpha1.Object) bool {
	return obj.GetAnnotations()[v1alpha1.AbandonAnnotation] == "true"
}

// maxProblems limits a status message. The ledger has them all.
const maxProblems = 20

// explain reports the problems of all entries that count, together.
func explain(ledger *v1alpha1.Ledger, result engine.Result, counts func(*v1alpha1.LedgerEntry) bool) *Wait {
	wait := Waitf(v1alpha1.ResourcesPendingReason, "").Poll(result.RetryAfter)
	var problems []string
	for i := range ledger.Entries {
		entry := &ledger.Entries[i]
		if entry.Problem == nil || !counts(entry) {
			continue
		}
		problems = append(problems, fmt.Sprintf("%s %s: %s", entry.Type, entry.Name, entry.Problem.Message))
		if entry.Problem.Class.Blocks() {
			wait.Reason = v1alpha1.ResourcesBlockedReason
		}
		if wait.Fix == "" {
			wait.Fix = entry.Problem.Fix
		}
	}
	wait.Message = strings.Join(problems[:min(len(problems), maxProblems)], "; ")
	if wait.Reason == v1alpha1.ResourcesBlockedReason && ledger.Access.SecretName != "" {
		wait.After = min(wait.After, 2*PollInterval) // No event tells of a change to the Secret.
	}
	return wait
}
