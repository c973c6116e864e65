package cluster

import (
	"bytes"
	"cmp"
	"context"
	"errors"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/adopt"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/secrets"
)

// buildManaged builds a cluster whose control plane and pools are cloud resources, like its network.
func buildManaged(ctx context.Context, s *scope, offered *catalog) error {
	cluster, status := s.Object, &s.Object.Status
	chosen, err := s.Provider(ctx)
	if err != nil {
		return err
	}
	secret, err := ownKubeconfig(ctx, s)
	if err != nil {
		return err
	}
	resources := chosen.ClusterResources(cluster)
	if status.Initialized {
		adopt.Existed(&status.Ledger, resources)
	} else if err := preflight(ctx, s, chosen); err != nil {
		return err
	}
	infrastructure := s.Ensure(ctx, resources)

	// The kubeconfig and the add-ons do not wait for the nodes, which may wait for a pod network of the user's.
	info := chosen.ClusterInfo(cluster)
	if info.Kubeconfig == nil {
		return infrastructure
	}
	status.Initialized, status.Version = true, cmp.Or(info.Version, status.Version)
	status.ControlPlaneEndpoint, status.FailureDomains = info.Endpoint, info.FailureDomains
	status.Machines, status.ReadyMachines = info.Nodes, info.ReadyNodes
	report(s, v1alpha1.ControlPlaneReadyCondition, nil)
	report(s, v1alpha1.WorkersReadyCondition, infrastructure)
	keepInventory(ctx, s)
	wanted, kubeconfig := bootstrap.Qualify(info.Kubeconfig, cluster.Namespace)
	if kubeconfig == nil && (secret == nil || !bytes.Equal(secret.Data[secrets.ValueKey], wanted)) {
		kubeconfig = storeKubeconfig(ctx, s, secret, wanted, "")
	}
	addons := ensureAddons(ctx, s, nil, offered)
	// Node groups that are pending may be waiting for the add-on that fails.
	if wait, waiting := errors.AsType[*lifecycle.Wait](infrastructure); waiting && wait.Reason == v1alpha1.ResourcesPendingReason {
		if failed, ok := errors.AsType[*lifecycle.Wait](addons); ok && failed.Reason == v1alpha1.AddonFailedReason {
			return cmp.Or(kubeconfig, error(failed.Poll(min(failed.After, wait.After))))
		}
	}
	return cmp.Or(kubeconfig, infrastructure, addons)
}
