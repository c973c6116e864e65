package move

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/protection"
)

// nobody holds a cluster that is being released.
const nobody = "nobody"

// Releasing reports whether a cluster's release has begun.
func Releasing(cluster *v1alpha1.Cluster) bool { return movingTo(cluster).Plane == nobody }

// CheckRelease finds what would refuse a release.
func CheckRelease(p Plane, cluster *v1alpha1.Cluster) error {
	name, planned := cluster.Name+lifecycle.NamespaceFlag(cluster), movingTo(cluster).Plane
	switch {
	case planned == nobody:
	case planned != "" && (p.Holds(cluster) || planned != p.ID):
		return MidMove(cluster) // Only a copy that has not arrived yet can go.
	case !p.Holds(cluster) || lifecycle.RestoredCopy(cluster):
	case p.Is(cluster):
		return fmt.Errorf("cluster %s manages itself. First: slipway move %s --to embedded", cluster.Name, name)
	case v1alpha1.Protected(cluster):
		return fmt.Errorf("cluster %s is protected, and a release drops its keys. First: %s", cluster.Name, protection.Lift(cluster))
	}
	return nil
}

// Release drops a cluster's objects, and touches no resource. It is a move to no plane, so any run finishes one that was cut short.
func Release(ctx context.Context, p Plane, key client.ObjectKey) error {
	return release(ctx, p, key, func(context.Context, *v1alpha1.Cluster) error { return nil })
}

func release(ctx context.Context, p Plane, key client.ObjectKey, last func(context.Context, *v1alpha1.Cluster) error) error {
	cluster, err := p.Cluster(ctx, key)
	if cluster == nil {
		return err
	}
	if err := CheckRelease(p, cluster); err != nil {
		return err
	}
	if p.Holds(cluster) {
		m := Move{From: p, To: Plane{ID: nobody}, Cluster: key}
		// No holder counts on a paused copy that still has its original's ID.
		disown := func(ctx context.Context, cluster *v1alpha1.Cluster) error {
			return change(ctx, p, cluster, func(cluster *v1alpha1.Cluster) error {
				if v1alpha1.ClaimedID(cluster) == "" {
					delete(cluster.Annotations, v1alpha1.IDAnnotation)
					delete(cluster.Annotations, v1alpha1.HolderAnnotation)
				}
				return nil
			})
		}
		for _, step := range []func(context.Context, *v1alpha1.Cluster) error{disown, m.request, m.awaitClosed, last, m.release} {
			if err := step(ctx, cluster); err != nil {
				return err
			}
		}
	} else if err := last(ctx, cluster); err != nil {
		return err
	}
	return Drop(ctx, p, key)
}
