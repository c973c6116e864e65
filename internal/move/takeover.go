package move

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
)

// TakeOver makes a plane the holder of its copy of a cluster, or calls off a move that has not released it yet.
func TakeOver(ctx context.Context, p Plane, key client.ObjectKey) error {
	b, err := collect(ctx, p.api, key)
	if err != nil || b.Cluster == nil || b.Cluster.HeldBy(p.ID) {
		return err
	}
	holder, planned := b.Cluster.Holder(), movingTo(b.Cluster)
	if !p.Holds(b.Cluster) {
		if b.Cluster.DeletionTimestamp != nil && planned.Plane == "" {
			return fmt.Errorf("this copy of cluster %s has been deleted here, and to take it over would delete the cluster itself. To drop the rest: slipway release cluster %[1]s%s",
				key.Name, lifecycle.NamespaceFlag(b.Cluster))
		}
		// The other plane may have made more since, as after a backup.
		if err := changeLedger(ctx, p, b.Cluster, func(ledger *v1alpha1.Ledger) { ledger.Unproven, ledger.TakingOver = true, true }); err != nil {
			return err
		}
	}
	return change(ctx, p, b.Cluster, func(cluster *v1alpha1.Cluster) error {
		if cluster.Holder() != holder {
			return errOvertaken
		}
		lifecycle.SetAnnotation(cluster, v1alpha1.HolderAnnotation, v1alpha1.Holder{Plane: p.ID, Epoch: max(holder.Epoch, planned.Epoch) + 1}.String())
		delete(cluster.Annotations, v1alpha1.MovingToAnnotation)
		return nil
	})
}
