// Package race_test keeps an embedded plane busy inside the test's own process, for the
// race detector. It has only the provider sim, since the clouds' SDKs take minutes to compile.
package race_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/folders"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/plane"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/sim"
)

const (
	clusters = 6
	// patience only keeps a broken test from hanging.
	patience = 6 * time.Minute
)

func TestABusyPlane(t *testing.T) {
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	dir := t.TempDir()
	t.Chdir(dir) // The plane changes the folder too, and this puts it back.
	cloud := sim.Open(dir + "/sim")
	check(t, cloud.Configure(func(settings *sim.Settings) {
		settings.Latency, settings.Transition = 2*time.Millisecond, 50*time.Millisecond
	}))
	api := serve(ctx, t, plane.Plane{Folders: folders.Folders{State: dir + "/state", ByProvider: map[string]string{"sim": dir + "/sim"}}}, cloud)

	users, usersCtx := errgroup.WithContext(ctx)
	for i := range clusters {
		u := user{api: api, cloud: cloud, key: client.ObjectKey{Namespace: fmt.Sprint("team-", i/2), Name: fmt.Sprint("shop", i)}}
		users.Go(func() error { return u.live(usersCtx, i) })
	}
	check(t, users.Wait())
	for i := range clusters / 2 {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("team-", i)}}
		users.Go(func() error { return errors.Join(api.Delete(ctx, namespace), awaitGone(ctx, api, namespace)) })
	}
	check(t, users.Wait())
	if left, err := cloud.List(); len(left) > 0 || err != nil {
		t.Errorf("the cloud still has %v: %v", left, err)
	}
}

// serve runs a plane until the test ends.
func serve(ctx context.Context, t *testing.T, own plane.Plane, cloud *sim.Cloud) client.Client {
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	ended := make(chan error, 1)
	go func() { ended <- own.Serve(serving, provider.Registry{"sim": sim.NewProvider(cloud)}, 0) }()
	t.Cleanup(func() {
		stop()
		check(t, <-ended)
	})
	// Connect would look at the plane's lock, which belongs to this very process, and so give it up.
	var api client.Client
	check(t, until(ctx, "the plane serves", func() (bool, error) {
		config, err := clientcmd.BuildConfigFromFlags("", own.KubeconfigPath())
		if err == nil {
			config.QPS = -1
			api, err = kinds.NewClient(config)
		}
		// It makes this namespace once it has all the kinds.
		return err == nil && api.Get(ctx, client.ObjectKey{Name: metav1.NamespaceDefault}, &corev1.Namespace{}) == nil, nil
	}))
	return api
}

// user has one cluster.
type user struct {
	api   client.Client
	cloud *sim.Cloud
	key   client.ObjectKey
}

// live creates a cluster, changes it in one of several ways, and deletes every other one. The rest go with their namespace.
func (u user) live(ctx context.Context, number int) error {
	cluster := &v1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: u.key.Namespace, Name: u.key.Name}, Spec: v1alpha1.ClusterSpec{
		Version: "v1.33.4", Provider: v1alpha1.ClusterProvider{Sim: &v1alpha1.SimCluster{}},
		Workers: []v1alpha1.WorkerPool{{Name: "web", Replicas: new(int32(3))}, {Name: "batch", Replicas: new(int32(1))}},
	}}
	cluster.Spec.Workers[0].Bootstrap.KubeletConfiguration = &runtime.RawExtension{Raw: []byte(`{"maxPods": 60}`)}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: u.key.Namespace}}
	if err := errors.Join(client.IgnoreAlreadyExists(u.api.Create(ctx, namespace)), u.api.Create(ctx, cluster), u.awaitReady(ctx)); err != nil {
		return err
	}
	edit := func(patch string) func() error {
		return func() error { return u.api.Patch(ctx, cluster, client.RawPatch(types.JSONPatchType, []byte(patch))) }
	}
	changes := []func() error{
		edit(`[{"op": "replace", "path": "/spec/version", "value": "v1.34.3"}]`),
		edit(`[{"op": "replace", "path": "/spec/workers/0/replicas", "value": 20}]`),
		edit(`[{"op": "add", "path": "/spec/controlPlane", "value": {"replicas": 3}}]`),
		edit(`[{"op": "replace", "path": "/spec/workers/1/name", "value": "jobs"}, {"op": "add", "path": "/spec/workers/0/nodeLabels", "value": {"tier": "web"}}]`),
		edit(`[{"op": "replace", "path": "/spec/workers/0/replicas", "value": 1}]`),
		func() error { return u.loseAHost(ctx) },
	}
	if err := changes[number%len(changes)](); err != nil {
		return err
	}
	if err := u.awaitReady(ctx); err != nil || number%2 == 0 {
		return err
	}
	return errors.Join(u.api.Delete(ctx, cluster, client.PropagationPolicy(metav1.DeletePropagationForeground)), awaitGone(ctx, u.api, cluster))
}

// loseAHost returns once the host's machine has made way for another.
func (u user) loseAHost(ctx context.Context) error {
	var machines v1alpha1.MachineList
	if err := u.api.List(ctx, &machines, client.InNamespace(u.key.Namespace), client.MatchingLabels{v1alpha1.ClusterNameLabel: u.key.Name}); err != nil {
		return err
	}
	worker := &machines.Items[slices.IndexFunc(machines.Items, func(machine v1alpha1.Machine) bool { return !machine.IsControlPlane() })]
	return errors.Join(u.cloud.Remove(worker.Status.Ledger.ID(provider.HostKey)), awaitGone(ctx, u.api, worker))
}

func (u user) awaitReady(ctx context.Context) error {
	return until(ctx, u.key.String()+" is ready", func() (bool, error) {
		var cluster v1alpha1.Cluster
		err := u.api.Get(ctx, u.key, &cluster)
		return v1alpha1.IsReady(&cluster), err
	})
}

func awaitGone(ctx context.Context, api client.Client, obj client.Object) error {
	return until(ctx, obj.GetName()+" is gone", func() (bool, error) {
		err := api.Get(ctx, client.ObjectKeyFromObject(obj), obj)
		return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
	})
}

func until(ctx context.Context, what string, done func() (bool, error)) error {
	if err := wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, func(context.Context) (bool, error) { return done() }); err != nil {
		return fmt.Errorf("waiting until %s: %w", what, err)
	}
	return nil
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
