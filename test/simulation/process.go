package simulation

import (
	"context"
	"sync"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/controller"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/move"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/internal/store"
	"slipway.dev/slipway/test/simulation/memapi"
)

// process is one life of the controllers, from their start to a kill. It holds all that a kill loses.
type process struct {
	world   *World
	cache   *memapi.Cache
	queues  []*queue
	workers []*worker
	// informedUntil is when the last change of each kind reaches the cache. Kinds lag apart, but each keeps its order.
	informedUntil map[string]time.Time
	dead          bool
	// alive ends with a kill, and with it the watches.
	alive context.Context
	end   context.CancelFunc
}

// keys are made once, and serve every cluster.
var keys = sync.OnceValue(func() bootstrap.PKI {
	pki := bootstrap.PKI{}
	for _, purpose := range bootstrap.Purposes {
		pair, err := purpose.Generate(time.Now())
		utilruntime.Must(err)
		pki[purpose] = pair
	}
	return pki
})

func startProcess(w *World) *process {
	p := &process{world: w, cache: memapi.NewCache(), informedUntil: map[string]time.Time{}}
	p.alive, p.end = context.WithCancel(quiet)
	utilruntime.Must(controller.AddIndexes(context.Background(), p.cache))
	env := &lifecycle.Env{
		Client:    &memapi.Client{Server: w.API, Cache: p.cache, Intercept: w.callAPI, CheckPatches: w.conditions.CheckPatches},
		Live:      &memapi.Client{Server: w.API, Intercept: w.callAPI},
		Providers: provider.Registry{"sim": withTenants{sim.NewProvider(w.Cloud), w}},
		Events:    &w.Events, Clock: clock.RealClock{}, Random: w.names, Serial: true, Plane: w.id,
		GenerateKeys: func(purpose bootstrap.Purpose, _ time.Time) (bootstrap.KeyPair, error) { return keys()[purpose], nil },
		Buckets:      func(v1alpha1.Store, map[string][]byte) (store.Bucket, error) { return w.store, nil }, Export: move.Export,
		SecretVersion: func(_ context.Context, key client.ObjectKey) string {
			if secret := p.cache.Objects.Find(memapi.Key{Kind: "Secret", ObjectKey: key}); secret != nil {
				return secret.GetResourceVersion()
			}
			return ""
		},
	}
	for _, each := range controller.All(env) {
		q := newQueue(p, each)
		if p.queues = append(p.queues, q); each.Kind == "Machine" {
			env.WakeMachine = func(key client.ObjectKey) { q.Add(reconcile.Request{NamespacedName: key}) }
		}
	}
	for _, secret := range w.API.Objects["Secret"] {
		p.cache.Objects.Apply(memapi.Change{After: secret})
	}
	existing := memapi.All[v1alpha1.Object](w.API.Objects)
	w.chance.Shuffle(len(existing), func(i, j int) { existing[i], existing[j] = existing[j], existing[i] })
	for _, obj := range existing {
		p.deliver(memapi.Change{After: obj})
	}
	return p
}

// inform sends a change on its way to the cache.
func (p *process) inform(change memapi.Change) {
	kind := memapi.KindOf(change.Object())
	if kind == "Namespace" || kind == "Record" {
		return
	}
	p.holdCache(kind, time.Millisecond+p.world.jitter())
	p.world.timeline.at(p.informedUntil[kind], func() {
		if !p.dead {
			p.deliver(change)
		}
	})
}

func (p *process) holdCache(kind string, duration time.Duration) {
	if until := time.Now().Add(duration); until.After(p.informedUntil[kind]) {
		p.informedUntil[kind] = until
	}
}

// deliver stores a change in the cache, and shows it to the watches that production has.
func (p *process) deliver(change memapi.Change) {
	p.cache.Objects.Apply(change)
	ctx, kind := context.Background(), memapi.KindOf(change.Object())
	for _, q := range p.queues {
		for _, watch := range q.controller.Watches {
			switch {
			case v1alpha1.KindOf(watch.Object) != kind:
			case change.Before == nil:
				if created := (event.CreateEvent{Object: change.After}); watch.Predicate.Create(created) {
					watch.Handler.Create(ctx, created, q)
				}
			case change.After == nil:
				if deleted := (event.DeleteEvent{Object: change.Before}); watch.Predicate.Delete(deleted) {
					watch.Handler.Delete(ctx, deleted, q)
				}
			default:
				if updated := (event.UpdateEvent{ObjectOld: change.Before, ObjectNew: change.After}); watch.Predicate.Update(updated) {
					watch.Handler.Update(ctx, updated, q)
				}
			}
		}
	}
}

// kill ends every pass where it stands.
func (p *process) kill() {
	p.dead = true
	p.end()
	for _, w := range p.workers {
		w.stop()
	}
}
