package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/workload"
)

func onCloud(ctx context.Context, s *scope) (workload.OnCloud, error) {
	api, err := s.Workload(ctx, s.Object)
	if cloudy, ok := api.(workload.OnCloud); ok || err != nil {
		return cloudy, err
	}
	return nil, errors.New("its provider cannot look into it")
}

// keepInventory keeps the ledger's list of Services and volumes current, for a delete that finds the API down.
func keepInventory(ctx context.Context, s *scope) {
	if engine.Searches(&s.Object.Status.Ledger) && s.InventoryDue(s.Object) {
		takeInventory(ctx, s)
	}
}

// takeInventory leaves the last inventory in place if the API does not answer.
func takeInventory(ctx context.Context, s *scope) {
	provider.BoundInventory(s.Object.Status.Ledger.Inventory) // It may be from before there were limits.
	chosen := s.Providers[s.Object.Spec.Provider.Name()].Descriptor()
	api, err := onCloud(ctx, s)
	var inventory *v1alpha1.Inventory
	if err == nil {
		inventory, err = api.Inventory(ctx, chosen.Drivers)
	}
	// An outage shows elsewhere, and ends by itself. A refusal does neither.
	if apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err) {
		s.Advise(s.Object, v1alpha1.InventoryStaleCondition, fmt.Sprintf(
			"the cluster refuses to list its Services and volumes (%v), so a delete would keep every volume that is newer than the last list: %s",
			err, cmp.Or(chosen.InventoryFix, "lift what refuses Slipway's requests")))
	}
	if err != nil {
		log.FromContext(ctx).V(1).Info("Could not list the cluster's Services and volumes", "why", err.Error())
		return
	}
	s.Advise(s.Object, v1alpha1.InventoryStaleCondition)
	provider.BoundInventory(inventory)
	s.Object.Status.Ledger.Inventory = inventory
}

// closeInventory has the last look into a cluster that is being deleted. Its control plane waits for that.
// One that had not started is asked again, since a launch may have been under way.
func closeInventory(ctx context.Context, s *scope) error {
	cluster, ledger := s.Object, &s.Object.Status.Ledger
	if !engine.Searches(ledger) || ledger.Inventory != nil && ledger.Inventory.Final && !engine.SearchUnarmed(ledger) {
		return nil
	}
	machines, err := family.Members[*v1alpha1.Machine](ctx, s.Env, family.Live, cluster)
	if err != nil {
		return err
	}
	started := func(machine *v1alpha1.Machine) bool { return provider.HostAttempted(&machine.Status.Ledger) }
	if cluster.Initialized() || provider.Attempted(ledger, provider.ControlPlaneKey) || slices.ContainsFunc(machines, started) {
		engine.ArmSearch(ledger)
		takeInventory(ctx, s)
	}
	if ledger.Inventory == nil {
		ledger.Inventory = &v1alpha1.Inventory{}
	}
	ledger.Inventory.Final = true
	return s.Save(ctx)
}
