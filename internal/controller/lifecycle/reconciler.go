package lifecycle

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"slipway.dev/slipway/api/v1alpha1"
)

// Reconciler takes the objects of one kind through their life.
type Reconciler[T v1alpha1.Object] struct {
	Env  *Env
	Role Role[T]
	// Build returns nil once the object is as its spec asks, and Teardown once
	// all that was made for it is gone. Until then they return a *Wait.
	// A kind with no Teardown gets no finalizer.
	Build, Teardown func(context.Context, *Scope[T]) error
	// Prepare, if set, comes before the object is claimed, so nothing holds the delete of one that has never passed it.
	Prepare func(context.Context, *Scope[T]) error
	// Prime, if set, adds to the edit that gives a new object its finalizer and ID, and so saves a write.
	Prime  func(T)
	Status StatusWriter[T]
}

// ErrGone ends the reconcile of an object that has deleted itself, and has no finalizer.
var ErrGone = errors.New("it is gone")

// staleRetry gives the cache time to catch up.
const staleRetry = 20 * time.Millisecond

// Reconcile implements reconcile.Reconciler.
func (r *Reconciler[T]) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	obj, err := r.read(ctx, request.NamespacedName)
	if apierrors.IsNotFound(err) {
		r.Role.Untrack(r.Env, request.NamespacedName, true)
	}
	if err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	deleting := obj.GetDeletionTimestamp() != nil
	if deleting && (r.Teardown == nil || !controllerutil.ContainsFinalizer(obj, v1alpha1.Finalizer)) {
		return reconcile.Result{}, nil
	}
	if r.Env.behind(obj) {
		return reconcile.Result{RequeueAfter: staleRetry}, nil
	}

	defer r.Role.Begin(r.Env, obj)()
	cluster, err := r.Env.clusterOf(ctx, obj)
	if err != nil {
		return reconcile.Result{}, err
	}
	s := &Scope[T]{Env: r.Env, Object: obj, stored: Copy(obj)}
	outcome := r.runStages(ctx, s, cluster)
	if r.Teardown == nil && outcome == nil { // Nothing tells when it goes, and it has no more use for a memory.
		defer r.Env.forget(obj)
	}
	if outcome == nil && deleting || errors.Is(outcome, ErrGone) {
		r.Env.forget(obj)
		return reconcile.Result{}, nil
	}
	return r.Status.write(ctx, s, outcome)
}

// runStages stops at the first that waits or fails.
func (r *Reconciler[T]) runStages(ctx context.Context, s *Scope[T], cachedCluster *v1alpha1.Cluster) error {
	if err := r.Role.CheckHolder(ctx, s, cachedCluster); err != nil {
		return err
	}
	r.Role.Track(s) // One that has its ID already may vanish before this reconcile gets to its claim.
	if err := checkSize(s.Object); err != nil {
		return err
	}
	s.recordRequest(ctx)
	var unprepared error
	if r.Prepare != nil && s.Object.GetDeletionTimestamp() == nil {
		unprepared = r.Prepare(ctx, s)
	}
	// One that has been taken up goes on as far as its members need to be healed.
	if _, waiting := errors.AsType[*Wait](unprepared); unprepared != nil && (!waiting || v1alpha1.ClaimedID(s.Object) == "") {
		return unprepared
	}
	if err := r.claim(ctx, s); err != nil {
		return err
	}
	if s.paused() {
		return Paused(s.cluster)
	}
	if err := r.Role.CheckOwnership(ctx, s); err != nil {
		return err
	}
	if err := s.guardSelf(ctx, s.cluster); err != nil {
		return err
	}
	if unprepared != nil {
		return unprepared
	}
	if s.Object.GetDeletionTimestamp() == nil {
		return r.Build(ctx, s)
	}
	if err := r.Teardown(ctx, s); err != nil {
		return err
	}
	s.recordEnd(ctx)
	r.Role.Untrack(r.Env, client.ObjectKeyFromObject(s.Object), false)
	return client.IgnoreNotFound(s.Edit(ctx, func() { controllerutil.RemoveFinalizer(s.Object, v1alpha1.Finalizer) }))
}

// claim gives the object its finalizer and ID. A pause keeps what has been made from losing those, and gives none to what is new.
func (r *Reconciler[T]) claim(ctx context.Context, s *Scope[T]) error {
	obj := s.Object
	if r.Teardown == nil || s.paused() && v1alpha1.ClaimedID(obj) == "" && obj.GetProgress().Membership == nil {
		return nil
	}
	err := s.claim(ctx, func() {
		if r.Prime != nil {
			r.Prime(obj)
		}
	})
	obj.SetManagedFields(nil) // With none, a write leaves them as they are.
	if err == nil {
		r.Role.Track(s)
	}
	return err
}

// read takes an object that is being deleted from the API server. The cache may
// show one that is long gone, whose teardown would fall on a successor of its name.
func (r *Reconciler[T]) read(ctx context.Context, key client.ObjectKey) (T, error) {
	var none T
	cached, live := Empty(none), Empty(none)
	if err := r.Env.Client.Get(ctx, key, cached); err != nil || cached.GetDeletionTimestamp() == nil {
		return cached, err
	}
	err := r.Env.Live.Get(ctx, key, live)
	if err == nil && live.GetUID() != cached.GetUID() {
		// The successor gets its own reconcile once the cache has it, so that no reconcile sees an older state than the one before.
		err = apierrors.NewNotFound(schema.GroupResource{Group: v1alpha1.GroupVersion.Group}, key.Name)
	}
	return live, err
}
