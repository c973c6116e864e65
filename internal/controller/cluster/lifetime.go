package cluster

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/history"
	"slipway.dev/slipway/internal/protection"
)

// expire keeps the clock of spec.ttl, and deletes the cluster when that has run out. The clock of
// one that may not be deleted does not run, so that to lift a protection is never to delete.
func expire(ctx context.Context, s *scope) error {
	cluster := s.Object
	if cluster.Spec.TTL == nil {
		cluster.Status.Lifetime = nil
		return nil
	}
	machines, err := family.Members[*v1alpha1.Machine](ctx, s.Env, family.Cached, cluster, client.UnsafeDisableDeepCopy)
	if err != nil {
		return err
	}
	lifetime := cmp.Or(cluster.Status.Lifetime, &v1alpha1.Lifetime{})
	cluster.Status.Lifetime = lifetime
	protected := v1alpha1.Protected(cluster) || slices.ContainsFunc(machines, func(machine *v1alpha1.Machine) bool { return v1alpha1.Protected(machine) })
	if protected || cluster.Annotations[v1alpha1.SelfHostedAnnotation] != "" || lifecycle.RestoredCopy(cluster) {
		lifetime.Since = metav1.Time{}
		return nil
	}
	if lifetime.Since.IsZero() {
		lifetime.Since = s.Now()
	}
	// With no finalizer the delete would be refused, and the next stage puts that back.
	if cluster.Spec.Paused || s.Clock.Now().Before(cluster.ExpiresAt()) || protection.LacksFinalizer(cluster) {
		return nil
	}
	// An extension that the cache has not seen makes this a conflict.
	unchanged := client.Preconditions{UID: new(cluster.UID), ResourceVersion: new(cluster.ResourceVersion)}
	if err := s.Client.Delete(ctx, cluster.DeepCopy(), unchanged); err != nil {
		return err
	}
	s.Record(ctx, cluster, history.Event(v1alpha1.HistoryEvent{Time: s.Now(), Action: v1alpha1.DeleteAction, By: "spec.ttl"}))
	s.Note(cluster, "Expired", "Its ttl has run out, so it is deleted.")
	return lifecycle.Waitf(v1alpha1.DeletingReason, "its ttl has run out").Poll(lifecycle.PollInterval)
}
