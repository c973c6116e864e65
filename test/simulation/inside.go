package simulation

import (
	"context"
	"fmt"
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/internal/workload"
	"slipway.dev/slipway/test/simulation/memapi"
)

// This file has what clusters make for themselves. The cloud's own tags say whose each is, and whether it may go.

func (c tenantedCluster) Inventory(ctx context.Context, drivers workload.Drivers) (*v1alpha1.Inventory, error) {
	api, _ := c.Cluster.(workload.OnCloud) // Every simulated cluster is.
	return api.Inventory(ctx, drivers)
}

// makeInside has a cluster make a balancer and volumes, now and a little later, as far as its API is up.
func makeInside(d dice) action {
	policies := []sim.ReclaimPolicy{sim.ReclaimDelete, oneOf(d, sim.ReclaimDelete, sim.ReclaimRetain, sim.Unclaimed)}
	again := d.duration(2 * lifecycle.Resync)
	return onOne(d, fmt.Sprintf("have %%s make a balancer and the volumes %q, and again after %s", policies, again), func(w *World, cluster *v1alpha1.Cluster) {
		do := func() {
			// An abandoned host runs on, and what it makes after the search is beyond any delete.
			if !w.Refresh(cluster) || lifecycle.Abandoning(cluster) {
				return
			}
			_, err := w.Cloud.Expose(cluster, "default/web")
			w.traceRefusal(err)
			for _, policy := range policies {
				_, err := w.Cloud.Provision(cluster, "data", policy)
				w.traceRefusal(err)
			}
		}
		do()
		w.timeline.after(again, do)
	})
}

func madeInside(resource sim.Resource) bool { return resource.Tags[sim.MadeByTag] != "" }

func isSearch(entry v1alpha1.LedgerEntry) bool { return entry.Type == engine.SearchType }

// G2: a cluster that goes has deleted or reported all that it made, and has kept nothing that it knew should go.
func (a *audit) checkNothingInsideIsLeftOf(gone v1alpha1.Object) {
	cluster, ok := gone.(*v1alpha1.Cluster)
	if !ok {
		return
	}
	ledger := &cluster.Status.Ledger
	for _, resource := range a.Resources() {
		if !provider.IsCloudName(resource.Tags[sim.MadeByTag], ledger.Owner) {
			continue
		}
		known := ledger.Inventory != nil && slices.ContainsFunc(ledger.Inventory.Volumes, func(volume v1alpha1.InventoryVolume) bool { return volume.ID == resource.ID })
		mustGo := resource.Type != sim.Volume || known && resource.Tags[sim.PolicyTag] == string(sim.ReclaimDelete)
		if !slices.ContainsFunc(ledger.Entries, func(entry v1alpha1.LedgerEntry) bool {
			return entry.State == v1alpha1.Abandoned && (entry.ID == resource.ID || isSearch(entry)) ||
				entry.State == v1alpha1.Unchecked && entry.Type == resource.Type ||
				entry.State == v1alpha1.Kept && entry.ID == resource.ID && !mustGo
		}) {
			a.violate(LeaksNothing, "%s is gone, but %s (%s), which it made, is not", memapi.KeyOf(gone), resource.ID, resource.Name)
		}
	}
}

// G3: what a cluster made is deleted only with that cluster, and a volume only if its policy says so.
func (a *audit) checkInsideMayGo(resource sim.Resource) {
	caller := a.moving.pass
	cluster, _ := caller.seen.(*v1alpha1.Cluster)
	switch {
	case cluster == nil || cluster.DeletionTimestamp == nil || !provider.IsCloudName(resource.Tags[sim.MadeByTag], v1alpha1.IdentityOf(cluster).ID) &&
		!provider.IsCloudName(resource.Tags[sim.MadeByTag], cluster.Status.Ledger.Owner):
		a.violate(OnlyItsOwn, "%s deletes %s (%s), which %s made", caller.key, resource.ID, resource.Name, resource.Tags[sim.MadeByTag])
	case resource.Type == sim.Volume && resource.Tags[sim.PolicyTag] != string(sim.ReclaimDelete):
		a.violate(OnlyItsOwn, "%s deletes %s (%s), which no PersistentVolume lets go", caller.key, resource.ID, resource.Name)
	}
}

// isForInside reports whether a call is one of those that only a cluster with cloud drivers needs.
func (a *audit) isForInside(call sim.Call) bool {
	cluster, _ := a.moving.pass.seen.(*v1alpha1.Cluster)
	return cluster != nil && cluster.Spec.Provider.Sim != nil && cluster.Spec.Provider.Sim.CloudDrivers &&
		(call.Operation == sim.ListInventory || call.Ref.Key == provider.SearchKey || call.Ref.Inside && call.Ref.ID != "")
}
