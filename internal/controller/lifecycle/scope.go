package lifecycle

import (
	"context"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
)

// Scope is one reconcile of one object. Steps change the status in memory, and the reconcile stores it once.
type Scope[T v1alpha1.Object] struct {
	*Env
	Object T
	// stored has the status that the API had at the last read or write.
	stored T
	opened opened
	// cluster is the object's own, or the object itself, or nil.
	cluster *v1alpha1.Cluster
	// isNew is true in the reconcile that gives the object its ID.
	isNew bool
	// withCluster is true in a teardown that is part of its cluster's.
	withCluster bool
	// versions are those that its writes have started from.
	versions []string
}

// Edit stores an edit of the object's metadata or spec.
func (s *Scope[T]) Edit(ctx context.Context, edit func()) error {
	s.versions = append(s.versions, s.Object.GetResourceVersion())
	return s.Patch(ctx, s.Object, edit)
}

// Save stores the status now, unless the object has changed since it was read.
func (s *Scope[T]) Save(ctx context.Context) error {
	if sameStatus(s.stored, s.Object) {
		return nil
	}
	// The answer would replace the ledger entries that the engine is working on.
	sent := Copy(s.Object)
	s.versions = append(s.versions, sent.GetResourceVersion())
	if err := s.Client.Status().Update(ctx, sent); err != nil {
		return err
	}
	s.Object.SetResourceVersion(sent.GetResourceVersion())
	s.stored = Copy(s.Object)
	s.memoryOf(s.Object).savedAt = s.Clock.Now()
	return nil
}

func sameStatus(a, b v1alpha1.Object) bool {
	statusOf := func(obj v1alpha1.Object) any {
		return reflect.ValueOf(obj).Elem().FieldByName("Status").Addr().Interface()
	}
	return Same(statusOf(a), statusOf(b))
}

// Replace takes the metadata and spec of a later version of the object, which this reconcile has stored.
func (s *Scope[T]) Replace(stored T) {
	s.versions = append(s.versions, s.Object.GetResourceVersion())
	for _, part := range []string{"ObjectMeta", "Spec"} {
		reflect.ValueOf(s.Object).Elem().FieldByName(part).Set(reflect.ValueOf(stored).Elem().FieldByName(part))
	}
	s.Object.SetManagedFields(nil)
	s.memoryOf(s.Object).recordedGeneration = stored.GetGeneration() // Nobody has asked for that one.
}

func (s *Scope[T]) paused() bool { return s.cluster != nil && s.cluster.Spec.Paused }

// WhileWanted is for a step that may take minutes. Its context ends when the object is deleted, or its cluster deleted, paused or moved, so none of those waits for it.
func (s *Scope[T]) WhileWanted(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := context.WithTimeout(ctx, time.Hour)
	if s.Serial {
		return ctx, stop
	}
	own, itsCluster := client.ObjectKeyFromObject(s.Object), clusterKey(s.Object)
	obj := Empty(s.Object)
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		var cluster v1alpha1.Cluster
		if s.Client.Get(ctx, own, obj) != nil || obj.GetDeletionTimestamp() != nil || s.Client.Get(ctx, itsCluster, &cluster) != nil ||
			cluster.DeletionTimestamp != nil || cluster.Spec.Paused || !cluster.HeldBy(s.Plane) {
			stop()
		}
	}, PollInterval/2)
	return ctx, stop
}
