package simulation

import (
	"testing"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/test/simulation/memapi"
)

// shownReady counts a cluster's workers that get and why would show as ready.
func (w *World) shownReady(cluster *v1alpha1.Cluster) (count int) {
	w.Refresh(cluster)
	for _, machine := range w.Workers(cluster) {
		machine = machine.DeepCopy()
		if lifecycle.ShowOutage(machine, cluster); v1alpha1.IsReady(machine) {
			count++
		}
	}
	return count
}

func TestOutageOfAnAPIIsStoredOnceAndShowsForEveryMachine(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		const workers = 120
		cluster := w.running(1, workers)
		w.Pass(2 * time.Second)
		toWorkers := 0
		w.OnChange = func(change memapi.Change) {
			if machine, ok := change.After.(*v1alpha1.Machine); ok && !machine.IsControlPlane() {
				toWorkers++
			}
		}
		w.SetFault(sim.Fault{Kind: sim.Hang, Type: sim.API})
		w.Pass(15 * time.Second)
		equal(t, "the workers that pass for ready", w.shownReady(cluster), 0)
		equal(t, "the cluster's count", cluster.Status.ReadyMachines, 0)
		w.Pass(5 * time.Second)
		w.Refresh(cluster)
		equal(t, "the cluster is ready", v1alpha1.IsReady(cluster), false)
		pool := PoolOf(cluster)
		w.Refresh(pool)
		equal(t, "the pool's count", pool.Status.ReadyReplicas, 0)

		before := w.Writes
		w.Pass(5 * time.Minute)
		equal(t, "the writes while it lasts", w.Writes-before, 0)
		w.Calm()
		w.Settle()
		equal(t, "the workers that are ready again", w.shownReady(cluster), workers)
		equal(t, "the writes to workers", toWorkers, 0)
	})
}

func TestNoPoolCountsAWorkerWhoseNodeDiedInAnOutage(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 5)
		w.SetFault(sim.Fault{Kind: sim.Fail, Type: sim.API})
		w.Pass(20 * time.Second)
		for _, worker := range w.Workers(cluster)[2:] {
			w.must(w.Cloud.KillKubelet(worker.Status.Ledger.ID(provider.HostKey)))
		}
		w.Pass(20 * time.Second)
		var most int32
		w.OnChange = func(change memapi.Change) {
			if set, ok := change.After.(*v1alpha1.MachineSet); ok {
				most = max(most, set.Status.ReadyReplicas)
			}
		}
		w.Calm()
		w.Pass(time.Minute)
		equal(t, "the most that were counted as ready", most, 2)
	})
}

func TestOutageOfACloudCostsEachMachineOneWrite(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		const workers = 120
		cluster := w.running(1, workers)
		w.Pass(2 * time.Second)
		before := w.Writes
		w.SetFault(sim.Fault{Kind: sim.Hang, Type: sim.Volume})
		w.Pass(20 * time.Second)
		equal(t, "the workers that pass for ready", w.shownReady(cluster), 0)
		equal(t, "the cluster is ready", v1alpha1.IsReady(cluster), false)
		w.Pass(5 * time.Minute)
		if writes := w.Writes - before; writes > workers+workers/4 {
			t.Errorf("it took %d writes", writes)
		}
		w.Calm()
		w.Settle()
		equal(t, "the workers that are ready again", w.shownReady(cluster), workers)
	})
}

func TestCallsToAClusterAtRestDoNotGrowWithItsMachines(t *testing.T) {
	var calls [2]int
	for i, workers := range []int32{1, 60} {
		scenario(t, func(_ *testing.T, w *World) {
			w.running(1, workers)
			w.Pass(15*time.Second + lifecycle.ProbeInterval/2)
			calls[i] = 0
			w.OnCall = func(call sim.Call) {
				if call.Type == sim.API {
					calls[i]++
				}
			}
			w.Pass(10 * lifecycle.ProbeInterval)
			w.OnCall = nil
		})
	}
	if min(calls[0], calls[1]) == 0 || max(calls[0], calls[1]) > 10 {
		t.Errorf("in the time of ten probes, 1 worker takes %d calls, and 60 take %d", calls[0], calls[1])
	}
}

func TestNodeThatStopsReportingShowsWithNoPoll(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 3)
		for i, worker := range w.Workers(cluster) {
			w.Pass(3 * time.Second)
			w.must(w.Cloud.KillKubelet(worker.Status.Ledger.ID(provider.HostKey)))
			w.Pass(100 * time.Millisecond)
			equal(t, "the workers that pass for ready", w.shownReady(cluster), 2-i)
		}
	})
}
