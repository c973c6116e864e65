package aws

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

// Inventory implements provider.Provider. It has the resources of both providers, since a network does not tell which it was for.
func (a account) Inventory(ctx context.Context) ([]provider.Tagged, error) {
	return a.InventoryOf(ctx, &v1alpha1.Cluster{})
}

// InventoryOf implements provider.Scoped. Other clusters' resources are not read where each would cost a call.
func (a account) InventoryOf(ctx context.Context, around *v1alpha1.Cluster) (all []provider.Tagged, _ error) {
	err := a.eachOwned(ctx, around, query{Cluster: around.Status.Ledger.Owner, CloudName: around.Status.Ledger.AdoptedName()}, func(k kind) bool { return !k.Contained }, func(k kind, it item) {
		if dated, err := time.Parse(time.RFC3339, it.Tags[createdTag]); err == nil {
			it.Created = dated
		}
		all = append(all, it.Tagged(k.Name))
	})
	resource.Order(all, kinds())
	return all, err
}

// eachOwned visits the region's resources of some kinds that have an owner tag. For a cluster that has an ID it asks only
// for its own provider's types, and only once, since a controller tries again by itself. For a command it asks for both's.
func (a account) eachOwned(ctx context.Context, around *v1alpha1.Cluster, q query, wanted func(kind) bool, visit func(kind, item)) error {
	if err := engine.VerifyAccount(ctx, a.identify, &around.Status.Ledger); err != nil {
		return err
	}
	listed, list := typesOf[a.name], a.listOnce
	if around.Status.Ledger.Owner == "" {
		listed, list = slices.Concat(typesOf["aws"], typesOf["eks"]), a.listAll
	}
	if around.Status.Ledger.Owner == "" || around.Status.Ledger.Adoption != nil {
		listed = slices.Concat(listed, adoptedTypesOf[a.name])
	}
	var errs []error
	for _, k := range kinds() {
		if !wanted(k) || !slices.Contains(listed, k.Name) {
			continue
		}
		items, err := list(ctx, k, q)
		// Its least policy does not list the other's types, and an older one not the later types.
		known := slices.ContainsFunc(around.Status.Ledger.Entries, func(entry v1alpha1.LedgerEntry) bool { return entry.Type == k.Name && entry.ID != "" })
		if engine.ClassOf(err) != v1alpha1.Denied || slices.Contains(typesOf[a.name], k.Name) && (known || !slices.Contains(laterTypes, k.Name)) {
			errs = append(errs, err)
		}
		for _, it := range items {
			if it.ID != "" && !it.Ended && it.Tags[resource.OwnerTag] != "" && cmp.Or(it.Tags[regionTag], a.access.Region) == a.access.Region {
				visit(k, it)
			}
		}
	}
	return errors.Join(errs...)
}

func (s *session) listOnce(ctx context.Context, k kind, q query) ([]item, error) {
	items, err := k.List(s, ctx, q)
	return items, s.explain(err)
}

// listAll is for a command, which has no engine to try again for it.
func (s *session) listAll(ctx context.Context, k kind, q query) (items []item, err error) {
	err = patiently(ctx, func() (err error) {
		items, err = s.listOnce(ctx, k, q)
		return err
	})
	return items, err
}

// patiently repeats a call, whose error has its class, if that may pass.
func patiently(ctx context.Context, call func() error) (err error) {
	for _, pause := range []time.Duration{0, time.Second, 4 * time.Second} {
		time.Sleep(pause)
		if err = call(); err == nil || ctx.Err() != nil || engine.IsRefusal(err) && engine.ClassOf(err) != v1alpha1.Throttled {
			break
		}
	}
	return err
}
