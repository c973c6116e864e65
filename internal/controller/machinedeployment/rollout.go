package machinedeployment

import (
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
)

func poolSize(spec *v1alpha1.MachineDeploymentSpec) int32 { return ptr.Deref(spec.Replicas, 1) }

// scale sets the replicas of a deployment's sets for the next step. The last set is the one to grow.
func scale(spec *v1alpha1.MachineDeploymentSpec, sets []*v1alpha1.MachineSet, protected bool) {
	wanted := poolSize(spec)
	surge, unavailable := Limits(spec, protected)
	newest, old := sets[len(sets)-1], sets[:len(sets)-1]

	// A machine that is being deleted still exists, and so counts against the surge.
	var oldWanted, oldExisting, available int32
	for _, set := range old {
		oldWanted += replicas(set)
		oldExisting += max(replicas(set), set.Status.Replicas) + set.Status.TerminatingReplicas
		available += min(replicas(set), set.Status.ReadyReplicas)
	}
	size := min(replicas(newest), wanted)
	switch {
	case oldExisting == 0:
		size = wanted
	case spec.Paused:
		size = max(size, wanted-oldWanted)
	default:
		size = max(size, min(wanted, wanted+surge-oldExisting))
	}
	newest.Spec.Replicas = &size
	newReady := min(size, newest.Status.ReadyReplicas)
	available += newReady

	// Old machines that are not ready cost nothing to remove, so long as the new ones are coming up.
	spare, removable := available-(wanted-unavailable), oldWanted+newReady-(wanted-unavailable)
	if spec.Paused {
		spare, removable = oldWanted, oldWanted+size-wanted-surge*min(size, 1)
	}
	for _, set := range old {
		unready := max(0, min(removable, replicas(set)-set.Status.ReadyReplicas))
		set.Spec.Replicas, removable = new(replicas(set)-unready), removable-unready
	}
	for _, set := range old {
		ready := max(0, min(spare, removable, replicas(set)))
		set.Spec.Replicas, spare, removable = new(replicas(set)-ready), spare-ready, removable-ready
	}
}

// Limits returns how many machines a rollout may add, and how many it may do without. It resolves percentages
// as Deployments do: the surge rounds up, and the unavailable down. A protected pool always keeps a machine.
func Limits(spec *v1alpha1.MachineDeploymentSpec, protected bool) (surge, unavailable int32) {
	strategy, replicas := spec.Strategy, poolSize(spec)
	resolve := func(value *intstr.IntOrString, otherwise int32, roundUp bool) int32 {
		resolved, _ := intstr.GetScaledValueFromIntOrPercent(intstr.ValueOrDefault(value, intstr.FromInt32(otherwise)), int(replicas), roundUp) // The schema checked it.
		return int32(min(resolved, int(replicas)))                                                                                              //nolint:gosec // It is at most replicas.
	}
	surge, unavailable = resolve(strategy.MaxSurge, 1, true), resolve(strategy.MaxUnavailable, 0, false)
	if surge == 0 && unavailable == 0 {
		unavailable = min(1, replicas)
	}
	if protected && replicas > 0 && unavailable == replicas {
		unavailable--
		if unavailable == 0 {
			surge = 1
		}
	}
	return surge, unavailable
}
