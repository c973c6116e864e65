package openstack

import (
	"context"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
)

type ledger = v1alpha1.Ledger

// plan collects the resources of one cluster or machine.
type plan struct {
	*session
	// name starts the resources' names.
	name      string
	ledger    *ledger
	Resources []engine.Resource
}

// add declares a resource, and returns it for the caller to adjust before the next is added.
func (p *plan) add(k kind, resource engine.Resource) *engine.Resource {
	resource.Type = k.Name
	if create := resource.Create; create != nil {
		resource.Create = func(ctx context.Context, ref engine.Ref, l *ledger) (engine.Found, error) {
			found, err := create(ctx, ref, l)
			return found, p.explain(k.Requires, "create the "+k.Name, err)
		}
	}
	if update := resource.Update; update != nil {
		resource.Update = func(ctx context.Context, found engine.Found, l *ledger) (engine.Found, error) {
			found, err := update(ctx, found, l)
			return found, p.explain(k.Requires, "set up the "+k.Name, err)
		}
	}
	p.Resources = append(p.Resources, resource)
	return &p.Resources[len(p.Resources)-1]
}

// borrow declares a resource of the user's own. Once it is found it goes by its ID, so it may be renamed.
func (p *plan) borrow(k kind, key, nameOrID string) {
	resource := engine.Resource{Key: key, Name: nameOrID, Borrow: nameOrID}
	if known := p.ledger.Entry(key); known != nil && known.State == v1alpha1.Borrowed && known.Name == nameOrID {
		resource.Borrow = known.ID
	}
	p.add(k, resource)
}

// made returns what a create call made, as the engine wants it.
func made[T any](itemOf func(T) item) func(*T, error) (engine.Found, error) {
	return func(resource *T, err error) (engine.Found, error) {
		if err != nil {
			return engine.Found{}, err
		}
		return itemOf(*resource).Found, nil
	}
}

func texts[S ~string](values []S) []string {
	return each(values, func(value S) string { return string(value) })
}
