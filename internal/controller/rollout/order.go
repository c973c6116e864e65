package rollout

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
)

// Order returns a pending turn for each cluster, wave by wave.
func Order(waves *v1alpha1.Waves, clusters []*v1alpha1.Cluster) (turns []v1alpha1.Turn) {
	clusters = slices.Clone(clusters)
	slices.SortFunc(clusters, func(a, b *v1alpha1.Cluster) int {
		return cmp.Or(compareWaves(waves, a, b), strings.Compare(a.Name, b.Name))
	})
	var wave, size int32
	for i, cluster := range clusters {
		if i == 0 || compareWaves(waves, clusters[i-1], cluster) != 0 || waves.ByLabel == "" && size >= waves.MaxAtOnce {
			wave, size = wave+1, 0
		}
		size++
		turns = append(turns, v1alpha1.Turn{Name: cluster.Name, UID: cluster.UID, Wave: wave, State: v1alpha1.TurnPending})
	}
	return turns
}

func compareWaves(waves *v1alpha1.Waves, a, b *v1alpha1.Cluster) int {
	rank := func(cluster *v1alpha1.Cluster) (place, number int, value string) {
		value, labelled := cluster.Labels[waves.ByLabel]
		number, err := strconv.Atoi(value)
		if err != nil {
			number = math.MaxInt
		}
		if place = slices.Index(waves.Order, value); !labelled {
			place = len(waves.Order) + 1
		} else if place < 0 {
			place = len(waves.Order)
		}
		return place, number, value
	}
	placeA, numberA, valueA := rank(a)
	placeB, numberB, valueB := rank(b)
	return cmp.Or(cmp.Compare(placeA, placeB), cmp.Compare(numberA, numberB), strings.Compare(valueA, valueB))
}
