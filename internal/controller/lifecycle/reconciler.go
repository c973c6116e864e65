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
	Build, Teardown func(context.Context, *Pass[T]) error
	// Verify, which Clusters have, compares a cluster's ledgers with its cloud. If that is not conclusive, it says when to try again.
	Verify func(context.Context, *Pass[T]) (again time.Duration, _ error)
	// Prime, if set, adds to the edit that gives a new object its finalizer and ID, and so saves a write. The cluster may be nil.
	Prime func(T, *v1alpha1.Cluster)
	// Summarize, if set, derives what remains of the status.
	Summarize func(T)
}

// Pass is one look at one object. Steps change the status in memory, and the pass stores it once.
type Pass[T v1alpha1.Object] struct {
	*Env
	Object T
	// stored has the status that the API had at the last read or write.
	stored T
	opened opened
	// cluster is the object's own, or the object itself, or nil.
	cluster *v1alpha1.Cluster
	// isNew is true in the pass that gives the object its ID.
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
		r.Env.passes.add(clusterKey(obj), 1)
		defer r.Env.passes.add(clusterKey(obj), -1)
	}
	cluster, err := r.Env.clusterOf(ctx, obj)
	held := cluster == nil || cluster.HeldBy(r.Env.Plane)
	if err != nil {
		return reconcile.Result{}, err
	}
	pass := &Pass[T]{Env: r.Env, Object: obj, stored: Copy(obj)}
	if !held && !isCluster {
		if err := pass.standByMember(ctx, cluster); err != nil {
			return reconcile.Result{}, err
		}
		return reconcile.Result{RequeueAfter: Resync}, nil
	}
	if isCluster && (!held || !own.HeldBy(r.Env.Plane)) {
		err = pass.standBy(ctx, own, cmp.Or(cluster, own))
	} else {
		err = r.step(ctx, pass, cluster)
	}
	if err == nil && deleting {
		if isMachine {
			r.Env.untrack(request.NamespacedName, false)
		}
		if err = client.IgnoreNotFound(pass.Edit(ctx, func() { controllerutil.RemoveFinalizer(obj, v1alpha1.Finalizer) })); err == nil {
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
		pass.describe(wait)
		if r.Summarize != nil {
			r.Summarize(obj)
		}
	}
	if later := pass.putOff(); later > 0 && waiting {
		after = min(after, later)
	} else if waiting && pass.crowdedOut(wait) {
		after = max(after, Resync)
	} else if saveErr := pass.finish(ctx); apierrors.IsConflict(saveErr) {
		after, stale = staleRetry, true
	} else {
		err = errors.Join(err, client.IgnoreNotFound(saveErr))
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	if !stale {
		pass.noteWrites()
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
		// The successor gets its own pass once the cache has it, so that no pass sees an older state than the one before.
		err = apierrors.NewNotFound(schema.GroupResource{Group: v1alpha1.GroupVersion.Group}, key.Name)
	}
	return live, err
}

func (r *Reconciler[T]) step(ctx context.Context, pass *Pass[T], cluster *v1alpha1.Cluster) error {
	obj := pass.Object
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
		err := pass.claim(ctx, func() {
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
	pass.cluster = cluster
	if err := r.checkOwnership(ctx, pass); err != nil {
		return err
	}
	if err := pass.guardSelf(ctx, cluster); err != nil {
		return err
	}
	if obj.GetDeletionTimestamp() != nil {
		return r.Teardown(ctx, pass)
	}
	return r.Build(ctx, pass)
}

// checkOwnership waits until the cloud agrees that the cluster is this plane's, and that the plane knows all its machines.
func (r *Reconciler[T]) checkOwnership(ctx context.Context, pass *Pass[T]) error {
	cluster := pass.cluster
	switch {
	case cluster == nil:
		return nil
	case r.Verify == nil:
		if err := r.Env.awaitVerification(cluster); err != nil {
			return err
		}
		return r.Env.checkMark(ctx, cluster, v1alpha1.IsReady(pass.Object))
	case pass.isNew:
		return r.Env.verify(cluster, func() (time.Duration, error) {
			if cluster.DeletionTimestamp == nil {
				r.Env.warnOfNamesakes(ctx, cluster)
			}
			return 0, nil
		})
	}
	if err := pass.keepMark(ctx, cluster); err != nil {
		return err
	}
	return r.Env.verify(cluster, func() (time.Duration, error) { return r.Verify(ctx, pass) })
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
func (p *Pass[T]) describe(wait *Wait) {
	progress := p.Object.GetProgress()
	current := progress.ObservedGeneration == p.Object.GetGeneration() && (progress.Waiting != nil || v1alpha1.IsReady(p.Object))
	if wait != nil && wait.brief && current {
		return
	}
	progress.ObservedGeneration = p.Object.GetGeneration()
	// A pause or a move makes nothing less ready than it was.
	if wait == nil || !idle(wait) || p.Object.GetDeletionTimestamp() != nil ||
		!meta.IsStatusConditionTrue(progress.Conditions, v1alpha1.ReadyCondition) {
		p.Report(p.Object, v1alpha1.ReadyCondition, wait)
	}
	last := p.stored.GetProgress().Waiting
	if wait == nil {
		progress.Waiting = nil
		if _, isMachine := v1alpha1.Object(p.Object).(*v1alpha1.Machine); last != nil && !isMachine {
			p.Note(p.Object, "Ready", "It is ready.")
		}
		return
	}
	progress.Waiting = new(wait.Wait)
	progress.Waiting.Since = p.Now()
	if last != nil && last.Reason == wait.Reason {
		progress.Waiting.Since = last.Since
	} else if wait.Fix != "" && !idle(wait) {
		p.Warn(p.Object, wait.Reason, "%s", wait.Message)
	}
}

// Edit stores an edit of the object's metadata or spec.
func (p *Pass[T]) Edit(ctx context.Context, edit func()) error {
	p.versions = append(p.versions, p.Object.GetResourceVersion())
	return p.Patch(ctx, p.Object, edit)
}

// Save stores the status now, unless the object has changed since it was read.
func (p *Pass[T]) Save(ctx context.Context) error {
	if sameStatus(p.stored, p.Object) {
		return nil
	}
	// The answer would replace the ledger entries that the engine is working on.
	sent := Copy(p.Object)
	p.versions = append(p.versions, sent.GetResourceVersion())
	if err := p.Client.Status().Update(ctx, sent); err != nil {
		return err
	}
	p.Object.SetResourceVersion(sent.GetResourceVersion())
	p.stored = Copy(p.Object)
	p.saved.Store(p.Object.GetUID(), p.Clock.Now())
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
func (p *Pass[T]) finish(ctx context.Context) error {
	saveErr := p.Save(ctx)
	ledger, before := LedgerOf(p.Object), LedgerOf(p.stored)
	if !apierrors.IsConflict(saveErr) || Same(ledger, before) {
		return saveErr
	}
	const tries = 5
	for range tries {
		live := Empty(p.Object)
		if err := p.Live.Get(ctx, client.ObjectKeyFromObject(p.Object), live); err != nil {
			return err
		}
		if live.GetUID() != p.Object.GetUID() || !Same(LedgerOf(live), before) {
			break
		}
		ledger.DeepCopyInto(LedgerOf(live))
		if err := p.Client.Status().Update(ctx, live); err == nil {
			break
		} else if !apierrors.IsConflict(err) {
			return err
		}
	}
	return saveErr
}
