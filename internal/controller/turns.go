package controller

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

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

// traffic counts the requests that the management API has yet to answer.
type traffic struct{ open atomic.Int32 }

func (t *traffic) count(next http.RoundTripper) http.RoundTripper { return counted{next, t} }

type counted struct {
	next    http.RoundTripper
	traffic *traffic
}

func (c counted) RoundTrip(request *http.Request) (*http.Response, error) {
	c.traffic.open.Add(1)
	defer c.traffic.open.Add(-1)
	return c.next.RoundTrip(request)
}

// turns decides when the reconciles of the objects of one kind begin.
type turns struct {
	reconciler reconcile.Reconciler
	workers    int
	traffic    *traffic
	clusterOf  func(context.Context, reconcile.Request) client.ObjectKey
	// requeue puts a request that was set aside back in the controller's queue.
	requeue func(reconcile.Request)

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

func newTurns(reconciler reconcile.Reconciler, workers int, traffic *traffic, clusterOf func(context.Context, reconcile.Request) client.ObjectKey) *turns {
	return &turns{
		reconciler: reconciler, workers: workers, traffic: traffic, clusterOf: clusterOf,
		taken: make(chan struct{}, turnsOfAKind), shares: map[client.ObjectKey]*share{},
	}
}

// Reconcile implements reconcile.Reconciler.
func (t *turns) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cluster := t.clusterOf(ctx, request)
	if !t.enter(cluster, request) {
		return reconcile.Result{}, nil // One of the reconciles that are running calls it back.
	}
	defer t.leave(cluster)
	select {
	case t.taken <- struct{}{}:
	case <-ctx.Done():
		return reconcile.Result{}, nil
	}
	ended := make(chan struct{})
	defer close(ended)
	go t.giveBack(ended)
	return t.reconciler.Reconcile(ctx, request)
}

// giveBack frees a turn when its reconcile ends, or is found to be waiting.
func (t *turns) giveBack(ended <-chan struct{}) {
	defer func() { <-t.taken }()
	for {
		select {
		case <-ended:
			return
		case <-time.After(turnLength):
			if t.traffic.open.Load() < busyAPI {
				return
			}
		}
	}
}

func (t *turns) limit() int { return min(max(t.workers/2/len(t.shares), leastShare), mostShare) }

// enter counts a reconcile, unless its cluster has its share. Then it sets the request aside, which holds no worker.
func (t *turns) enter(cluster client.ObjectKey, request reconcile.Request) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.shares[cluster] == nil {
		t.shares[cluster] = &share{isWaiting: map[reconcile.Request]bool{}}
	}
	s := t.shares[cluster]
	if s.running < t.limit() {
		s.running++
		return true
	}
	if !s.isWaiting[request] {
		s.waiting, s.isWaiting[request] = append(s.waiting, request), true
	}
	return false
}

// leave calls back as many requests as there is room for, and with the cluster's last reconcile all of them.
func (t *turns) leave(cluster client.ObjectKey) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	s := t.shares[cluster]
	s.running--
	room := min(max(t.limit()-s.running, 0), len(s.waiting))
	if s.running == 0 {
		room = len(s.waiting)
		delete(t.shares, cluster)
	}
	for _, request := range s.waiting[:room] {
		delete(s.isWaiting, request)
		t.requeue(request)
	}
	s.waiting = s.waiting[room:]
}
