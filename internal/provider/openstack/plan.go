package openstack

import (
	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider/resource"
)

type ledger = v1alpha1.Ledger

// plan collects the resources of one cluster or machine.
type plan struct {
	*session
	resource.Plan
	// name starts the resources' names.
	name   string
	ledger *ledger
}

func (p *plan) add(k kind, declared engine.Resource) *engine.Resource {
	declared.Type = k.Name
	return p.Add(declared, func(verb string, err error) error { return p.explain(k.Requires, verb+" the "+k.Name, err) })
}

// borrow declares a resource of the user's own. Once it is found it goes by its ID, so it may be renamed.
func (p *plan) borrow(k kind, key, nameOrID string) {
	borrowed := engine.Resource{Key: key, Name: nameOrID, Borrow: nameOrID}
	if known := p.ledger.Entry(key); known != nil && known.State == v1alpha1.Borrowed && known.Name == nameOrID {
		borrowed.Borrow = known.ID
	}
	p.add(k, borrowed)
}

// made returns what a create call made, as the engine wants it.
func made[T any](itemOf func(T) item) func(*T, error) (engine.Found, error) {
	return func(created *T, err error) (engine.Found, error) {
		if err != nil {
			return engine.Found{}, err
		}
		return itemOf(*created).Found, nil
	}
}
