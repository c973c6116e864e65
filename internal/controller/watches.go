package controller

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/cluster"
	"slipway.dev/slipway/internal/controller/controlplane"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/machine"
	"slipway.dev/slipway/internal/controller/machinedeployment"
	"slipway.dev/slipway/internal/controller/machineset"
)

// workers is high because a worker mostly waits, for a cloud or for a cluster.
const workers = 64

// watch says which changes wake which controller. Events only make things
// happen sooner: every object is also looked at on a timer.
func watch(mgr manager.Manager, env *lifecycle.Env) error {
	of := func(kind v1alpha1.Object) *builder.Builder {
		return builder.ControllerManagedBy(mgr).Named(strings.ToLower(v1alpha1.KindOf(kind))).
			For(kind, builder.WithPredicates(predicate.Funcs{UpdateFunc: moreThanStatusChanged})).
			WithOptions(controller.Options{
				MaxConcurrentReconciles: workers,
				RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](50*time.Millisecond, lifecycle.Resync),
			})
	}
	clusterChanged := builder.WithPredicates(predicate.Funcs{UpdateFunc: mattersToMembers})
	return errors.Join(
		of(&v1alpha1.Cluster{}).
			Watches(&v1alpha1.ControlPlane{}, batched(itsCluster)).
			Watches(&v1alpha1.MachineDeployment{}, batched(itsCluster)).
			Watches(&v1alpha1.MachineSet{}, batched(itsCluster)).
			Watches(&v1alpha1.Machine{}, batched(itsCluster)).
			Complete(cluster.New(env)),
		of(&v1alpha1.ControlPlane{}).
			Watches(&v1alpha1.Cluster{}, &handler.EnqueueRequestForObject{}, clusterChanged).
			Watches(&v1alpha1.Machine{}, batched(itsOwner("ControlPlane"))).
			Complete(controlplane.New(env)),
		of(&v1alpha1.MachineDeployment{}).
			Watches(&v1alpha1.Cluster{}, itsMembers[*v1alpha1.MachineDeployment](env), clusterChanged).
			Watches(&v1alpha1.MachineSet{}, batched(itsOwner("MachineDeployment"))).
			Complete(machinedeployment.New(env)),
		of(&v1alpha1.MachineSet{}).
			Watches(&v1alpha1.Cluster{}, itsMembers[*v1alpha1.MachineSet](env), clusterChanged).
			Watches(&v1alpha1.Machine{}, batched(itsOwner("MachineSet"))).
			Complete(machineset.New(env)),
		of(&v1alpha1.Machine{}).
			Watches(&v1alpha1.Cluster{}, itsMembers[*v1alpha1.Machine](env), clusterChanged).
			Complete(machine.New(env)),
	)
}

func moreThanStatusChanged(e event.UpdateEvent) bool {
	before, after := e.ObjectOld, e.ObjectNew
	return before.GetGeneration() != after.GetGeneration() || before.GetUID() != after.GetUID() ||
		!maps.Equal(before.GetLabels(), after.GetLabels()) || !maps.Equal(before.GetAnnotations(), after.GetAnnotations()) ||
		!slices.Equal(before.GetFinalizers(), after.GetFinalizers())
}

func mattersToMembers(e event.UpdateEvent) bool {
	before, wasCluster := e.ObjectOld.(*v1alpha1.Cluster)
	after, isCluster := e.ObjectNew.(*v1alpha1.Cluster)
	return !wasCluster || !isCluster || before.Spec.Paused != after.Spec.Paused || before.Status.Version != after.Status.Version ||
		before.Status.ControlPlaneEndpoint != after.Status.ControlPlaneEndpoint || !maps.Equal(before.Annotations, after.Annotations) ||
		!equality.Semantic.DeepEqual(before.DeletionTimestamp, after.DeletionTimestamp)
}

func itsCluster(obj client.Object) string {
	if member, ok := obj.(v1alpha1.Object); ok {
		return v1alpha1.ClusterOf(member)
	}
	return ""
}

func itsOwner(kind string) func(client.Object) string {
	return func(obj client.Object) string {
		if owner := metav1.GetControllerOfNoCopy(obj); owner != nil && owner.Kind == kind {
			return owner.Name
		}
		return ""
	}
}

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// batched wakes a parent a moment after a child changes, so that a burst of changes costs one pass.
func batched(parentOf func(client.Object) string) handler.EventHandler {
	wake := func(q queue, children ...client.Object) {
		for _, child := range children {
			if name := parentOf(child); name != "" {
				q.AddAfter(reconcile.Request{NamespacedName: client.ObjectKey{Namespace: child.GetNamespace(), Name: name}}, 25*time.Millisecond)
			}
		}
	}
	return handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) { wake(q, e.Object) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) { wake(q, e.ObjectOld, e.ObjectNew) },
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) { wake(q, e.Object) },
	}
}

func itsMembers[T v1alpha1.Object](env *lifecycle.Env) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) (requests []reconcile.Request) {
		changed, ok := obj.(*v1alpha1.Cluster)
		if !ok {
			return nil
		}
		members, err := family.Members[T](ctx, env, family.Cached, changed)
		if err != nil {
			log.FromContext(ctx).Error(err, "Could not list the members of a cluster", "cluster", changed.Name)
		}
		for _, member := range members {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(member)})
		}
		return requests
	})
}
