package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/forecast"
)

// objects returns Slipway's, parents first.
func (w *World) objects() (objects []v1alpha1.Object) {
	for _, kind := range []string{"Cluster", "ControlPlane", "MachineDeployment", "MachineSet", "Machine"} {
		objects = append(objects, List(w, func(obj v1alpha1.Object) bool { return v1alpha1.KindOf(obj) == kind })...)
	}
	return objects
}

func editAtRandom(random *rand.Rand, spec *v1alpha1.ClusterSpec) {
	instanceType := func() *v1alpha1.MachineProvider {
		return &v1alpha1.MachineProvider{Sim: &v1alpha1.SimMachine{InstanceType: fmt.Sprint("type-", random.IntN(2))}}
	}
	spec.ControlPlane.Replicas, spec.ControlPlane.Provider, spec.Workers = new(1+2*random.Int32N(2)), instanceType(), nil
	for _, name := range []string{"pool", "web", "batch"} {
		if random.IntN(4) > 0 {
			spec.Workers = append(spec.Workers, v1alpha1.WorkerPool{Name: name, Replicas: new(random.Int32N(4)), MachineSettings: v1alpha1.MachineSettings{Provider: instanceType()}})
		}
	}
}

func TestForecastComesTrue(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		random, cluster := rand.New(rand.NewPCG(*seed, 0)), w.running(1, 2)
		for range 15 {
			now, before := w.objects(), List(w, Every[*v1alpha1.Machine])
			w.Edit(cluster, func() { editAtRandom(random, &cluster.Spec) })
			expected := forecast.Of(now, forecast.Change{Store: []v1alpha1.Object{cluster}})
			w.Settle()

			counts, doomed := map[forecast.Action]int{}, []string{}
			for _, effect := range expected.Machines {
				counts[effect.Action] += effect.Count
				doomed = append(doomed, effect.Among...)
			}
			after := List(w, Every[*v1alpha1.Machine])
			kept := survivors(before, after)
			equal(t, "machines that went", len(before)-len(kept), counts[forecast.Remove]+counts[forecast.Replace])
			equal(t, "machines that came", len(after)-len(kept), counts[forecast.Add]+counts[forecast.Replace])
			unforeseen := slices.DeleteFunc(names(before), func(name string) bool { return slices.Contains(kept, name) || slices.Contains(doomed, name) })
			equal(t, "machines that went and were not named", unforeseen, nil)
		}
	})
}
