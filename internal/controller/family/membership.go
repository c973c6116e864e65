// Package family finds who belongs to whom: the members of a Cluster, and the
// children of a MachineDeployment or MachineSet.
package family

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
)

// Freshness says where to read from.
type Freshness bool

// A decision is worked out from the cache, and again from the API server before it is acted on.
const (
	Cached Freshness = false
	Live   Freshness = true
)

func (f Freshness) reader(env *lifecycle.Env) client.Reader {
	if f == Live {
		return env.Live
	}
	return env.Client
}

// FindCluster returns the Cluster that obj belongs to, or nil if it names none or that one does not exist.
func FindCluster(ctx context.Context, env *lifecycle.Env, from Freshness, obj v1alpha1.Object) (*v1alpha1.Cluster, error) {
	name := v1alpha1.ClusterOf(obj)
	if name == "" {
		return nil, nil
	}
	var cluster v1alpha1.Cluster
	if err := from.reader(env).Get(ctx, client.ObjectKey{Namespace: obj.GetNamespace(), Name: name}, &cluster); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return &cluster, nil
}

// Resolve returns the Cluster that obj belongs to, or nil if it names none. It
// waits if that is unclear, or if the cluster is missing.
func Resolve(ctx context.Context, env *lifecycle.Env, obj v1alpha1.Object) (*v1alpha1.Cluster, error) {
	labelled, err := v1alpha1.LabelledCluster(obj.GetLabels())
	if err != nil {
		return nil, lifecycle.Waitf(v1alpha1.LabelsDisagreeReason, "%v", err).WithFix("make the labels agree, or keep only one.")
	}
	name := v1alpha1.ClusterOf(obj)
	if pinned := obj.GetProgress().Membership; pinned != nil && pinned.ClusterName != labelled {
		return nil, lifecycle.Waitf(v1alpha1.MembershipChangedReason, "it was made for cluster %q, but its labels now name %q", name, labelled).
			WithFix("put label %s back as it was: nothing can move between clusters.", v1alpha1.ClusterNameLabel)
	}
	cluster, err := FindCluster(ctx, env, Cached, obj)
	if err == nil && cluster == nil && name != "" {
		return nil, lifecycle.Waitf(v1alpha1.ClusterNotFoundReason, "namespace %s has no cluster %s", obj.GetNamespace(), name).
			WithFix("create that cluster, or delete this object.")
	}
	return cluster, err
}

// Ending reports whether obj's cluster or namespace is being deleted, or gone,
// as the API server has it now. It returns the cluster too, if that exists.
func Ending(ctx context.Context, env *lifecycle.Env, obj v1alpha1.Object) (bool, *v1alpha1.Cluster, error) {
	cluster, err := FindCluster(ctx, env, Live, obj)
	if err != nil {
		return false, nil, err
	}
	if cluster == nil && v1alpha1.ClusterOf(obj) != "" || cluster != nil && cluster.DeletionTimestamp != nil {
		return true, cluster, nil
	}
	var namespace corev1.Namespace
	err = env.Live.Get(ctx, client.ObjectKey{Name: obj.GetNamespace()}, &namespace)
	return namespace.DeletionTimestamp != nil, cluster, err
}

// Admit is called before anything is made for a member. It waits if the cluster
// is ending. Otherwise the member existed before the cluster's delete was asked
// for, so that delete is sure to find it, and wait for it. The cluster is the one
// that the reconcile has seen, which a later one of its name cannot stand in for.
func Admit[T v1alpha1.Object](ctx context.Context, s *lifecycle.Scope[T], cluster *v1alpha1.Cluster) error {
	ending, live, err := Ending(ctx, s.Env, s.Object)
	if err != nil {
		return err
	}
	if ending || cluster != nil && cluster.UID != live.UID {
		return lifecycle.Waitf(v1alpha1.ClusterDeletingReason, "its cluster or namespace is being deleted, so nothing more is made")
	}
	if _, named := v1alpha1.Object(s.Object).(*v1alpha1.ControlPlane); named || s.Object.GetProgress().Membership != nil {
		return nil
	}
	s.Object.GetProgress().Membership = &v1alpha1.Membership{ClusterName: v1alpha1.ClusterOf(s.Object)}
	if lifecycle.LedgerOf(s.Object) != nil {
		return nil // It is stored with the first intent.
	}
	return s.Save(ctx)
}
