package forecast

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
)

// Child is an object that a Cluster's spec calls for. The Cluster controller stores it, and Of works out what that does.
type Child[T v1alpha1.Object] struct {
	// Fresh is created, after Sync, if nothing has its name.
	Fresh T
	// Sync gives an object what the Cluster says of it, and leaves the rest.
	Sync func(T)
}

// ControlPlaneOf returns a cluster's ControlPlane.
func ControlPlaneOf(cluster *v1alpha1.Cluster) Child[*v1alpha1.ControlPlane] {
	return Child[*v1alpha1.ControlPlane]{
		Fresh: &v1alpha1.ControlPlane{ObjectMeta: family.ChildMeta(cluster, cluster.Name)},
		Sync: func(controlPlane *v1alpha1.ControlPlane) {
			controlPlane.Spec.Version, controlPlane.Spec.Access = cluster.Spec.Version, *cluster.Spec.Security.APIAccess.DeepCopy()
			if settings := cluster.Spec.ControlPlane; settings != nil {
				controlPlane.Spec.ControlPlaneSettings = *settings.DeepCopy()
			}
		},
	}
}

// PoolsOf returns a MachineDeployment for each pool that a cluster lists. The version is for those that name none.
func PoolsOf(cluster *v1alpha1.Cluster, version v1alpha1.Version) (pools []Child[*v1alpha1.MachineDeployment]) {
	for _, pool := range cluster.Spec.Workers {
		identity := map[string]string{v1alpha1.ClusterNameLabel: cluster.Name, v1alpha1.PoolLabel: pool.Name}
		fresh := &v1alpha1.MachineDeployment{ObjectMeta: family.ChildMeta(cluster, cluster.PoolName(pool.Name), identity)}
		fresh.Spec.Selector.MatchLabels, fresh.Spec.Template.Metadata.Labels = identity, identity
		pools = append(pools, Child[*v1alpha1.MachineDeployment]{fresh, func(deployment *v1alpha1.MachineDeployment) {
			pool, spec := pool.DeepCopy(), &deployment.Spec
			spec.Replicas, spec.Strategy, spec.PoolPolicy = cmp.Or(pool.Replicas, spec.Replicas), pool.Strategy, pool.PoolPolicy
			spec.Template.Spec = v1alpha1.MachineSpec{Version: cmp.Or(pool.Version, version), MachineSettings: pool.MachineSettings}
			syncAutoscaling(deployment, pool)
		}})
	}
	return pools
}

// RemovedPools returns those of some MachineDeployments that a cluster made, and no longer lists.
func RemovedPools(cluster *v1alpha1.Cluster, deployments []*v1alpha1.MachineDeployment) (removed []*v1alpha1.MachineDeployment) {
	for _, deployment := range deployments {
		listed := slices.ContainsFunc(cluster.Spec.Workers, func(pool v1alpha1.WorkerPool) bool { return cluster.PoolName(pool.Name) == deployment.Name })
		if !listed && metav1.IsControlledBy(deployment, cluster) {
			removed = append(removed, deployment)
		}
	}
	return removed
}
