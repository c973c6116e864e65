package collector

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"slipway.dev/slipway/internal/kinds"
)

func isPolicy(finalizer string) bool {
	return finalizer == metav1.FinalizerOrphanDependents || finalizer == metav1.FinalizerDeleteDependents
}

func hasPolicy(obj client.Object) bool {
	return obj.GetDeletionTimestamp() != nil && slices.ContainsFunc(obj.GetFinalizers(), isPolicy)
}

// addPropagation removes the finalizers that a propagation policy leaves.
// Foreground needs no work: every parent outlives its children anyway.
func (c collector) addPropagation(mgr manager.Manager, kind kinds.Kind) error {
	return builder.ControllerManagedBy(mgr).Named(kind.Singular()+"-propagation").
		For(kind.New(), builder.WithPredicates(predicate.NewPredicateFuncs(hasPolicy))).
		Complete(reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
			owner := kind.New()
			if err := c.live.Get(ctx, request.NamespacedName, owner); err != nil || !hasPolicy(owner) {
				return reconcile.Result{}, client.IgnoreNotFound(err)
			}
			if controllerutil.ContainsFinalizer(owner, metav1.FinalizerOrphanDependents) {
				if err := c.orphanChildren(ctx, owner); err != nil {
					return againIfStale(err)
				}
			}
			owner.SetFinalizers(slices.DeleteFunc(owner.GetFinalizers(), isPolicy))
			return againIfStale(c.client.Update(ctx, owner))
		}))
}

// againIfStale keeps a conflict, which is routine, out of the log.
func againIfStale(err error) (reconcile.Result, error) {
	if apierrors.IsConflict(err) {
		return reconcile.Result{RequeueAfter: 20 * time.Millisecond}, nil
	}
	return reconcile.Result{}, client.IgnoreNotFound(err)
}

func (c collector) orphanChildren(ctx context.Context, owner client.Object) error {
	refersToOwner := func(reference metav1.OwnerReference) bool { return reference.UID == owner.GetUID() }
	for _, kind := range kinds.All {
		err := c.each(ctx, kind.NewList(), owner.GetNamespace(), func(child client.Object) error {
			if !slices.ContainsFunc(child.GetOwnerReferences(), refersToOwner) {
				return nil
			}
			child.SetOwnerReferences(slices.DeleteFunc(child.GetOwnerReferences(), refersToOwner))
			return client.IgnoreNotFound(c.client.Update(ctx, child))
		})
		if err != nil {
			return err
		}
	}
	return nil
}
