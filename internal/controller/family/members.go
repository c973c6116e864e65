package family

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/kinds"
)

// Members lists, by name, the objects of kind T that belong to the same cluster as obj, or like it to none.
func Members[T v1alpha1.Object](ctx context.Context, env *lifecycle.Env, from Freshness, obj v1alpha1.Object, options ...client.ListOption) ([]T, error) {
	cluster := v1alpha1.ClusterOf(obj)
	if from == Cached {
		return list[T](ctx, env.Client, obj, append(options, client.MatchingFields{lifecycle.ClusterIndex: cluster})...)
	}
	if cluster != "" && len(options) == 0 {
		if members, all, err := labelledMembers[T](ctx, env, obj); all || err != nil {
			return members, err
		}
	}
	return list[T](ctx, env.Live, obj, options...)
}

// BelongsTo tells a machine's own cluster from a later one of the same name.
func BelongsTo(machine *v1alpha1.Machine, cluster *v1alpha1.Cluster) bool {
	pinned := machine.Status.Ledger.Cluster
	return pinned == "" || pinned == v1alpha1.ClaimedID(cluster)
}

// labelledMembers spares the API server a list of every other cluster's members. It misses one that is pinned to
// this cluster and labelled for another. Only a reconcile of a cached object pins it, so the cache tells if there may be one.
func labelledMembers[T v1alpha1.Object](ctx context.Context, env *lifecycle.Env, obj v1alpha1.Object) (members []T, all bool, _ error) {
	for _, text := range []string{v1alpha1.ClusterNameLabel + "=" + v1alpha1.ClusterOf(obj), "!" + v1alpha1.ClusterNameLabel} {
		selector, err := labels.Parse(text)
		if err != nil {
			return nil, false, nil //nolint:nilerr // No label can name this cluster, so the whole list has to tell.
		}
		found, err := list[T](ctx, env.Live, obj, client.MatchingLabelsSelector{Selector: selector})
		if err != nil {
			return nil, false, err
		}
		members = slices.Concat(found, members)
	}
	slices.SortStableFunc(members, kinds.ByName)
	members = slices.CompactFunc(members, func(a, b T) bool { return kinds.ByName(a, b) == 0 })
	cached, err := Members[T](ctx, env, Cached, obj, client.UnsafeDisableDeepCopy)
	missed := func(member T) bool {
		_, found := slices.BinarySearchFunc(members, member, kinds.ByName)
		return !found
	}
	return members, !slices.ContainsFunc(cached, missed), err
}

func list[T v1alpha1.Object](ctx context.Context, from client.Reader, obj v1alpha1.Object, options ...client.ListOption) ([]T, error) {
	var none T
	all, err := kinds.List[T](ctx, from, kinds.Of(none), append(options, client.InNamespace(obj.GetNamespace()))...)
	return slices.DeleteFunc(all, func(member T) bool { return v1alpha1.ClusterOf(member) != v1alpha1.ClusterOf(obj) }), err
}
