package adopt

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/provider"
)

// A cluster that is being deleted makes no Machine for what it finds: a namespace that is being deleted would refuse that.

// DeleteWorkers comes once the workers' Machines are gone, and deletes the workers that had none.
func DeleteWorkers(ctx context.Context, s *clusterScope) error {
	if err := s.AwaitWorkersAccountedFor(s.Object); err != nil {
		return err
	}
	return deleteFound(ctx, s, func(machine *foundMachine) bool {
		return machine.host != nil && machine.object == nil && roleOf(s.Object, machine) == provider.WorkerRole
	})
}

// WorkersMayRemain reports whether a cluster's delete has yet to come past DeleteWorkers.
func WorkersMayRemain(env *lifecycle.Env, cluster *v1alpha1.Cluster) bool {
	wait := cluster.Status.Waiting
	strays := cluster.Status.Ledger.Unproven && (wait == nil || wait.Reason != v1alpha1.DeletingControlPlaneReason)
	return controllerutil.ContainsFinalizer(cluster, v1alpha1.Finalizer) && (strays || env.AwaitWorkersAccountedFor(cluster) != nil)
}

// DeleteLeftovers comes once all Machines are gone, and deletes all that is left of any.
func DeleteLeftovers(ctx context.Context, s *clusterScope) error {
	if err := s.AwaitMachinesAccountedFor(s.Object); err != nil {
		return err
	}
	if err := deleteFound(ctx, s, func(*foundMachine) bool { return true }); err != nil {
		return err
	}
	s.Object.Status.Ledger.Unproven = false
	return nil
}

func deleteFound(ctx context.Context, s *clusterScope, chosen func(*foundMachine) bool) error {
	if !s.Object.Status.Ledger.Unproven {
		return nil
	}
	f, err := findAll(ctx, s)
	if err != nil {
		return err
	}
	var ledgers []*v1alpha1.Ledger
	for _, machine := range f.found {
		if chosen(machine) {
			ledgers = append(ledgers, machine.ledger)
		}
	}
	return s.TeardownLeftovers(ctx, ledgers)
}
