package cluster

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/history"
)

// expire keeps the clock of spec.ttl, and deletes the cluster when that has run out. The clock of
// one that may not be deleted does not run, so that to lift a protection is never to delete.
func expire(ctx context.Context, s *scope) error {
	cluster := s.Object
	if cluster.Spec.TTL == nil || v1alpha1.Protected(cluster) || cluster.Annotations[v1alpha1.SelfHostedAnnotation] != "" || lifecycle.RestoredCopy(cluster) {
		cluster.Status.Lifetime = nil
		return nil
	}
	if cluster.Status.Lifetime == nil {
		cluster.Status.Lifetime = &v1alpha1.Lifetime{Since: s.Now()}
	}
	if cluster.Spec.Paused || s.Clock.Now().Before(cluster.ExpiresAt()) {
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
