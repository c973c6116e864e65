package lifecycle

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"slipway.dev/slipway/api/v1alpha1"
)

// StatusWriter ends a reconcile: it stores the outcome in the status, and says when the next is due. All its fields may be left out.
type StatusWriter[T v1alpha1.Object] struct {
	// Summarize derives what remains of the status.
	Summarize func(T)
	// ResyncPeriod replaces Resync for an object that is ready. The cluster may be nil.
	ResyncPeriod func(T, *v1alpha1.Cluster) time.Duration
	// ClearCounts zeroes what changes with each of a parent's children. A change of those alone is stored at most once a second,
	// unless it is Urgent.
	ClearCounts func(T)
	Urgent      func(stored, current T) bool
	// Numerous is for a kind that has thousands of objects. None gets an event for being ready, or stores each try at a cloud that is down.
	Numerous bool
}

// unreported ends a reconcile of an object whose status is another plane's to write. Its error may be nil.
type unreported struct{ err error }

func (unreported) Error() string { return "another plane holds its cluster" }

func (w StatusWriter[T]) write(ctx context.Context, s *Scope[T], outcome error) (reconcile.Result, error) {
	if standingBy, ok := errors.AsType[unreported](outcome); ok {
		return requeue(Resync, standingBy.err)
	}
	outcome = s.explainCollision(s.Object, outcome)
	wait, waiting := errors.AsType[*Wait](outcome)
	switch {
	case waiting:
		w.describe(s, wait)
		if delay := w.batchDelay(s); delay > 0 {
			s.noteWrites()
			return requeue(min(wait.After, delay), nil)
		}
		if w.Numerous && s.onlyRetried() {
			return requeue(max(wait.After, Resync), nil)
		}
		return s.store(ctx, wait.After, nil)
	case apierrors.IsConflict(outcome) || apierrors.IsAlreadyExists(outcome): // The cache was stale, and the next reconcile knows better.
		if err := s.finish(ctx); !apierrors.IsConflict(err) {
			return requeue(staleRetry, client.IgnoreNotFound(err))
		}
		return requeue(staleRetry, nil)
	case outcome != nil:
		w.describe(s, Waitf(v1alpha1.ErrorReason, "%v", outcome))
		return s.store(ctx, Resync, outcome)
	}
	w.describe(s, nil)
	if w.ResyncPeriod != nil {
		return s.store(ctx, w.ResyncPeriod(s.Object, s.cluster), nil)
	}
	return s.store(ctx, Resync, nil)
}

func requeue(after time.Duration, err error) (reconcile.Result, error) {
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: after}, nil
}

// store writes the status of a reconcile that may have failed.
func (s *Scope[T]) store(ctx context.Context, next time.Duration, failure error) (reconcile.Result, error) {
	err := client.IgnoreNotFound(s.finish(ctx))
	if apierrors.IsConflict(err) {
		return requeue(staleRetry, failure)
	}
	if err == nil && failure == nil {
		s.noteWrites()
	}
	return requeue(next, errors.Join(failure, err))
}

func (w StatusWriter[T]) describe(s *Scope[T], wait *Wait) {
	s.describe(wait, !w.Numerous)
	if w.Summarize != nil {
		w.Summarize(s.Object)
	}
}

// batchDelay returns how long the write of a parent's status can wait, since only its counts and their wording have changed.
func (w StatusWriter[T]) batchDelay(s *Scope[T]) time.Duration {
	wait, left := s.Object.GetProgress().Waiting, PollInterval-s.Clock.Since(s.memoryOf(s.Object).savedAt)
	if w.ClearCounts == nil || left <= 0 || wait == nil || wait.Fix != "" || AboutResources(wait) || w.Urgent != nil && w.Urgent(s.stored, s.Object) {
		return 0
	}
	if !sameStatus(w.withoutCounts(s.stored), w.withoutCounts(s.Object)) || sameStatus(s.stored, s.Object) {
		return 0
	}
	return left
}

func (w StatusWriter[T]) withoutCounts(obj T) T {
	obj = withoutWording(obj)
	w.ClearCounts(obj)
	return obj
}

// withoutWording returns a copy of obj with no messages.
func withoutWording[T v1alpha1.Object](obj T) T {
	obj = Copy(obj)
	progress := obj.GetProgress()
	for i := range progress.Conditions {
		progress.Conditions[i].Message = ""
	}
	if progress.Waiting != nil {
		progress.Waiting.Message = ""
	}
	return obj
}

// AboutResources reports whether a wait passes on the problems in a ledger.
func AboutResources(wait *v1alpha1.Wait) bool {
	return wait.Reason == v1alpha1.ResourcesPendingReason || wait.Reason == v1alpha1.ResourcesBlockedReason
}

func idle(wait *Wait) bool {
	return wait.Reason == v1alpha1.PausedReason || wait.Reason == v1alpha1.MovingReason || wait.Reason == v1alpha1.HeldElsewhereReason
}

// SaveWait stores a wait now, ahead of steps that may be slow.
func (s *Scope[T]) SaveWait(ctx context.Context, wait *Wait) error {
	s.describe(wait, false)
	return s.Save(ctx)
}

// describe puts a wait, or the lack of one, in the status.
func (s *Scope[T]) describe(wait *Wait, announceReady bool) {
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
		if last != nil && announceReady {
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
