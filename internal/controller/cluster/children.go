package cluster

import (
	"cmp"
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
)

// ensureControlPlane keeps the ControlPlane in line with the cluster's spec. It
// returns the release that pools may run, which follows once an upgrade is through.
func ensureControlPlane(ctx context.Context, p *pass) (v1alpha1.Version, error) {
	cluster := p.Object
	fresh := &v1alpha1.ControlPlane{ObjectMeta: family.ChildMeta(cluster, cluster.Name)}
	controlPlane, err := ensureChild(ctx, p, fresh, func(controlPlane *v1alpha1.ControlPlane) { SyncControlPlane(controlPlane, cluster) })
	if err != nil {
		return "", err
	}
	cluster.Status.Version = cmp.Or(controlPlane.Status.Version, cluster.Status.Version)
	return cmp.Or(controlPlane.Status.AddonsVersion, cluster.Status.Version, cluster.Spec.Version), await(controlPlane)
}

// SyncControlPlane gives a ControlPlane what its cluster's spec says of it.
func SyncControlPlane(controlPlane *v1alpha1.ControlPlane, cluster *v1alpha1.Cluster) {
	controlPlane.Spec.Version = cluster.Spec.Version
	if settings := cluster.Spec.ControlPlane; settings != nil {
		controlPlane.Spec.ControlPlaneSettings = *settings.DeepCopy()
	}
}

// SyncPool gives a MachineDeployment what its pool says of it. The version is for a pool that names none.
func SyncPool(deployment *v1alpha1.MachineDeployment, pool *v1alpha1.WorkerPool, version v1alpha1.Version) {
	pool, spec := pool.DeepCopy(), &deployment.Spec
	spec.Replicas, spec.Strategy, spec.PoolPolicy = cmp.Or(pool.Replicas, spec.Replicas), pool.Strategy, pool.PoolPolicy
	spec.Template.Spec = v1alpha1.MachineSpec{Version: cmp.Or(pool.Version, version), MachineSettings: pool.MachineSettings}
	syncAutoscaling(deployment, pool)
}

// ensurePools keeps one MachineDeployment for each pool in the cluster's spec.
func ensurePools(ctx context.Context, p *pass, version v1alpha1.Version) (outcome error) {
	cluster := p.Object
	for _, pool := range cluster.Spec.Workers {
		identity := map[string]string{v1alpha1.ClusterNameLabel: cluster.Name, v1alpha1.PoolLabel: pool.Name}
		fresh := &v1alpha1.MachineDeployment{ObjectMeta: family.ChildMeta(cluster, cluster.PoolName(pool.Name), identity)}
		fresh.Spec.Selector.MatchLabels, fresh.Spec.Template.Metadata.Labels = identity, identity
		deployment, err := ensureChild(ctx, p, fresh, func(deployment *v1alpha1.MachineDeployment) { SyncPool(deployment, &pool, version) })
		outcome = cmp.Or(outcome, err, await(deployment))
	}
	// What is wrong with a listed pool comes first, unless that is only its not being ready.
	if wait, waiting := errors.AsType[*lifecycle.Wait](outcome); outcome != nil && (!waiting || wait.Fix != "") {
		return outcome
	}
	return cmp.Or(retirePools(ctx, p), outcome)
}

// ensureChild applies sync to the child that has fresh's name, or else to fresh, which it then creates.
func ensureChild[T v1alpha1.Object](ctx context.Context, p *pass, fresh T, sync func(T)) (T, error) {
	cluster, child := p.Object, lifecycle.Empty(fresh)
	if err := p.Client.Get(ctx, client.ObjectKeyFromObject(fresh), child); apierrors.IsNotFound(err) {
		sync(fresh)
		return fresh, p.Client.Create(ctx, fresh)
	} else if err != nil {
		return child, err
	}
	if v1alpha1.ClusterOf(child) != cluster.Name || !family.Adoptable(cluster, child) {
		return child, lifecycle.Waitf("NameTaken", "%s %s exists, and is not this cluster's", v1alpha1.KindOf(child), child.GetName()).
			WithFix("give the pool another name.")
	}
	if err := family.Adopt(ctx, p.Env, cluster, child); err != nil {
		return child, err
	}
	synced := lifecycle.Copy(child)
	if sync(synced); lifecycle.Same(synced, child) {
		return child, nil
	}
	return child, p.Patch(ctx, child, func() { sync(child) })
}

// await passes on what a child waits for.
func await(child v1alpha1.Object) error {
	if v1alpha1.IsReady(child) {
		return nil
	}
	message := "it has not yet acted on its spec"
	if progress := child.GetProgress(); progress.Waiting != nil && progress.ObservedGeneration == child.GetGeneration() {
		message = progress.Waiting.Message
	}
	return lifecycle.Waitf(v1alpha1.KindOf(child)+"NotReady", "%s %s: %s", v1alpha1.KindOf(child), child.GetName(), message)
}
