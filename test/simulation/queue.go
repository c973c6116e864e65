package simulation

import (
	"context"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller"
	"slipway.dev/slipway/test/simulation/memapi"
)

// queue is one controller's work queue. Like the real one, it keeps the
// earliest of an object's requests, and never runs two passes over one object.
type queue struct {
	// Event handlers only add, so the rest of the interface is left out.
	workqueue.TypedRateLimitingInterface[reconcile.Request]

	process    *process
	controller controller.Controller
	backoff    workqueue.TypedRateLimiter[reconcile.Request]
	due        map[reconcile.Request]*moment
	running    map[reconcile.Request]*pass
}

// pass is one call of a reconciler.
type pass struct {
	key memapi.Key
	// seen is the object as the cache had it at the start. It is nil if the cache had none.
	seen v1alpha1.Object
	// seenCluster is its cluster as the cache had that, or nil.
	seenCluster *v1alpha1.Cluster
	started     time.Time
	// disturbed is true if the pass may not have been able to store what it found.
	disturbed bool
	// again is true if a request came due while the pass ran.
	again bool
}

func newQueue(p *process, each controller.Controller) *queue {
	return &queue{
		process: p, controller: each, backoff: controller.NewRateLimiter(),
		due: map[reconcile.Request]*moment{}, running: map[reconcile.Request]*pass{},
	}
}

func (q *queue) Add(request reconcile.Request) { q.AddAfter(request, 0) }

func (q *queue) AddAfter(request reconcile.Request, delay time.Duration) {
	timeline, when := &q.process.world.timeline, time.Now().Add(delay)
	if due := q.due[request]; due != nil {
		if !when.Before(due.at) {
			return
		}
		timeline.cancel(due)
	}
	q.due[request] = timeline.at(when, func() {
		delete(q.due, request)
		if running := q.running[request]; running != nil {
			running.again = true
		} else if !q.process.dead {
			q.start(request)
		}
	})
}

func (q *queue) start(request reconcile.Request) {
	current := &pass{key: memapi.Key{Kind: q.controller.Kind, ObjectKey: request.NamespacedName}, started: time.Now()}
	current.seen, _ = q.process.cache.Objects.Find(current.key).(v1alpha1.Object)
	if current.seen != nil {
		current.seenCluster = clusterAmong(q.process.cache.Objects, current.seen)
	}
	q.running[request] = current
	q.process.idleWorker().run(current, func() {
		result, err := q.controller.Reconciler.Reconcile(q.process.alive, request)
		delete(q.running, request)
		if err != nil {
			q.AddAfter(request, q.backoff.When(request))
		} else if q.backoff.Forget(request); result.RequeueAfter > 0 {
			q.AddAfter(request, result.RequeueAfter)
		}
		if current.again {
			q.Add(request)
		}
		q.process.world.passEnded(current, q.due[request] != nil, err)
	})
}

var quiet = log.IntoContext(context.Background(), log.Log.WithSink(log.NullLogSink{}))
