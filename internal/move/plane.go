package move

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/store"
)

// Plane is an API that can hold clusters.
type Plane struct {
	// Name is for messages, and ID for a Cluster's holder.
	Name, ID  string
	api       client.Client
	providers provider.Catalog
}

// Open identifies the plane behind a client.
func Open(ctx context.Context, name string, api client.Client, providers provider.Catalog) (Plane, error) {
	id, err := kinds.PlaneID(ctx, api)
	if err != nil {
		return Plane{}, fmt.Errorf("%s cannot be reached: %w", name, err)
	}
	// An apply leaves this owner's fields alone. An older plane must refuse a field, not drop it from a ledger.
	return Plane{name, id, client.WithFieldValidation(client.WithFieldOwner(api, "slipway-move"), metav1.FieldValidationStrict), providers}, nil
}

// List returns the objects of a namespace, or with "" of all, parents first. A kind whose CRD was deleted has none.
func List(ctx context.Context, api client.Reader, namespace string) (objects []v1alpha1.Object, _ error) {
	for _, kind := range kinds.Family {
		some, err := kinds.List[v1alpha1.Object](ctx, api, kind, client.InNamespace(namespace))
		if client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		objects = append(objects, some...)
	}
	return objects, nil
}

// Cluster returns nil if the plane has none of that name.
func (p Plane) Cluster(ctx context.Context, key client.ObjectKey) (*v1alpha1.Cluster, error) {
	var cluster v1alpha1.Cluster
	if err := p.api.Get(ctx, key, &cluster); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return &cluster, nil
}

// Holds reports whether the cluster is this plane's, even if it is on its way out.
func (p Plane) Holds(cluster *v1alpha1.Cluster) bool {
	return cluster != nil && (cluster.Holder().Plane == "" || cluster.Holder().Plane == p.ID)
}

// Is reports whether the plane runs in the cluster.
func (p Plane) Is(cluster *v1alpha1.Cluster) bool {
	return cluster != nil && cluster.Annotations[v1alpha1.SelfHostedAnnotation] == p.ID
}

func (p Plane) ensureNamespace(ctx context.Context, name string) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if err := p.api.Get(ctx, client.ObjectKeyFromObject(namespace), namespace); !apierrors.IsNotFound(err) {
		return err
	}
	return client.IgnoreAlreadyExists(p.api.Create(ctx, namespace))
}

// lease returns an empty Lease if none was ever taken, and nil for a plane that elects no leader.
func (p Plane) lease(ctx context.Context) (*coordinationv1.Lease, error) {
	var leases coordinationv1.LeaseList
	err := p.api.List(ctx, &leases, client.InNamespace(metav1.NamespaceSystem), client.MatchingFields{"metadata.name": controller.LeaseName})
	switch {
	case apierrors.IsNotFound(err) || apierrors.IsForbidden(err):
		return nil, nil
	case err != nil || len(leases.Items) == 0:
		return &coordinationv1.Lease{}, err
	}
	return &leases.Items[0], nil
}

// term returns how long a lease can stay unchanged while controllers run. A standby takes a free one within a second or two.
func term(lease *coordinationv1.Lease) time.Duration {
	if ptr.Deref(lease.Spec.HolderIdentity, "") == "" {
		return 3 * time.Second
	}
	return time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
}

// AwaitControllers returns once the plane's controllers are seen to run. With no patience, it gives up when the lease does.
func (p Plane) AwaitControllers(ctx context.Context, patient bool) error {
	if err := p.api.List(ctx, &v1alpha1.ClusterList{}, client.Limit(1)); apierrors.IsNotFound(err) {
		return fmt.Errorf("%s does not have Slipway. First run this against it: slipway install", p.Name)
	} else if err != nil {
		return err
	}
	first, err := p.lease(ctx)
	if first == nil || err != nil {
		return err
	}
	started := time.Now()
	return poll(ctx, func(ctx context.Context) (bool, error) {
		lease, err := p.lease(ctx)
		if lease == nil || err != nil {
			return true, err
		}
		// The other machine's clock may be wrong, so a change counts too.
		fresh := lease.Spec.RenewTime != nil && time.Since(lease.Spec.RenewTime.Time).Abs() < term(lease)
		if ptr.Deref(lease.Spec.HolderIdentity, "") != "" && (fresh || lease.ResourceVersion != first.ResourceVersion) {
			return true, nil
		}
		if !patient && time.Since(started) > term(lease) {
			return false, fmt.Errorf("no controller runs in %s, so nothing would look after a cluster there. Run this against it: slipway install", p.Name)
		}
		return false, nil
	})
}

