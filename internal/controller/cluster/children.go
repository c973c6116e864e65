package cluster

import (
	"cmp"
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/forecast"
	"slipway.dev/slipway/internal/validate"
)

// ensureControlPlane keeps the ControlPlane in line with the cluster's spec. It
// returns the release that pools may run, which follows once an upgrade is through.
func ensureControlPlane(ctx context.Context, s *scope) (v1alpha1.Version, error) {
	cluster := s.Object
	wanted, held := forecast.ControlPlaneOf(cluster), checkSecurity(ctx, s)
	if held == nil {
		held = awaitUpgradeSnapshot(ctx, s)
	}
	if held != nil { // No part of a change goes ahead of the rest.
		wanted.Sync = func(*v1alpha1.ControlPlane) {}
	}
	controlPlane, err := ensureChild(ctx, s, wanted)
	if err != nil {
		return "", err
	}
	cluster.Status.Version = cmp.Or(controlPlane.Status.Version, cluster.Status.Version)
	return cmp.Or(controlPlane.Status.AddonsVersion, cluster.Status.Version, cluster.Spec.Version), cmp.Or(held, await(controlPlane, v1alpha1.ControlPlaneNotReadyReason))
}

// checkSecurity also covers a running cluster, and a ControlPlane that is the user's to edit.
func checkSecurity(ctx context.Context, s *scope) error {
	var controlPlane v1alpha1.ControlPlane
	if s.Object.Spec.Security == (v1alpha1.Security{}) || s.Client.Get(ctx, client.ObjectKeyFromObject(s.Object), &controlPlane) != nil {
		return nil //nolint:nilerr // A new cluster has been vetted.
	}
	settings := ptr.Deref(s.Object.Spec.ControlPlane, controlPlane.Spec.ControlPlaneSettings)
	if mistakes := validate.RivalArgs(s.Object.Spec.Security, settings.ClusterConfiguration, "controlPlane"); mistakes != nil {
		return lifecycle.Waitf(v1alpha1.InvalidSpecReason, "%s: %s", mistakes[0].Field, mistakes[0].Message).WithFix("correct that, and apply it again. Until then the control plane stays as it is.")
	}
	return nil
}

func awaitUpgradeSnapshot(ctx context.Context, s *scope) error {
	var controlPlane v1alpha1.ControlPlane
	to := s.Object.Spec.Version
	if s.Object.Store() == nil || s.Client.Get(ctx, client.ObjectKeyFromObject(s.Object), &controlPlane) != nil || controlPlane.Spec.Version == "" || controlPlane.Spec.Version.Compare(to) >= 0 {
		return nil //nolint:nilerr // With no control plane, there is nothing to save.
	}
	return awaitSnapshot(ctx, s, v1alpha1.UpgradeTrigger, "the upgrade to "+string(to))
}

// ensurePools keeps one MachineDeployment for each pool in the cluster's spec.
func ensurePools(ctx context.Context, s *scope, version v1alpha1.Version) (outcome error) {
	for _, pool := range forecast.PoolsOf(s.Object, version) {
		deployment, err := ensureChild(ctx, s, pool)
		outcome = cmp.Or(outcome, err, await(deployment, v1alpha1.MachineDeploymentNotReadyReason))
	}
	// What is wrong with a listed pool comes first, unless that is only its not being ready.
	if wait, waiting := errors.AsType[*lifecycle.Wait](outcome); outcome != nil && (!waiting || wait.Fix != "") {
		return outcome
	}
	return cmp.Or(retirePools(ctx, s), outcome)
}

// ensureChild creates a child, or brings the one that has its name in line.
func ensureChild[T v1alpha1.Object](ctx context.Context, s *scope, wanted forecast.Child[T]) (T, error) {
	fresh, sync := wanted.Fresh, wanted.Sync
	cluster, child := s.Object, lifecycle.Empty(fresh)
	if err := s.Client.Get(ctx, client.ObjectKeyFromObject(fresh), child); apierrors.IsNotFound(err) {
		sync(fresh)
		return fresh, s.Client.Create(ctx, fresh)
	} else if err != nil {
		return child, err
	}
	if v1alpha1.ClusterOf(child) != cluster.Name || !family.Adoptable(cluster, child) {
		return child, lifecycle.Waitf(v1alpha1.NameTakenReason, "%s %s exists, and is not this cluster's", v1alpha1.KindOf(child), child.GetName()).
			WithFix("give the pool another name.")
	}
	if err := family.Adopt(ctx, s.Env, cluster, child); err != nil {
		return child, err
	}
	synced := lifecycle.Copy(child)
	if sync(synced); lifecycle.Same(synced, child) {
		return child, nil
	}
	return child, s.Patch(ctx, child, func() { sync(child) })
}

// await passes on what a child waits for.
func await(child v1alpha1.Object, reason string) error {
	if v1alpha1.IsReady(child) {
		return nil
	}
	message := "it has not yet acted on its spec"
	if progress := child.GetProgress(); progress.Waiting != nil && progress.ObservedGeneration == child.GetGeneration() {
		message = progress.Waiting.Message
	}
	return lifecycle.Waitf(reason, "%s %s: %s", v1alpha1.KindOf(child), child.GetName(), message)
}

// passOnTimeouts keeps the children of a cluster that is being deleted in line with its deletion settings.
func passOnTimeouts(ctx context.Context, s *scope) error {
	cluster := s.Object
	set := func(child v1alpha1.Object, name string, timeouts v1alpha1.MachineDeletion) error {
		if err := s.Client.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: name}, child); err != nil || !metav1.IsControlledBy(child, cluster) {
			return client.IgnoreNotFound(err)
		}
		return family.SetTimeouts(ctx, s.Env, child, timeouts)
	}
	for _, pool := range cluster.Spec.Workers {
		if err := set(&v1alpha1.MachineDeployment{}, cluster.PoolName(pool.Name), pool.Deletion); err != nil {
			return err
		}
	}
	if cluster.Spec.ControlPlane == nil {
		return nil
	}
	return set(&v1alpha1.ControlPlane{}, cluster.Name, cluster.Spec.ControlPlane.Deletion)
}
