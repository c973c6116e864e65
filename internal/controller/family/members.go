package family

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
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
	slices.SortStableFunc(members, byName)
	members = slices.CompactFunc(members, func(a, b T) bool { return byName(a, b) == 0 })
	cached, err := Members[T](ctx, env, Cached, obj, client.UnsafeDisableDeepCopy)
	missed := func(member T) bool {
		_, found := slices.BinarySearchFunc(members, member, byName)
		return !found
	}
	return members, !slices.ContainsFunc(cached, missed), err
}

func list[T v1alpha1.Object](ctx context.Context, from client.Reader, obj v1alpha1.Object, options ...client.ListOption) (members []T, _ error) {
	var kind T
	cluster, listed := v1alpha1.ClusterOf(obj), listOf(kind)
	if err := from.List(ctx, listed, append(options, client.InNamespace(obj.GetNamespace()))...); err != nil {
		return nil, err
	}
	err := meta.EachListItem(listed, func(item runtime.Object) error {
		if member, ok := item.(T); ok && v1alpha1.ClusterOf(member) == cluster {
			members = append(members, member)
		}
		return nil
	})
	slices.SortFunc(members, byName)
	return members, err
}

func byName[T v1alpha1.Object](a, b T) int { return cmp.Compare(a.GetName(), b.GetName()) }

func listOf(kind v1alpha1.Object) client.ObjectList {
	switch kind.(type) {
	case *v1alpha1.MachineDeployment:
		return &v1alpha1.MachineDeploymentList{}
	case *v1alpha1.MachineSet:
		return &v1alpha1.MachineSetList{}
	default:
		return &v1alpha1.MachineList{}
	}
}
