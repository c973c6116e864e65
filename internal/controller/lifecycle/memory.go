package lifecycle

import (
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
)

// memory is what one reconcile of an object leaves for the next. They never overlap, so only what members share has a lock.
// Losing it costs some calls and writes, and nothing else.
type memory struct {
	// recordedGeneration is the last that its history was told of.
	recordedGeneration int64
	lastObserved       engine.LastObserved
	// recorded is the generation and the revision of the keys whose record the cluster itself has.
	recorded      [2]int64
	recordTriedAt time.Time
	secrets       syncMap[client.ObjectKey, *corev1.Secret]
	// overwritten has the versions that the last reconcile replaced, at overwrittenAt.
	overwritten   []string
	overwrittenAt time.Time
	// These are when the status was last stored, a cluster's inventory last taken, and a name first found to be taken.
	savedAt, inventoryAt, collidingSince time.Time
	// preflightAt is when a new cluster's checks last passed, at preflightGeneration.
	preflightAt         time.Time
	preflightGeneration int64
	// failedDomain is where the host of a parent's last machine broke before it had joined.
	failedDomain string
}

// Preflight runs a new cluster's checks, unless its spec has just passed them.
func (e *Env) Preflight(cluster *v1alpha1.Cluster, check func() error) error {
	remembered := e.memoryOf(cluster)
	if remembered.preflightGeneration == cluster.Generation && e.Clock.Since(remembered.preflightAt) < time.Minute {
		return nil
	}
	err := check()
	if err == nil {
		remembered.preflightAt, remembered.preflightGeneration = e.Clock.Now(), cluster.Generation
	}
	return err
}

// SwapFailedDomain remembers a failure domain that has failed one of a parent's machines, and returns the last.
func (e *Env) SwapFailedDomain(parent client.Object, domain string) (last string) {
	remembered := e.memoryOf(parent)
	last, remembered.failedDomain = remembered.failedDomain, domain
	return last
}

// memoryOf goes by an object's UID. Its ID would not do: a tenant can write another's into an annotation.
func (e *Env) memoryOf(obj client.Object) *memory {
	return e.memories.loadOrStore(obj.GetUID(), func() *memory { return &memory{lastObserved: engine.LastObserved{}} })
}

// forget drops what is remembered of an object that is gone, or of a cluster that is no longer this plane's.
func (e *Env) forget(obj client.Object) {
	e.memories.remove(obj.GetUID())
	e.connections.remove(obj.GetUID())
	e.tenures.remove(obj.GetUID())
}

// syncMap is a map that several reconciles may use at once. Its zero value is ready.
type syncMap[K comparable, V any] struct{ untyped sync.Map }

func (m *syncMap[K, V]) load(key K) (V, bool) {
	stored, _ := m.untyped.Load(key)
	value, known := stored.(V)
	return value, known
}

func (m *syncMap[K, V]) loadOrStore(key K, create func() V) V {
	stored, known := m.untyped.Load(key)
	if !known {
		stored, _ = m.untyped.LoadOrStore(key, create())
	}
	value, _ := stored.(V)
	return value
}

func (m *syncMap[K, V]) store(key K, value V) { m.untyped.Store(key, value) }

func (m *syncMap[K, V]) remove(key K) (V, bool) {
	stored, _ := m.untyped.LoadAndDelete(key)
	value, known := stored.(V)
	return value, known
}
