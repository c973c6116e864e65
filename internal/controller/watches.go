package controller

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/backup"
	"slipway.dev/slipway/internal/controller/cluster"
	"slipway.dev/slipway/internal/controller/controlplane"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/machine"
	"slipway.dev/slipway/internal/controller/machinedeployment"
	"slipway.dev/slipway/internal/controller/machineset"
	"slipway.dev/slipway/internal/controller/rollout"
	"slipway.dev/slipway/internal/controller/vet"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/provider"
)

// Controller is the reconciler of one kind, and the changes that wake it.
type Controller struct {
	Kind       string
	Reconciler reconcile.Reconciler
	Watches    []Watch
}

// Watch turns the changes of one kind that its predicate lets through into requests.
type Watch struct {
	Object    v1alpha1.Object
	Predicate predicate.Funcs
	Handler   handler.EventHandler
}

// All returns the controllers. Events only make things happen sooner: every
// object is also reconciled on a timer.
func All(env *lifecycle.Env) []Controller {
	of := func(own v1alpha1.Object, reconciler reconcile.Reconciler, others ...Watch) Controller {
		itself := Watch{own, predicate.Funcs{UpdateFunc: moreThanStatusChanged}, &handler.EnqueueRequestForObject{}}
		return Controller{Kind: v1alpha1.KindOf(own), Reconciler: reconciler, Watches: append(others, itself)}
	}
	clusters := func(wake handler.EventHandler) Watch {
		return Watch{&v1alpha1.Cluster{}, predicate.Funcs{UpdateFunc: mattersToMembers}, wake}
	}
	children := func(child v1alpha1.Object, parentOf func(client.Object) string) Watch {
		return Watch{child, predicate.Funcs{UpdateFunc: mattersToParents}, batched(env, parentOf)}
	}
	return []Controller{
		of(&v1alpha1.Cluster{}, vet.First(cluster.New(env)),
			children(&v1alpha1.ControlPlane{}, itsCluster),
			children(&v1alpha1.MachineDeployment{}, itsCluster),
			children(&v1alpha1.MachineSet{}, itsCluster),
			children(&v1alpha1.Machine{}, itsCluster),
			children(&v1alpha1.EtcdSnapshot{}, itsCluster)),
		of(&v1alpha1.ControlPlane{}, vet.First(controlplane.New(env)),
			clusters(&handler.EnqueueRequestForObject{}),
			children(&v1alpha1.Machine{}, itsOwner("ControlPlane"))),
		of(&v1alpha1.MachineDeployment{}, vet.First(machinedeployment.New(env)),
			clusters(itsMembers[*v1alpha1.MachineDeployment](env)),
			children(&v1alpha1.MachineSet{}, itsOwner("MachineDeployment"))),
		of(&v1alpha1.MachineSet{}, vet.First(machineset.New(env)),
			clusters(itsMembers[*v1alpha1.MachineSet](env)),
			children(&v1alpha1.Machine{}, itsOwner("MachineSet"))),
		of(&v1alpha1.Machine{}, vet.First(machine.New(env)),
			clusters(itsMembers[*v1alpha1.Machine](env))),
		of(&v1alpha1.ClusterTemplate{}, vet.First(rollout.NewForTemplates(env)),
			Watch{&v1alpha1.Cluster{}, predicate.Funcs{UpdateFunc: mattersToRollouts}, batched(env, itsTemplate)}),
		of(&v1alpha1.ClusterRollout{}, vet.First(rollout.New(env)),
			Watch{&v1alpha1.Cluster{}, predicate.Funcs{UpdateFunc: mattersToRollouts}, itsRollouts(env)}),
		of(&v1alpha1.EtcdSnapshot{}, backup.NewForSnapshots(env), clusters(itsMembers[*v1alpha1.EtcdSnapshot](env))),
		of(&v1alpha1.EtcdRestore{}, backup.NewForRestores(env), clusters(itsMembers[*v1alpha1.EtcdRestore](env))),
	}
}

// AddIndexes gives a cache the indexes that the controllers look up by.
func AddIndexes(ctx context.Context, cache client.FieldIndexer) error {
	for _, member := range []client.Object{&v1alpha1.MachineDeployment{}, &v1alpha1.MachineSet{}, &v1alpha1.Machine{}, &v1alpha1.EtcdSnapshot{}, &v1alpha1.EtcdRestore{}} {
		if err := cache.IndexField(ctx, member, lifecycle.ClusterIndex, func(obj client.Object) []string { return []string{itsCluster(obj)} }); err != nil {
			return fmt.Errorf("indexing by cluster: %w", err)
		}
	}
	for _, owner := range []client.Object{&v1alpha1.Cluster{}, &v1alpha1.Machine{}} {
		if err := cache.IndexField(ctx, owner, lifecycle.IDIndex, lifecycle.IndexByID); err != nil {
			return fmt.Errorf("indexing by ID: %w", err)
		}
	}
	return nil
}

// NewRateLimiter returns the backoff of a reconcile that ends in an error.
func NewRateLimiter() workqueue.TypedRateLimiter[reconcile.Request] {
	return workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](50*time.Millisecond, lifecycle.Resync)
}

