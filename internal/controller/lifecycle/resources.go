package lifecycle

import (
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

func (p *Pass[T]) engine() (*engine.Engine, error) {
	ledger := ledgerOf(p.Object)
	chosen, err := p.Providers.Get(ledger.Provider)
	if err != nil {
		return nil, err
	}
	return &engine.Engine{
		Cloud: chosen.Cloud(), Clock: p.Clock, Ledger: ledger, WriteAhead: p.Save, Serial: p.Serial,
		Revision: strconv.FormatInt(p.Object.GetGeneration(), 10) + p.Object.GetAnnotations()[v1alpha1.AbandonAnnotation],
	}, nil
}

// Ensure takes the object's cloud resources one pass towards existing.
func (p *Pass[T]) Ensure(ctx context.Context, resources []engine.Resource) error {
	builder, err := p.engine()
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

// Doubt puts the resources of an unproven ledger down as possibly existing.
func (p *Pass[T]) Doubt(resources []engine.Resource) error {
	builder, err := p.engine()
	if err == nil {
		_, err = builder.Declare(resources)
	}
	return err
}

// Dismantle takes the object's cloud resources, or only some, one pass towards being gone.
func (p *Pass[T]) Dismantle(ctx context.Context, abandon bool, only ...string) error {
	ledger := ledgerOf(p.Object)
	if len(ledger.Entries) == 0 {
		return nil
	}
	remover, err := p.engine()
	if err != nil {
		return err
	}
	before := ledger.DeepCopy()
	result := remover.Teardown(ctx, engine.TeardownOptions{Only: only, Abandon: abandon})
	for i, entry := range ledger.Entries {
		if entry.State != v1alpha1.Abandoned || before.Entries[i].State == v1alpha1.Abandoned {
			continue
		}
		log.FromContext(ctx).Info("Abandoned a resource", "type", entry.Type, "resource", entry.Name, "id", entry.ID, "owner", ledger.Owner, "why", entry.Problem.Message)
		p.Warn(p.Object, "Abandoned", "%s %s (%s) stays: %s", entry.Type, entry.Name, entry.ID, entry.Problem.Message)
		if err := p.Save(ctx); err != nil { // Whoever watches sees it before the object goes.
			return err
		}
	}
	if result.Done {
		return nil
	}
	return explain(ledger, result, func(entry *v1alpha1.LedgerEntry) bool { return entry.State.MayExist() })
}

// Abandoning reports whether the user has let obj's delete go on without what blocks it.
func Abandoning(obj v1alpha1.Object) bool {
	return obj.GetAnnotations()[v1alpha1.AbandonAnnotation] == "true"
}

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
	wait.Message = strings.Join(problems, "; ")
	return wait
}
