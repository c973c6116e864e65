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
)

// Reasons of the waits whose details are in the ledger.
const (
	ResourcesPending = "ResourcesPending"
	ResourcesBlocked = "ResourcesBlocked"
)

func (p *Pass[T]) engine(ctx context.Context) (*engine.Engine, error) {
	chosen, err := p.Provider(ctx)
	if err != nil {
		return nil, err
	}
	ledger, cloud := LedgerOf(p.Object), chosen.Cloud()
	revision := strconv.FormatInt(p.Object.GetGeneration(), 10) + p.Object.GetAnnotations()[v1alpha1.AbandonAnnotation] + p.opened.revision
	return &engine.Engine{
		Cloud: cloud, Clock: p.Clock, Ledger: ledger, WriteAhead: p.writeAhead, Serial: p.Serial,
		Revision: revision, Seen: p.sightingsOf(p.Object, cloud),
	}, nil
}

// writeAhead comes before every call that adds a resource, which an object that seemed at rest may need too.
func (p *Pass[T]) writeAhead(ctx context.Context) error {
	if !p.isNew || LedgerOf(p.Object).Cluster != LedgerOf(p.Object).Owner { // No other plane knows a cluster's new ID.
		if err := p.checkMark(ctx, p.cluster, false); err != nil {
			return err
		}
	}
	return p.Save(ctx)
}

// sightingsOf returns a map that only the passes over one object use, and they never overlap.
func (e *Env) sightingsOf(obj v1alpha1.Object, cloud engine.Cloud) engine.Sightings {
	if cloud.Recheck == 0 {
		return nil
	}
	stored, _ := e.sightings.LoadOrStore(obj.GetUID(), engine.Sightings{})
	seen, _ := stored.(engine.Sightings)
	return seen
}

// Ensure takes the object's cloud resources one pass towards existing.
func (p *Pass[T]) Ensure(ctx context.Context, resources []engine.Resource) error {
	builder, err := p.engine(ctx)
	if err != nil {
		return err
	}
	result, err := builder.Ensure(ctx, resources)
	if err != nil {
		return err
	}
	if result.Done {
		p.Report(p.Object, v1alpha1.InfrastructureReadyCondition, nil)
		return nil
	}
	wait := explain(builder.Ledger, result, func(*v1alpha1.LedgerEntry) bool { return true })
	p.Report(p.Object, v1alpha1.InfrastructureReadyCondition, wait)
	return wait
}

// Dismantle takes the object's cloud resources, or only some, one pass towards being gone.
func (p *Pass[T]) Dismantle(ctx context.Context, options engine.TeardownOptions) error {
	ledger := LedgerOf(p.Object)
	if len(ledger.Entries) == 0 {
		return nil
	}
	remover, err := p.engine(ctx)
	if err != nil {
		return err
	}
	before := ledger.DeepCopy()
	result := remover.Teardown(ctx, options)
	if err := p.announceWhatStays(ctx, before); err != nil {
		return err
	}
	if result.Done {
		return nil
	}
	return explain(ledger, result, func(entry *v1alpha1.LedgerEntry) bool { return entry.State.MayExist() })
}

// DismantleLeftovers takes the resources of machines that have no object one pass towards being gone.
// Their ledgers are made anew from tags each time, so what is abandoned goes on the record in the object's own.
func (p *Pass[T]) DismantleLeftovers(ctx context.Context, leftovers []*v1alpha1.Ledger) (outcome error) {
	own := LedgerOf(p.Object)
	before := own.DeepCopy()
	for _, ledger := range leftovers {
		remover, err := p.engine(ctx)
		if err != nil {
			return err
		}
		remover.Ledger, remover.Seen = ledger, nil
		result := remover.Teardown(ctx, engine.TeardownOptions{WithCluster: true})
		wait := explain(ledger, result, func(entry *v1alpha1.LedgerEntry) bool { return entry.State.MayExist() })
		switch {
		case result.Done:
		case wait.Reason == ResourcesBlocked && Abandoning(p.Object):
			for _, entry := range ledger.Entries {
				if entry.Key = ledger.Owner + "/" + entry.Key; entry.State.MayExist() && own.Entry(entry.Key) == nil {
					entry.State, entry.Problem = v1alpha1.Abandoned, &v1alpha1.Problem{Class: v1alpha1.Unknown, Message: wait.Message, Since: p.Now()}
					own.Entries = append(own.Entries, entry)
				}
			}
		default:
			wait.Reason, wait.Message = "DeletingStrays", "a machine that has no object goes first: "+wait.Message
			outcome = wait.Poll(max(wait.After, Soon))
		}
	}
	return cmp.Or(p.announceWhatStays(ctx, before), outcome)
}

// announceWhatStays tells of each resource that a teardown has just left behind.
func (p *Pass[T]) announceWhatStays(ctx context.Context, before *v1alpha1.Ledger) error {
	ledger, announced := LedgerOf(p.Object), false
	for _, entry := range ledger.Entries {
		if was := before.Entry(entry.Key); !entry.State.Stays() || was != nil && was.State.Stays() {
			continue
		}
		log.FromContext(ctx).Info("A resource stays", "state", entry.State, "type", entry.Type, "resource", entry.Name, "id", entry.ID, "owner", ledger.Owner, "why", entry.Problem.Message)
		p.Warn(p.Object, string(entry.State), "%s %s (%s) stays: %s", entry.Type, entry.Name, cmp.Or(entry.ID, "no ID is known"), entry.Problem.Message)
		announced = true
	}
	if !announced {
		return nil
	}
	return p.Save(ctx) // Whoever watches sees it before the object goes.
}

// Abandoning reports whether the user has let obj's delete go on without what blocks it.
func Abandoning(obj v1alpha1.Object) bool {
	return obj.GetAnnotations()[v1alpha1.AbandonAnnotation] == "true"
}

// maxProblems limits a status message. The ledger has them all.
const maxProblems = 20

// explain reports the problems of all entries that count, together.
func explain(ledger *v1alpha1.Ledger, result engine.Result, counts func(*v1alpha1.LedgerEntry) bool) *Wait {
	wait := Waitf(ResourcesPending, "").Poll(result.RetryAfter)
	var problems []string
	for i := range ledger.Entries {
		entry := &ledger.Entries[i]
		if entry.Problem == nil || !counts(entry) {
			continue
		}
		problems = append(problems, fmt.Sprintf("%s %s: %s", entry.Type, entry.Name, entry.Problem.Message))
		if entry.Problem.Class.Blocks() {
			wait.Reason = ResourcesBlocked
		}
		if wait.Fix == "" {
			wait.Fix = entry.Problem.Fix
		}
	}
	wait.Outage = onlyUnanswered(ledger)
	wait.Message = strings.Join(problems[:min(len(problems), maxProblems)], "; ")
	if wait.Reason == ResourcesBlocked && ledger.Access.SecretName != "" {
		wait.After = min(wait.After, 2*Soon) // No event tells of a change to the Secret.
	}
	return wait
}
