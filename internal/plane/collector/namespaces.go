// Package collector does for the embedded plane the two jobs of a
// kube-controller-manager that Slipway's users would miss: it empties deleted
// namespaces, and honours the propagation policy of a delete.
package collector

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"slipway.dev/slipway/internal/kinds"
)

// NamespaceFinalizer holds a namespace until it is empty.
const NamespaceFinalizer = "slipway.dev/contents"

type collector struct {
	client client.Client
	live   client.Reader
}

// Add adds the collector's controllers to a manager.
func Add(mgr manager.Manager) error {
	c := collector{client: mgr.GetClient(), live: mgr.GetAPIReader()}
	err := builder.ControllerManagedBy(mgr).For(&corev1.Namespace{}).Complete(reconcile.AsReconciler(c.client, reconcile.ObjectReconciler[*corev1.Namespace](c)))
	for _, kind := range kinds.All {
		err = errors.Join(err, c.addPropagation(mgr, kind))
	}
	return err
}

// Reconcile marks all that is in a deleted namespace at once, as Kubernetes does.
func (c collector) Reconcile(ctx context.Context, namespace *corev1.Namespace) (reconcile.Result, error) {
	if namespace.DeletionTimestamp == nil {
		return reconcile.Result{}, nil
	}
	lists := []client.ObjectList{&corev1.SecretList{}, &corev1.ConfigMapList{}, &corev1.EventList{}}
	for _, kind := range kinds.All {
		lists = append(lists, kind.NewList())
	}
	left := 0
	for _, list := range lists {
		err := c.each(ctx, list, namespace.Name, func(obj client.Object) error {
			if left++; obj.GetDeletionTimestamp() != nil {
				return nil
			}
			// A protected Machine is refused, and must not hold up the rest.
			if err := c.client.Delete(ctx, obj); !apierrors.IsForbidden(err) {
				return client.IgnoreNotFound(err)
			}
			return nil
		})
		if err != nil {
			return reconcile.Result{}, err
		}
	}
	// A create that was admitted just before the delete may still be on its way.
	if left > 0 || time.Since(namespace.DeletionTimestamp.Time) < 2*time.Second {
		return reconcile.Result{RequeueAfter: time.Second / 2}, nil
	}
	controllerutil.RemoveFinalizer(namespace, NamespaceFinalizer)
	return againIfStale(c.client.Update(ctx, namespace))
}

func (c collector) each(ctx context.Context, list client.ObjectList, namespace string, visit func(client.Object) error) error {
	if err := c.live.List(ctx, list, client.InNamespace(namespace)); err != nil {
		return err
	}
	return meta.EachListItem(list, func(item runtime.Object) error {
		if obj, ok := item.(client.Object); ok {
			return visit(obj)
		}
		return nil
	})
}
