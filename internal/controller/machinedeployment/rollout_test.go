package machinedeployment

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"

	"slipway.dev/slipway/api/v1alpha1"
)

// counts describes a set that has all the machines that it wants, and some more that are leaving.
type counts struct{ replicas, ready, leaving int32 }

func setsOf(all ...counts) (sets []*v1alpha1.MachineSet) {
	for _, c := range all {
		set := &v1alpha1.MachineSet{Spec: v1alpha1.MachineSetSpec{Replicas: &c.replicas}}
		set.Status.Replicas, set.Status.ReadyReplicas, set.Status.TerminatingReplicas = c.replicas, c.ready, c.leaving
		sets = append(sets, set)
	}
	return sets
}

func specOf(wanted int32, surge, unavailable string) *v1alpha1.MachineDeploymentSpec {
	return &v1alpha1.MachineDeploymentSpec{
		MachineSetSpec: v1alpha1.MachineSetSpec{Replicas: &wanted},
		Strategy:       v1alpha1.RollingUpdate{MaxSurge: new(intstr.Parse(surge)), MaxUnavailable: new(intstr.Parse(unavailable))},
	}
}

func paused(spec *v1alpha1.MachineDeploymentSpec) *v1alpha1.MachineDeploymentSpec {
	spec.Paused = true
	return spec
}

func TestNextRolloutStep(t *testing.T) {
	for _, test := range []struct {
		name string
		spec *v1alpha1.MachineDeploymentSpec
		// sets has the newest last.
		sets []counts
		want []int32
	}{
		{"one set scales up at once", specOf(9, "1", "0"), []counts{{3, 3, 0}}, []int32{9}},
		{"one set scales down at once", specOf(1, "1", "0"), []counts{{3, 3, 0}}, []int32{1}},
		{"a rollout surges first", specOf(3, "1", "0"), []counts{{3, 3, 0}, {}}, []int32{3, 1}},
		{"an old machine stays until the new one is ready", specOf(3, "1", "0"), []counts{{3, 3, 0}, {1, 0, 0}}, []int32{3, 1}},
		{"and then goes", specOf(3, "1", "0"), []counts{{3, 3, 0}, {1, 1, 0}}, []int32{2, 1}},
		{"one that drains still counts as surge", specOf(3, "1", "0"), []counts{{2, 2, 1}, {1, 1, 0}}, []int32{2, 1}},
		{"with no surge an old one goes first", specOf(3, "0", "1"), []counts{{3, 3, 0}, {}}, []int32{2, 0}},
		{"broken old machines do not block their own fix", specOf(3, "1", "0"), []counts{{3, 0, 0}, {1, 1, 0}}, []int32{2, 1}},
		{"a failed rollout makes way for the next", specOf(3, "1", "0"), []counts{{3, 3, 0}, {1, 0, 0}, {}}, []int32{3, 0, 0}},
		{"the oldest set goes first", specOf(4, "1", "0"), []counts{{2, 2, 0}, {2, 2, 0}, {1, 1, 0}}, []int32{1, 2, 1}},
		{"a scale-up in a rollout goes to the new set", specOf(6, "1", "0"), []counts{{3, 3, 0}, {1, 0, 0}}, []int32{3, 4}},
		{"a scale to zero ends a rollout", specOf(0, "1", "0"), []counts{{3, 3, 0}, {1, 0, 0}}, []int32{0, 0}},
		{"a paused rollout stands still", paused(specOf(3, "1", "0")), []counts{{3, 3, 0}, {1, 1, 0}}, []int32{3, 1}},
		{"a paused rollout scales up", paused(specOf(6, "1", "0")), []counts{{2, 2, 0}, {1, 1, 0}}, []int32{2, 4}},
		{"a paused rollout scales down", paused(specOf(1, "0", "1")), []counts{{2, 2, 0}, {1, 1, 0}}, []int32{0, 1}},
	} {
		sets := setsOf(test.sets...)
		scale(test.spec, sets, false)
		var got []int32
		for _, set := range sets {
			got = append(got, replicas(set))
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got the replicas %v, want %v", test.name, got, test.want)
		}
	}
}

func TestLimits(t *testing.T) {
	for _, test := range []struct {
		replicas           int32
		surge, unavailable string
		want               [2]int32
	}{
		{10, "25%", "25%", [2]int32{3, 2}},
		{2, "5", "5", [2]int32{2, 2}},
		{3, "0", "10%", [2]int32{0, 1}}, // Rounded to nothing, no rollout could start.
		{0, "1", "1", [2]int32{0, 0}},
	} {
		surge, unavailable := Limits(specOf(test.replicas, test.surge, test.unavailable), false)
		if got := [2]int32{surge, unavailable}; got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}
