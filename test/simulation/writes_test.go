package simulation

import (
	"testing"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
)

func TestMachineCostsTwelveWritesAtMostAndNoneAtRest(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		const workers, budget = 50, 12
		w.setTransition(0) // Each wait for the cloud takes one more write, which says so.
		cluster := w.running(1, 1)
		before := w.Writes
		for _, replicas := range []int32{1 + workers, 1} {
			w.Edit(cluster, func() { cluster.Spec.Workers[0].Replicas = &replicas })
			w.Settle()
			equal(t, "the number of workers", len(w.Workers(cluster)), int(replicas))
			w.Pass(2 * time.Second) // The parents' counts come last.
			settled := w.Writes
			w.Pass(time.Minute)
			equal(t, "the writes at rest", w.Writes-settled, 0)
		}
		if writes := w.Writes - before; writes > workers*budget {
			t.Errorf("%d machines took %d writes", workers, writes)
		}
	})
}

// Its membership is stored with its first intent, which comes after its script.
func TestMachineRelabelledBeforeItsFirstIntentGetsANewScript(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		first, second := w.running(1, 0), NewCluster("other", 1, 0)
		w.Create(second)
		w.Settle()
		machine, script := NewMachine("extra", first), NewSecret("extra-bootstrap", "")
		var killOnceStored func(*worker)
		killOnceStored = func(*worker) {
			if w.Refresh(script) {
				w.KillAt(1, func() {})
			} else {
				w.atPoint(1, killOnceStored)
			}
		}
		w.atPoint(1, killOnceStored)
		w.Create(machine)
		w.Pass(time.Second)
		equal(t, "it has a script, and no membership", w.Refresh(script) && w.Refresh(machine) && machine.Status.Membership == nil, true)

		w.Edit(machine, func() { machine.Labels[v1alpha1.ClusterNameLabel] = second.Name })
		w.Start()
		w.Settle()
		w.Refresh(script)
		equal(t, "the script's cluster", script.Labels[v1alpha1.ClusterNameLabel], second.Name)
	})
}
