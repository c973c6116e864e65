package fairqueue

import (
	"context"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const workers = 1024

// rig is a controller whose requests have their cluster as their namespace. The cluster "well" answers at once, and the others after a minute.
type rig struct {
	queue   workqueue.TypedRateLimitingInterface[reconcile.Request]
	traffic Traffic
	mutex   sync.Mutex
	begun   map[string]int
}

func startRig(t *testing.T) *rig {
	r := &rig{queue: workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[reconcile.Request]()), begun: map[string]int{}}
	reconciler := reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		r.mutex.Lock()
		r.begun[request.Namespace]++
		r.mutex.Unlock()
		if request.Namespace != "well" {
			select {
			case <-time.After(time.Minute):
			case <-ctx.Done():
			}
		}
		return reconcile.Result{}, nil
	})
	paced := New(reconciler, workers, &r.traffic, func(_ context.Context, request reconcile.Request) client.ObjectKey {
		return client.ObjectKey{Name: request.Namespace}
	})
	if err := paced.Start(t.Context(), r.queue); err != nil {
		t.Fatal(err)
	}
	for range workers {
		go func() {
			for request, over := r.queue.Get(); !over; request, over = r.queue.Get() {
				_, _ = paced.Reconcile(t.Context(), request)
				r.queue.Done(request)
			}
		}()
	}
	t.Cleanup(r.queue.ShutDown)
	return r
}

func (r *rig) add(cluster string, machines int) {
	for i := range machines {
		r.queue.Add(reconcile.Request{NamespacedName: client.ObjectKey{Namespace: cluster, Name: strconv.Itoa(i)}})
	}
}

func (r *rig) expect(t *testing.T, after time.Duration, cluster string, passes int) {
	t.Helper()
	time.Sleep(after)
	synctest.Wait()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.begun[cluster] != passes {
		t.Errorf("cluster %s has begun %d passes, and not %d", cluster, r.begun[cluster], passes)
	}
}

func TestClustersThatHangHoldUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startRig(t)
		r.add("huge", 5000)
		for i := range 50 {
			r.add("hung-"+strconv.Itoa(i), 10)
		}
		r.expect(t, 5*time.Second, "well", 0)
		r.add("well", 100)
		r.expect(t, 0, "well", 100)
	})
}

func TestRequestsThatWereSetAsideAllGetOnePass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startRig(t)
		r.add("slow", 3*mostShare)
		r.expect(t, time.Second, "slow", mostShare)
		r.expect(t, time.Hour, "slow", 3*mostShare)
	})
}

func TestNoMorePassesBeginWhileTheAPIIsBusy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startRig(t)
		r.traffic.open.Store(busyAPI)
		r.add("slow", mostShare)
		r.expect(t, time.Second, "slow", turnsOfAKind)
		r.traffic.open.Store(0)
		r.expect(t, time.Second, "slow", mostShare)
	})
}
