package cluster

import (
	"cmp"
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/adopt"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/engine"
)

// teardown goes by membership, not by owner references, so the order is the
// same under every propagation policy, with or without a garbage collector.
func teardown(ctx context.Context, s *scope) error {
	if err := family.Guard(s.Object); err != nil {
		return err
	}
	if _, err := countMachines(ctx, s); err != nil {
		return err
	}
	for _, step := range []func(context.Context, *scope) error{
		pin, closeInventory, passOnTimeouts, deleteWorkers, adopt.DeleteWorkers, deleteControlPlane, adopt.DeleteLeftovers, deleteInfrastructure, leaveStore, releaseCredentials,
	} {
		if err := step(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

func all[T any](T) bool { return true }

// deleteWorkers looks at parents before children: once a parent is gone, it can add no child that the next look would miss.
func deleteWorkers(ctx context.Context, s *scope) error {
	const reason = v1alpha1.DeletingWorkersReason
	deployments := family.DeleteAll(ctx, s.Env, s.Object, reason, all[*v1alpha1.MachineDeployment])
	sets := family.DeleteAll(ctx, s.Env, s.Object, reason, all[*v1alpha1.MachineSet])
	machines := family.DeleteAll(ctx, s.Env, s.Object, reason, func(m *v1alpha1.Machine) bool { return !m.IsControlPlane() })
	return cmp.Or(machines, sets, deployments)
}

func deleteControlPlane(ctx context.Context, s *scope) error {
	const reason = v1alpha1.DeletingControlPlaneReason
	var controlPlane v1alpha1.ControlPlane
	outcome := s.Live.Get(ctx, client.ObjectKeyFromObject(s.Object), &controlPlane)
	if outcome == nil {
		outcome = cmp.Or(s.Delete(ctx, &controlPlane), error(lifecycle.Waitf(reason, "ControlPlane %s must go first", controlPlane.Name)))
	}
	return cmp.Or(family.DeleteAll(ctx, s.Env, s.Object, reason, all[*v1alpha1.Machine]), client.IgnoreNotFound(outcome))
}

func deleteInfrastructure(ctx context.Context, s *scope) error {
	if err := s.Teardown(ctx, engine.TeardownOptions{Abandon: lifecycle.Abandoning(s.Object), WithCluster: true}); err != nil {
		return err
	}
	// The ledger must say that all is gone before the credentials that could check it are.
	return s.Save(ctx)
}
