// Package lifecycle is what the controllers of all kinds share: the finalizer,
// pausing, status, and the way to say what is waited for. A controller supplies
// only the steps that build its kind and the steps that tear it down.
package lifecycle

import (
	"cmp"
	"context"
	"io"
	"reflect"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/controller/snapshots"
	"slipway.dev/slipway/internal/history"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/store"
)

// Env is everything outside of a controller, so that a simulation can own all of it.
type Env struct {
	// Client reads Slipway's kinds from a cache, which may be stale.
	Client client.Client
	// Live reads from the API server. Whatever cannot be undone is decided on what it says.
	Live client.Reader
	// SecretVersion returns a Secret's resource version as a watch last saw it, or "".
	SecretVersion func(context.Context, client.ObjectKey) string
	// WakeMachine asks for a reconcile of a Machine.
	WakeMachine func(client.ObjectKey)
	Events      record.EventRecorder
	Providers   provider.Registry
	Clock       clock.PassiveClock
	Random      io.Reader
	// GenerateKeys makes one of a new cluster's key pairs.
	GenerateKeys func(bootstrap.Purpose, time.Time) (bootstrap.KeyPair, error)
	Buckets      store.Opener
	// Export returns a cluster's part of the plane, as a backup's file.
	Export func(context.Context, client.Reader, *v1alpha1.Cluster) ([]byte, error)
	// Spool is the folder in which commands leave snapshots, if they share one with the controllers.
	Spool string
	// Serial makes one call at a time.
	Serial bool
	// Plane identifies the API, as a Cluster names its holder.
	Plane string
	// Location tells a plane whose state is a folder from one that runs on a copy of that folder.
	Location string
	// OwnProviderID is that of the Node that the controllers run on, if they run in a pod.
	OwnProviderID string

	memories syncMap[types.UID, *memory]
	// These are for a cluster, and its members share them.
	connections syncMap[types.UID, connection]
	watches     syncMap[client.ObjectKey, nodeWatch]
	tenures     syncMap[types.UID, *tenure]
	machines    syncMap[client.ObjectKey, trackedMachine]
	markReads   singleflight.Group
	reconciles  inFlight
	records     history.Writer
}

// ClusterIndex is the cache's index of objects by the cluster that they belong to. Those with none are under "".
const ClusterIndex = "slipway.dev/cluster"

// Snapshots returns the places where etcd snapshots are.
func (e *Env) Snapshots() snapshots.Sources {
	return snapshots.Sources{Live: e.Live, Client: e.Client, Buckets: e.Buckets, Spool: e.Spool}
}

// RandomText returns n characters that are safe in names, tags and tokens, and spell no words.
func (e *Env) RandomText(n int) string {
	const alphabet = "bcdfghjklmnpqrstvwxz0123456789"
	text := make([]byte, n)
	if _, err := io.ReadFull(e.Random, text); err != nil {
		panic(err) // Neither crypto/rand nor a seeded source can fail.
	}
	for i, b := range text {
		text[i] = alphabet[int(b)%len(alphabet)]
	}
	return string(text)
}

// Patch stores an edit of obj's metadata or spec, unless obj has changed since it was read.
func (e *Env) Patch(ctx context.Context, obj client.Object, edit func()) error {
	before := Copy(obj)
	edit()
	// The answer would overwrite what the caller has worked out for the status.
	sent := Copy(obj)
	if err := e.Client.Patch(ctx, sent, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
		return err
	}
	obj.SetResourceVersion(sent.GetResourceVersion())
	obj.SetGeneration(sent.GetGeneration())
	return nil
}

// Annotate sets one annotation of obj, or removes it if the value is empty.
func (e *Env) Annotate(ctx context.Context, obj client.Object, key, value string) error {
	if obj.GetAnnotations()[key] == value {
		return nil
	}
	return e.Patch(ctx, obj, func() { SetAnnotation(obj, key, value) })
}

// SetAnnotation sets one annotation in memory, or removes it if the value is empty.
func SetAnnotation(obj client.Object, key, value string) {
	annotations := obj.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	if annotations[key] = value; value == "" {
		delete(annotations, key)
	}
	obj.SetAnnotations(annotations)
}

// Delete asks for the delete of obj, and never of a successor that has its name.
func (e *Env) Delete(ctx context.Context, obj client.Object) error {
	if obj.GetDeletionTimestamp() != nil {
		return nil
	}
	return client.IgnoreNotFound(e.Client.Delete(ctx, obj, client.Preconditions{UID: new(obj.GetUID())}))
}

// Burst is how many writes of one kind a reconcile has under way at once.
const Burst = 16

// Each does a write for each item, several at a time, and returns the first error once all are through.
func Each[T any](env *Env, items []T, write func(T) error) (err error) {
	var group errgroup.Group
	group.SetLimit(Burst)
	for _, item := range items {
		if env.Serial {
			err = cmp.Or(err, write(item))
		} else {
			group.Go(func() error { return write(item) })
		}
	}
	return cmp.Or(err, group.Wait())
}

// Note records an event about something that went as it should.
func (e *Env) Note(obj v1alpha1.Object, reason, format string, args ...any) {
	e.Events.Eventf(obj, corev1.EventTypeNormal, reason, format, args...)
}

// Warn records an event about something that the user should know of.
func (e *Env) Warn(obj v1alpha1.Object, reason, format string, args ...any) {
	e.Events.Eventf(obj, corev1.EventTypeWarning, reason, format, args...)
}

// Same reports whether the API would store two values alike. As a rule they are
// identical, which is several times quicker to prove.
func Same[T any](a, b T) bool { return reflect.DeepEqual(a, b) || equality.Semantic.DeepEqual(a, b) }

// Copy returns a deep copy of obj.
func Copy[T client.Object](obj T) T {
	copied, _ := obj.DeepCopyObject().(T) // A copy has its original's type.
	return copied
}
