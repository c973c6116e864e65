// Package fairqueue decides when reconciles begin, so that a cluster which hangs holds up no other.
package fairqueue

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// A reconcile that works takes a share of the management API, and one that waits for
// a cloud or a cluster takes only a goroutine. So there are many workers and few
// turns, and a reconcile that turns out to be waiting gives its turn to the next.
const (
	turnsOfAKind = 32
	// A reconcile keeps its turn for turnLength, and after that while the API has busyAPI requests to answer.
	turnLength = 100 * time.Millisecond
	busyAPI    = 16
	// A cluster's share of a kind's workers is between these, so that those that hang leave most to the rest.
	leastShare, mostShare = 4, 64
)

// Traffic counts the requests that the management API has yet to answer.
type Traffic struct{ open atomic.Int32 }

// Count wraps a transport.
func (t *Traffic) Count(next http.RoundTripper) http.RoundTripper {
	return promhttp.RoundTripperFunc(func(request *http.Request) (*http.Response, error) {
		t.open.Add(1)
		defer t.open.Add(-1)
		return next.RoundTrip(request)
	})
}

// Queue decides when the reconciles of the objects of one kind begin.
type Queue struct {
	reconciler reconcile.Reconciler
	workers    int
	traffic    *Traffic
	clusterOf  func(context.Context, reconcile.Request) client.ObjectKey
	work       atomic.Pointer[workqueue.TypedRateLimitingInterface[reconcile.Request]]

	taken  chan struct{}
	mutex  sync.Mutex
	shares map[client.ObjectKey]*share
}

// share is the reconciles of one cluster.
type share struct {
	running int
	// waiting has the requests that were set aside, oldest first, and isWaiting has them too.
	waiting   []reconcile.Request
	isWaiting map[reconcile.Request]bool
}

// New returns a queue in front of a reconciler that has some workers. It must be one of the controller's sources too.
func New(reconciler reconcile.Reconciler, workers int, traffic *Traffic, clusterOf func(context.Context, reconcile.Request) client.ObjectKey) *Queue {
	return &Queue{
		reconciler: reconciler, workers: workers, traffic: traffic, clusterOf: clusterOf,
		taken: make(chan struct{}, turnsOfAKind), shares: map[client.ObjectKey]*share{},
	}
}

// Start implements source.Source.
func (q *Queue) Start(_ context.Context, work workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	q.work.Store(&work)
	return nil
}

// Requeue puts a request in the controller's queue. A controller that has yet to start will reconcile everything anyway.
func (q *Queue) Requeue(request reconcile.Request) {
	if work := q.work.Load(); work != nil {
		(*work).Add(request)
	}
}

// Reconcile implements reconcile.Reconciler.
func (q *Queue) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cluster := q.clusterOf(ctx, request)
	if !q.enter(cluster, request) {
		return reconcile.Result{}, nil // One of the reconciles that are running calls it back.
	}
	defer q.leave(cluster)
	select {
	case q.taken <- struct{}{}:
	case <-ctx.Done():
		return reconcile.Result{}, nil
	}
	ended := make(chan struct{})
	defer close(ended)
	go q.giveBack(ended)
	return q.reconciler.Reconcile(ctx, request)
}

// giveBack frees a turn when its reconcile ends, or is found to be waiting.
func (q *Queue) giveBack(ended <-chan struct{}) {
	defer func() { <-q.taken }()
	for {
		select {
		case <-ended:
			return
		case <-time.After(turnLength):
			if q.traffic.open.Load() < busyAPI {
				return
			}
		}
	}
}

func (q *Queue) limit() int { return min(max(q.workers/2/len(q.shares), leastShare), mostShare) }

// enter counts a reconcile, unless its cluster has its share. Then it sets the request aside, which holds no worker.
func (q *Queue) enter(cluster client.ObjectKey, request reconcile.Request) bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.shares[cluster] == nil {
		q.shares[cluster] = &share{isWaiting: map[reconcile.Request]bool{}}
	}
	s := q.shares[cluster]
	if s.running < q.limit() {
		s.running++
		return true
	}
	if !s.isWaiting[request] {
		s.waiting, s.isWaiting[request] = append(s.waiting, request), true
	}
	return false
}

// leave calls back as many requests as there is room for, and with the cluster's last reconcile all of them.
func (q *Queue) leave(cluster client.ObjectKey) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	s := q.shares[cluster]
	s.running--
	room := min(max(q.limit()-s.running, 0), len(s.waiting))
	if s.running == 0 {
		room = len(s.waiting)
		delete(q.shares, cluster)
	}
	for _, request := range s.waiting[:room] {
		delete(s.isWaiting, request)
		q.Requeue(request)
	}
	s.waiting = s.waiting[room:]
}
