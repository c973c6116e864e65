package resource

import (
	"context"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
)

// Plan collects the resources of one cluster or machine, dependencies first.
type Plan struct {
	Resources []engine.Resource
}

// Add declares a resource, and returns it for the caller to adjust before the next is added.
// The errors of its calls go through explain, with a verb for what was tried.
func (p *Plan) Add(declared engine.Resource, explain func(verb string, err error) error) *engine.Resource {
	if create := declared.Create; create != nil {
		declared.Create = func(ctx context.Context, ref engine.Ref, ledger *v1alpha1.Ledger) (engine.Found, error) {
			found, err := create(ctx, ref, ledger)
			return found, explain("create", err)
		}
	}
	if update := declared.Update; update != nil {
		declared.Update = func(ctx context.Context, found engine.Found, ledger *v1alpha1.Ledger) (engine.Found, error) {
			found, err := update(ctx, found, ledger)
			return found, explain("set up", err)
		}
	}
	p.Resources = append(p.Resources, declared)
	return &p.Resources[len(p.Resources)-1]
}
