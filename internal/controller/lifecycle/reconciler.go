package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"slipway.dev/slipway/api/v1alpha1"
)

// Reconciler takes the objects of one kind through their life.
type Reconciler[T v1alpha1.Object] struct {
	Env *Env
	// New returns an empty object of the kind.
	New func() T
	// Build returns nil once the object is as its spec asks, and Teardown once
	// all that was made for it is gone. Until then they return a *Wait.
	Build, Teardown func(context.Context, *Scope[T]) error
	// Verify, which Clusters have, compares a cluster's ledgers with its cloud. If that is not conclusive, it says when to try again.
	Verify func(context.Context, *Scope[T]) (again time.Duration, _ error)
	// Prime, if set, adds to the edit that gives a new object its finalizer and ID, and so saves a write. The cluster may be nil.
	Prime func(T, *v1alpha1.Cluster)
	// Summarize, if set, derives what remains of the status.
	Summarize func(T)
}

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
	// versions are those that its writes have started from.
	versions []string
}

// staleRetry gives the cache time to catch up.
const staleRetry = 20 * time.Millisecond

// Reconcile implements reconcile.Reconciler.
func (r *Reconciler[T]) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	obj, err := r.read(ctx, request.NamespacedName)
	_, isMachine := v1alpha1.Object(obj).(*v1alpha1.Machine)
	if isMachine && apierrors.IsNotFound(err) {
		r.Env.untrack(request.NamespacedName, true)
	}
	if err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	deleting := obj.GetDeletionTimestamp() != nil
	if deleting && !controllerutil.ContainsFinalizer(obj, v1alpha1.Finalizer) {
		return reconcile.Result{}, nil
	}
	if r.Env.behind(obj) {
		return reconcile.Result{RequeueAfter: staleRetry}, nil
	}
	own, isCluster := v1alpha1.Object(obj).(*v1alpha1.Cluster)
	if !isCluster {
		r.Env.reconciles.add(clusterKey(obj), 1)
		defer r.Env.reconciles.add(clusterKey(obj), -1)
	}
	cluster, err := r.Env.clusterOf(ctx, obj)
	held := cluster == nil || cluster.HeldBy(r.Env.Plane)
	if err != nil {
		return reconcile.Result{}, err
	}
	s := &Scope[T]{Env: r.Env, Object: obj, stored: Copy(obj)}
	if !held && !isCluster {
		if err := s.standByMember(ctx, cluster); err != nil {
			return reconcile.Result{}, err
		}
		return reconcile.Result{RequeueAfter: Resync}, nil
	}
	if isCluster && (!held || !own.HeldBy(r.Env.Plane)) {
		err = s.standBy(ctx, own, cmp.Or(cluster, own))
	} else {
		err = r.step(ctx, s, cluster)
	}
	if err == nil && deleting {
		if isMachine {
			r.Env.untrack(request.NamespacedName, false)
		}
		if err = client.IgnoreNotFound(s.Edit(ctx, func() { controllerutil.RemoveFinalizer(obj, v1alpha1.Finalizer) })); err == nil {
			r.Env.forget(obj)
			return reconcile.Result{}, nil
		}
	}

	err = r.Env.explainCollision(obj, err)
	wait, waiting := errors.AsType[*Wait](err)
	stale := !waiting && (apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err))
	after := restOf(obj, cluster)
	switch {
	case stale:
		after, err = staleRetry, nil
	case waiting:
		after, err = wait.After, nil
	case err != nil:
		wait = Waitf("Error", "%v", err)
	}
	if !stale {
		s.describe(wait)
		if r.Summarize != nil {
			r.Summarize(obj)
		}
	}
	if later := s.putOff(); later > 0 && waiting {
		after = min(after, later)
	} else if waiting && s.crowdedOut(wait) {
		after = max(after, Resync)
	} else if saveErr := s.finish(ctx); apierrors.IsConflict(saveErr) {
		after, stale = staleRetry, true
	} else {
		err = errors.Join(err, client.IgnoreNotFound(saveErr))
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	if !stale {
		s.noteWrites()
	}
	return reconcile.Result{RequeueAfter: after}, nil
}

