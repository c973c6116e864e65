package cluster

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/forecast"
)

// retirePools deletes the pools that the cluster no longer lists, once those that it lists are ready.
func retirePools(ctx context.Context, s *scope) error {
	var removed []*v1alpha1.MachineDeployment
	// A stale cache may call for a delete, but never decides one.
	for _, from := range []family.Freshness{family.Cached, family.Live} {
		cluster, err := family.FindCluster(ctx, s.Env, from, s.Object)
		if err != nil || cluster == nil {
			return err
		}
		deployments, err := family.Members[*v1alpha1.MachineDeployment](ctx, s.Env, from, cluster)
		if err != nil {
			return err
		}
		all := forecast.RemovedPools(cluster, deployments)
		if len(all) == 0 {
			return nil
		}
		removed = slices.DeleteFunc(slices.Clone(all), func(d *v1alpha1.MachineDeployment) bool { return d.DeletionTimestamp != nil })
		if len(removed) == 0 {
			return deletingPool(all[0])
		}
		if cluster.UID != s.Object.UID || cluster.Generation != s.Object.Generation {
			return lifecycle.Waitf(v1alpha1.ScalingReason, "its spec has just changed").Poll(lifecycle.PollInterval)
		}
		if !listedPoolsReady(cluster, deployments) {
			return awaitReplacement(removed)
		}
	}
	err := lifecycle.Each(s.Env, removed, func(deployment *v1alpha1.MachineDeployment) error {
		if err := family.GuardPool(ctx, s.Env, deployment); err != nil {
			return err
		}
		return s.Delete(ctx, deployment)
	})
	return cmp.Or(err, deletingPool(removed[0]))
}

// listedPoolsReady reports whether the pods of a removed pool have somewhere to go.
func listedPoolsReady(cluster *v1alpha1.Cluster, deployments []*v1alpha1.MachineDeployment) bool {
	for _, pool := range cluster.Spec.Workers {
		ready := func(d *v1alpha1.MachineDeployment) bool {
			return d.Name == cluster.PoolName(pool.Name) && v1alpha1.IsReady(d)
		}
		if !slices.ContainsFunc(deployments, ready) {
			return false
		}
	}
	return true
}

func awaitReplacement(removed []*v1alpha1.MachineDeployment) error {
	var names []string
	for _, deployment := range removed {
		names = append(names, deployment.Name)
	}
	return lifecycle.Waitf(v1alpha1.AwaitingReplacementReason, "MachineDeployment %s is no longer listed, and stays until the listed pools are ready", lifecycle.Listing(names)).
		WithFix("none is needed if they are coming up. To let it go sooner: slipway delete machinedeployment %s%s", strings.Join(names, " "), lifecycle.NamespaceFlag(removed[0]))
}

func deletingPool(deployment *v1alpha1.MachineDeployment) error {
	return lifecycle.Waitf(v1alpha1.DeletingPoolReason, "MachineDeployment %s is being deleted", deployment.Name)
}