// Suits refuses a cluster that the plane's controllers could not reach. They are pods if they are about to be installed.
func (p Plane) Suits(ctx context.Context, cluster *v1alpha1.Cluster, installing bool) error {
	var pods appsv1.Deployment
	err := p.api.Get(ctx, client.ObjectKey{Namespace: "slipway-system", Name: "slipway"}, &pods)
	if err != nil && (!installing || !apierrors.IsNotFound(err)) {
		return client.IgnoreNotFound(err)
	}
	var shared []string
	for _, container := range pods.Spec.Template.Spec.Containers {
		for _, argument := range slices.Concat(container.Command, container.Args) {
			if namespaces, found := strings.CutPrefix(argument, "--share-identity="); found {
				shared = append(shared, strings.Split(namespaces, ",")...)
			}
		}
	}
	return SuitsPods(p.providers, cluster, slices.Contains(shared, cluster.Namespace))
}

// SuitsPods refuses a cluster that controllers in pods could not reach, given whether it may use their cloud identity.
func SuitsPods(providers provider.Catalog, cluster *v1alpha1.Cluster, sharesIdentity bool) error {
	switch settings := cluster.Spec.Provider; {
	case strings.HasPrefix(store.Location(cluster), store.FolderScheme):
		return fmt.Errorf("cluster %s is backed up to a folder, which controllers in a pod do not have: give it an s3:// store first", cluster.Name)
	case providers.Of(cluster).Folder != nil:
		return fmt.Errorf("cluster %s is on the provider %s, which exists only on this machine, so controllers in pods cannot manage it", cluster.Name, settings.Name())
	case settings.Access().SecretName == "" && !sharesIdentity:
		return fmt.Errorf("cluster %s uses this machine's cloud credentials, which controllers in pods do not have. "+
			"Give it a Secret (--secret, or credentials.secretName), or lend it theirs: slipway install --share-identity %s", cluster.Name, cluster.Namespace)
	}
	return nil
}

// patience outlasts a busy object's changes of status, and an admission policy's cache.
var patience = wait.Backoff{Steps: 30, Duration: 10 * time.Millisecond, Factor: 1.2}

func poll(ctx context.Context, done wait.ConditionWithContextFunc) error {
	return wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, done)
}

// change stores an edit of the latest version of obj, and leaves the result in obj.
func change[T client.Object](ctx context.Context, p Plane, obj T, edit func(T) error, options ...client.PatchOption) error {
	return retry.RetryOnConflict(patience, func() error {
		latest := lifecycle.Empty(obj)
		if err := p.api.Get(ctx, client.ObjectKeyFromObject(obj), latest); err != nil {
			return err
		}
		if latest.GetUID() != obj.GetUID() {
			return errors.New(describe(obj) + " was replaced meanwhile")
		}
		before := lifecycle.Copy(latest)
		if err := edit(latest); err != nil {
			return err
		}
		if !lifecycle.Same(before, latest) {
			if err := p.api.Patch(ctx, latest, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}), options...); err != nil {
				return err
			}
		}
		reflect.ValueOf(obj).Elem().Set(reflect.ValueOf(latest).Elem())
		return nil
	})
}

// changeLedger stores an edit of a cluster's latest ledger.
func changeLedger(ctx context.Context, p Plane, cluster *v1alpha1.Cluster, edit func(*v1alpha1.Ledger)) error {
	return retry.RetryOnConflict(patience, func() error {
		if err := change(ctx, p, cluster, func(*v1alpha1.Cluster) error { return nil }); err != nil {
			return err
		}
		edit(&cluster.Status.Ledger)
		return p.api.Status().Update(ctx, cluster)
	})
}

// remove asks for the delete of obj, and never of a successor.
func (p Plane) remove(ctx context.Context, obj client.Object) error {
	if obj.GetDeletionTimestamp() != nil {
		return nil
	}
	// These kinds' guards read the Cluster, and may not have seen its last change yet.
	guarded := kindOf(obj) == "ControlPlane" || kindOf(obj) == "MachineDeployment" || kindOf(obj) == "MachineSet"
	return client.IgnoreNotFound(retry.OnError(patience, func(err error) bool { return guarded && apierrors.IsForbidden(err) }, func() error {
		return retry.OnError(policyStart, isPolicyStarting, func() error {
			return p.api.Delete(ctx, lifecycle.Copy(obj), client.Preconditions{UID: new(obj.GetUID())}, client.PropagationPolicy(metav1.DeletePropagationBackground))
		})
	}))
}

// policyStart outlasts the half minute that a new API server can take to learn of the kind that a guard reads.
var policyStart = wait.Backoff{Steps: 90, Duration: time.Second}

// isPolicyStarting goes by the text, since the refusal has no reason of its own.
func isPolicyStarting(err error) bool {
	return strings.Contains(err.Error(), "failed to find resource referenced by paramKind")
}

func kindOf(obj runtime.Object) string { return reflect.TypeOf(obj).Elem().Name() }

// describe is also an object's key within its namespace.
func describe(obj client.Object) string { return kindOf(obj) + " " + obj.GetName() }