// read takes an object that is being deleted from the API server. The cache may
// show one that is long gone, whose teardown would fall on a successor of its name.
func (r *Reconciler[T]) read(ctx context.Context, key client.ObjectKey) (T, error) {
	cached, live := r.New(), r.New()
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

func (r *Reconciler[T]) step(ctx context.Context, s *Scope[T], cluster *v1alpha1.Cluster) error {
	obj := s.Object
	if err := checkSize(obj); err != nil {
		return err
	}
	own, isCluster := v1alpha1.Object(obj).(*v1alpha1.Cluster)
	if isCluster {
		cluster = own
	}
	// A pause keeps what has been made from losing its finalizer, and gives none to what is new.
	paused := cluster != nil && cluster.Spec.Paused
	if !paused || v1alpha1.ClaimedID(obj) != "" || obj.GetProgress().Membership != nil {
		err := s.claim(ctx, func() {
			if r.Prime != nil {
				r.Prime(obj, cluster)
			}
		})
		if obj.SetManagedFields(nil); err != nil { // With none, a write leaves them as they are.
			return err
		}
	}
	if machine, isMachine := v1alpha1.Object(obj).(*v1alpha1.Machine); isMachine && cluster != nil && v1alpha1.ClaimedID(obj) != "" {
		r.Env.track(machine, cluster)
	}
	if paused {
		return Paused(cluster)
	}
	s.cluster = cluster
	if err := r.checkOwnership(ctx, s); err != nil {
		return err
	}
	if err := s.guardSelf(ctx, cluster); err != nil {
		return err
	}
	if obj.GetDeletionTimestamp() != nil {
		return r.Teardown(ctx, s)
	}
	return r.Build(ctx, s)
}

// checkOwnership waits until the cloud agrees that the cluster is this plane's, and that the plane knows all its machines.
func (r *Reconciler[T]) checkOwnership(ctx context.Context, s *Scope[T]) error {
	cluster := s.cluster
	switch {
	case cluster == nil:
		return nil
	case r.Verify == nil:
		if err := r.Env.awaitVerification(cluster); err != nil {
			return err
		}
		return r.Env.checkMark(ctx, cluster, v1alpha1.IsReady(s.Object))
	case s.isNew:
		return r.Env.verify(cluster, func() (time.Duration, error) {
			if cluster.DeletionTimestamp == nil {
				r.Env.warnOfNamesakes(ctx, cluster)
			}
			return 0, nil
		})
	}
	if err := s.keepMark(ctx, cluster); err != nil {
		return err
	}
	return r.Env.verify(cluster, func() (time.Duration, error) { return r.Verify(ctx, s) })
}

func idle(wait *Wait) bool {
	return wait.Reason == PausedReason || wait.Reason == MovingReason || wait.Reason == HeldElsewhereReason
}

// NamespaceFlag returns what a command needs to reach obj's namespace.
func NamespaceFlag(obj client.Object) string {
	if obj.GetNamespace() == "default" || obj.GetNamespace() == "" {
		return ""
	}
	return " -n " + obj.GetNamespace()
}

// describe puts a wait, or the lack of one, in the status.
func (s *Scope[T]) describe(wait *Wait) {
	progress := s.Object.GetProgress()
	current := progress.ObservedGeneration == s.Object.GetGeneration() && (progress.Waiting != nil || v1alpha1.IsReady(s.Object))
	if wait != nil && wait.brief && current {
		return
	}
	progress.ObservedGeneration = s.Object.GetGeneration()
	// A pause or a move makes nothing less ready than it was.
	if wait == nil || !idle(wait) || s.Object.GetDeletionTimestamp() != nil ||
		!meta.IsStatusConditionTrue(progress.Conditions, v1alpha1.ReadyCondition) {
		s.Report(s.Object, v1alpha1.ReadyCondition, wait)
	}
	last := s.stored.GetProgress().Waiting
	if wait == nil {
		progress.Waiting = nil
		if _, isMachine := v1alpha1.Object(s.Object).(*v1alpha1.Machine); last != nil && !isMachine {
			s.Note(s.Object, "Ready", "It is ready.")
		}
		return
	}
	progress.Waiting = new(wait.Wait)
	progress.Waiting.Since = s.Now()
	if last != nil && last.Reason == wait.Reason {
		progress.Waiting.Since = last.Since
	} else if wait.Fix != "" && !idle(wait) {
		s.Warn(s.Object, wait.Reason, "%s", wait.Message)
	}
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
	s.saved.Store(s.Object.GetUID(), s.Clock.Now())
	return nil
}

func sameStatus(a, b v1alpha1.Object) bool {
	statusOf := func(obj v1alpha1.Object) any {
		return reflect.ValueOf(obj).Elem().FieldByName("Status").Addr().Interface()
	}
	return Same(statusOf(a), statusOf(b))
}

// finish stores the status. On a conflict most of it can be worked out again,
// but a refusal cannot, so the ledger is carried over to the newer object.
func (s *Scope[T]) finish(ctx context.Context) error {
	saveErr := s.Save(ctx)
	ledger, before := LedgerOf(s.Object), LedgerOf(s.stored)
	if !apierrors.IsConflict(saveErr) || Same(ledger, before) {
		return saveErr
	}
	const tries = 5
	for range tries {
		live := Empty(s.Object)
		if err := s.Live.Get(ctx, client.ObjectKeyFromObject(s.Object), live); err != nil {
			return err
		}
		if live.GetUID() != s.Object.GetUID() || !Same(LedgerOf(live), before) {
			break
		}
		ledger.DeepCopyInto(LedgerOf(live))
		if err := s.Client.Status().Update(ctx, live); err == nil {
			break
		} else if !apierrors.IsConflict(err) {
			return err
		}
	}
	return saveErr
}
