package machinedeployment

import (
	"context"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
)

// sizedForAnnotation holds the size that the pool had when a set was last scaled. It tells a scale-down from a step of a rollout.
const sizedForAnnotation = "slipway.dev/sized-for"

// shrinkage returns by how many machines the pool has shrunk since a set was last scaled.
func shrinkage(set *v1alpha1.MachineSet, wanted int32) int32 {
	was, _ := strconv.ParseInt(set.Annotations[sizedForAnnotation], 10, 32) // A set with none has seen no scale-down.
	return max(0, int32(was)-wanted)
}

// countMarked returns how many machines of each set are marked to go, if a scale-down has sets to choose from.
func countMarked(ctx context.Context, env *lifecycle.Env, from family.Freshness, deployment *v1alpha1.MachineDeployment, sets []*v1alpha1.MachineSet) (map[types.UID]int32, error) {
	marked := map[types.UID]int32{}
	if len(sets) < 2 || !slices.ContainsFunc(sets, func(set *v1alpha1.MachineSet) bool { return shrinkage(set, poolSize(&deployment.Spec)) > 0 }) {
		return marked, nil
	}
	machines, err := family.Members[*v1alpha1.Machine](ctx, env, from, deployment, client.MatchingLabels(deployment.Spec.Selector.MatchLabels))
	for _, machine := range machines {
		if owner := metav1.GetControllerOfNoCopy(machine); owner != nil && family.Marked(machine) && machine.DeletionTimestamp == nil && !v1alpha1.Protected(machine) {
			marked[owner.UID]++
		}
	}
	return marked, err
}

// shedMarked takes a scale-down from the sets that have marked machines, and reports whether there were any.
// It is a step of its own, or the rollout would grow the newest set again before its machine has gone.
func shedMarked(wanted int32, sets []*v1alpha1.MachineSet, marked map[types.UID]int32) bool {
	var shed int32
	for _, set := range sets {
		if count := min(marked[set.UID], replicas(set), shrinkage(set, wanted)-shed); count > 0 {
			set.Spec.Replicas, shed = new(replicas(set)-count), shed+count
		}
	}
	return shed > 0
}