func moreThanStatusChanged(e event.UpdateEvent) bool {
	before, after := e.ObjectOld, e.ObjectNew
	return before.GetGeneration() != after.GetGeneration() || before.GetUID() != after.GetUID() ||
		!maps.Equal(before.GetLabels(), after.GetLabels()) || !maps.Equal(before.GetAnnotations(), after.GetAnnotations()) ||
		!slices.Equal(before.GetFinalizers(), after.GetFinalizers())
}

// mattersToParents leaves out the steps by which a machine comes to have a host.
func mattersToParents(e event.UpdateEvent) bool {
	before, wasMachine := e.ObjectOld.(*v1alpha1.Machine)
	after, isMachine := e.ObjectNew.(*v1alpha1.Machine)
	if !wasMachine || !isMachine || before.UID != after.UID || after.DeletionTimestamp != nil {
		return true
	}
	return !maps.Equal(before.Labels, after.Labels) || !lifecycle.Same(before.OwnerReferences, after.OwnerReferences) ||
		!lifecycle.Same(before.Status.Conditions, after.Status.Conditions) || after.Status.Ledger.ID(provider.HostKey) != ""
}

func mattersToMembers(e event.UpdateEvent) bool {
	before, wasCluster := e.ObjectOld.(*v1alpha1.Cluster)
	after, isCluster := e.ObjectNew.(*v1alpha1.Cluster)
	return !wasCluster || !isCluster || before.UID != after.UID || before.Spec.Paused != after.Spec.Paused || before.Status.Version != after.Status.Version ||
		before.Status.Ledger.Unproven != after.Status.Ledger.Unproven ||
		lifecycle.APIDown(before) != lifecycle.APIDown(after) || (lifecycle.Outage(before) == nil) != (lifecycle.Outage(after) == nil) ||
		before.Status.ControlPlaneEndpoint != after.Status.ControlPlaneEndpoint || !maps.Equal(before.Annotations, after.Annotations) ||
		!equality.Semantic.DeepEqual(before.DeletionTimestamp, after.DeletionTimestamp)
}

func mattersToRollouts(e event.UpdateEvent) bool {
	before, wasCluster := e.ObjectOld.(*v1alpha1.Cluster)
	after, isCluster := e.ObjectNew.(*v1alpha1.Cluster)
	return !wasCluster || !isCluster || moreThanStatusChanged(e) || v1alpha1.IsReady(before) != v1alpha1.IsReady(after)
}

func itsTemplate(obj client.Object) string {
	changed, _ := obj.(*v1alpha1.Cluster) // This is for Clusters.
	return changed.Spec.Template
}

// itsRollouts wakes those of a cluster's namespace that are not through.
func itsRollouts(env *lifecycle.Env) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) (requests []reconcile.Request) {
		rollouts, _ := kinds.List[v1alpha1.Object](ctx, env.Client, kinds.ClusterRollout, client.InNamespace(obj.GetNamespace()), client.UnsafeDisableDeepCopy) // They poll too.
		for _, each := range rollouts {
			if !v1alpha1.IsReady(each) {
				requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(each)})
			}
		}
		return requests
	})
}

func itsCluster(obj client.Object) string {
	member, _ := obj.(v1alpha1.Object) // Only Slipway's kinds are watched.
	return v1alpha1.ClusterOf(member)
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

// batched wakes a parent a moment after a child changes, so that a burst of changes costs one reconcile.
func batched(env *lifecycle.Env, parentOf func(client.Object) string) handler.EventHandler {
	wake := func(ctx context.Context, q queue, children ...client.Object) {
		delay := batchDelay(ctx, env, children[0])
		for _, child := range children {
			if name := parentOf(child); name != "" {
				q.AddAfter(reconcile.Request{NamespacedName: client.ObjectKey{Namespace: child.GetNamespace(), Name: name}}, delay)
			}
		}
	}
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) { wake(ctx, q, e.Object) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) { wake(ctx, q, e.ObjectOld, e.ObjectNew) },
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { wake(ctx, q, e.Object) },
	}
}

// batchDelay grows with a machine's cluster, as the cost of a parent's reconcile does.
// Small clusters thus requeue their parent without delay, and large ones cost no more for each machine.
func batchDelay(ctx context.Context, env *lifecycle.Env, child client.Object) time.Duration {
	const least, forEachMachine, most, withNoCluster = 2 * time.Millisecond, 400 * time.Microsecond, 5 * time.Second, 50 * time.Millisecond
	if _, isCluster := child.(*v1alpha1.Cluster); isCluster { // A template's reconcile looks at all its clusters.
		return 100 * time.Millisecond
	} else if _, isMachine := child.(*v1alpha1.Machine); !isMachine {
		return least
	}
	var cluster v1alpha1.Cluster
	if env.Client.Get(ctx, client.ObjectKey{Namespace: child.GetNamespace(), Name: itsCluster(child)}, &cluster, client.UnsafeDisableDeepCopy) != nil {
		return withNoCluster
	}
	return min(least+time.Duration(cluster.Status.Machines)*forEachMachine, most)
}

func itsMembers[T v1alpha1.Object](env *lifecycle.Env) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) (requests []reconcile.Request) {
		changed, _ := obj.(*v1alpha1.Cluster) // This handler is for Clusters.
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
