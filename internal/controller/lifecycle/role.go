package lifecycle

import (
	"cmp"
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
)

// Role is a kind's part in a cluster: it is the cluster, or a member, or a member that has a host.
type Role[T v1alpha1.Object] interface {
	// Begin counts a reconcile as under way.
	Begin(*Env, T) (end func())
	// CheckHolder waits unless this plane holds the object's cluster, which is nil or as the cache has it. It sets the scope's cluster.
	CheckHolder(ctx context.Context, s *Scope[T], cached *v1alpha1.Cluster) error
	// Track remembers an object that has its ID, and Untrack forgets it: after its teardown, or because it has vanished.
	Track(*Scope[T])
	Untrack(e *Env, key client.ObjectKey, vanished bool)
	// CheckOwnership waits until the cloud agrees that the cluster is this plane's, and that the plane knows all its machines.
	CheckOwnership(context.Context, *Scope[T]) error
}

type untracked[T v1alpha1.Object] struct{}

func (untracked[T]) Track(*Scope[T]) {}

func (untracked[T]) Untrack(*Env, client.ObjectKey, bool) {}

// ClusterRole is the Role of a Cluster.
type ClusterRole struct {
	untracked[*v1alpha1.Cluster]
	// Verify compares a cluster's ledgers with its cloud. If that is not conclusive, it says when to try again.
	Verify func(context.Context, *Scope[*v1alpha1.Cluster]) (again time.Duration, _ error)
}

// Begin implements Role.
func (ClusterRole) Begin(*Env, *v1alpha1.Cluster) func() { return func() {} }

// CheckHolder implements Role.
func (ClusterRole) CheckHolder(ctx context.Context, s *Scope[*v1alpha1.Cluster], cached *v1alpha1.Cluster) error {
	s.cluster = s.Object
	if cached = cmp.Or(cached, s.Object); cached.HeldBy(s.Plane) && s.Object.HeldBy(s.Plane) {
		return nil
	}
	return s.standBy(ctx, s.Object, cached)
}

// Untrack implements Role.
func (ClusterRole) Untrack(e *Env, key client.ObjectKey, _ bool) { e.stopWatch(key) }

// CheckOwnership implements Role.
func (r ClusterRole) CheckOwnership(ctx context.Context, s *Scope[*v1alpha1.Cluster]) error {
	cluster := s.Object
	if s.isNew {
		return s.verify(cluster, func() (time.Duration, error) {
			if cluster.DeletionTimestamp == nil {
				s.warnOfNamesakes(ctx, cluster)
			}
			return 0, nil
		})
	}
	if err := s.keepMark(ctx, cluster); err != nil {
		return err
	}
	return s.verify(cluster, func() (time.Duration, error) { return r.Verify(ctx, s) })
}

// MemberRole is the Role of an object that may belong to a cluster.
type MemberRole[T v1alpha1.Object] struct{ untracked[T] }

// Begin implements Role.
func (MemberRole[T]) Begin(e *Env, obj T) func() {
	cluster := clusterKey(obj)
	e.reconciles.add(cluster, 1)
	return func() { e.reconciles.add(cluster, -1) }
}

// CheckHolder implements Role.
func (MemberRole[T]) CheckHolder(ctx context.Context, s *Scope[T], cached *v1alpha1.Cluster) error {
	s.cluster = cached
	if cached == nil || cached.HeldBy(s.Plane) {
		return nil
	}
	return unreported{s.standByMember(ctx, cached)}
}

// CheckOwnership implements Role.
func (MemberRole[T]) CheckOwnership(ctx context.Context, s *Scope[T]) error {
	if s.cluster == nil {
		return nil
	}
	if err := s.awaitVerification(s.cluster); err != nil {
		return err
	}
	return s.checkMark(ctx, s.cluster, v1alpha1.IsReady(s.Object))
}

// MachineRole is the Role of a Machine, which is missed if it goes with no teardown.
type MachineRole struct{ MemberRole[*v1alpha1.Machine] }

// Track implements Role.
func (MachineRole) Track(s *Scope[*v1alpha1.Machine]) {
	if s.cluster != nil && v1alpha1.ClaimedID(s.Object) != "" {
		s.trackMachine(s.Object, s.cluster)
	}
}

// Untrack implements Role.
func (MachineRole) Untrack(e *Env, key client.ObjectKey, vanished bool) {
	e.untrackMachine(key, vanished)
}
