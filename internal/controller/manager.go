// Package controller runs Slipway's controllers against any Kubernetes API.
package controller

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/controller/fairqueue"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/history"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/store"
)

// Options say what the controllers work with.
type Options struct {
	Providers provider.Registry
	// LeaseNamespace, if set, is where the controllers elect one of themselves to act.
	LeaseNamespace string
	// Location, if the API's state is a folder, tells that from its copies.
	Location string
	// Buckets opens stores, and Export returns a cluster's part of the plane for them.
	Buckets store.Opener
	Export  func(context.Context, client.Reader, *v1alpha1.Cluster) ([]byte, error)
	// Spool, if set, is the folder in which commands leave snapshots.
	Spool string
	// NodeName is the Node that they run on, if they run in a pod.
	NodeName string
	// MetricsAddress and ProbeAddress, if set, are where /metrics, and /healthz and /readyz, are served.
	MetricsAddress, ProbeAddress string
}

// There is one Lease in a cluster, whose holder acts in all namespaces.
const (
	LeaseNamespace = "kube-system"
	LeaseName      = "slipway"
)

// NewManager returns a manager with all of Slipway's controllers. Its events stop when ctx ends.
func NewManager(ctx context.Context, restConfig *rest.Config, options Options) (manager.Manager, error) {
	restConfig = rest.CopyConfig(restConfig)
	restConfig.QPS = -1 // A limit here would put hundreds of clusters in single file.
	var load fairqueue.Traffic
	restConfig.Wrap(load.Count)
	mgr, err := manager.New(restConfig, manager.Options{
		Scheme: kinds.Scheme, MapperProvider: kinds.MapperProvider,
		Cache:                  cache.Options{DefaultTransform: cache.TransformStripManagedFields(), ByObject: map[client.Object]cache.ByObject{secretMetadata(): {Transform: onlyVersion}}},
		Client:                 client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}}}, FieldOwner: "slipway-controller"},
		Metrics:                metricsserver.Options{BindAddress: cmp.Or(options.MetricsAddress, "0")},
		HealthProbeBindAddress: options.ProbeAddress,
		Controller:             config.Controller{SkipNameValidation: new(true)},
		LeaderElection:         options.LeaseNamespace != "", LeaderElectionNamespace: options.LeaseNamespace,
		// A leader that is asked to stop gives the lease up, and a standby asks for it every second.
		LeaderElectionID: LeaseName, LeaderElectionReleaseOnCancel: true, RetryPeriod: new(time.Second),
	})
	if err != nil {
		return nil, err
	}
	_, err = mgr.GetCache().GetInformer(ctx, secretMetadata())
	if err = cmp.Or(err, AddIndexes(ctx, mgr.GetFieldIndexer())); err != nil {
		return nil, err
	}

	plane, err := kinds.PlaneID(ctx, mgr.GetAPIReader())
	if err != nil {
		return nil, err
	}
	var node corev1.Node
	if options.NodeName != "" {
		if err := mgr.GetAPIReader().Get(ctx, client.ObjectKey{Name: options.NodeName}, &node); err != nil {
			return nil, fmt.Errorf("reading the node that the controllers run on: %w", err)
		}
	}
	if err := addMonitoring(mgr, options); err != nil {
		return nil, err
	}

	if err := mgr.Add(pruneRecords(mgr)); err != nil {
		return nil, err
	}

	// Core events, since the embedded plane serves no other group.
	core, err := typedcorev1.NewForConfig(restConfig)
	if err != nil {
		return nil, err
	}
	events := record.NewBroadcaster(record.WithContext(ctx))
	events.StartStructuredLogging(0)
	events.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: core.Events("")})

	return mgr, register(mgr, &load, &lifecycle.Env{
		Client: mgr.GetClient(), Live: mgr.GetAPIReader(), Providers: options.Providers,
		Events: events.NewRecorder(kinds.Scheme, corev1.EventSource{Component: "slipway"}),
		Clock:  clock.RealClock{}, Random: rand.Reader, GenerateKeys: bootstrap.Purpose.Generate,
		Buckets: options.Buckets, Export: options.Export, Spool: options.Spool,
		Plane: plane, Location: options.Location, OwnProviderID: node.Spec.ProviderID,
		SecretVersion: func(ctx context.Context, key client.ObjectKey) string {
			secret := secretMetadata()
			_ = mgr.GetCache().Get(ctx, key, secret) // One that is missing has no version.
			return secret.ResourceVersion
		},
	})
}

func pruneRecords(mgr manager.Manager) manager.RunnableFunc {
	return func(ctx context.Context) error {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			if err := history.Prune(ctx, mgr.GetAPIReader(), mgr.GetCache(), mgr.GetClient(), time.Now()); err != nil && ctx.Err() == nil {
				mgr.GetLogger().Error(err, "Could not prune the records")
			}
		}, time.Hour)
		return nil
	}
}

// secretMetadata is what is watched of Secrets, since most of those in a management cluster are none of Slipway's business.
func secretMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
}

// onlyVersion drops the annotations above all, where kubectl keeps a copy of a Secret's values.
func onlyVersion(obj any) (any, error) {
	if secret, ok := obj.(*metav1.PartialObjectMetadata); ok {
		secret.ObjectMeta = metav1.ObjectMeta{Namespace: secret.Namespace, Name: secret.Name, ResourceVersion: secret.ResourceVersion}
	}
	return obj, nil
}

// Most workers are idle, or wait for a cloud or a cluster. See package fairqueue.
const parentWorkers, machineWorkers = 256, 1024

func register(mgr manager.Manager, load *fairqueue.Traffic, env *lifecycle.Env) error {
	for _, each := range All(env) {
		kind, _ := kinds.Find(each.Kind)
		workers := parentWorkers
		if kind.Name == kinds.Machine.Name {
			workers = machineWorkers
		}
		paced := fairqueue.New(each.Reconciler, workers, load, func(ctx context.Context, request reconcile.Request) client.ObjectKey {
			obj := kind.New()
			_ = env.Client.Get(ctx, request.NamespacedName, obj, client.UnsafeDisableDeepCopy) // What is gone belongs to no cluster.
			return client.ObjectKey{Namespace: request.Namespace, Name: v1alpha1.ClusterOf(obj)}
		})
		if kind.Name == kinds.Machine.Name {
			env.WakeMachine = func(key client.ObjectKey) { paced.Requeue(reconcile.Request{NamespacedName: key}) }
		}
		wiring := builder.ControllerManagedBy(mgr).Named(strings.ToLower(each.Kind)).
			WithOptions(controller.Options{MaxConcurrentReconciles: workers, RateLimiter: NewRateLimiter()}).
			WatchesRawSource(paced)
		for _, watch := range each.Watches {
			if v1alpha1.KindOf(watch.Object) == each.Kind {
				wiring.For(watch.Object, builder.WithPredicates(watch.Predicate))
			} else {
				wiring.Watches(watch.Object, watch.Handler, builder.WithPredicates(watch.Predicate))
			}
		}
		if err := wiring.Complete(paced); err != nil {
			return err
		}
	}
	return nil
}
