package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/move"
)

func (a *app) releaseCommand() *cobra.Command {
	var yes bool
	command := a.clusterCommand("release cluster NAME", "Let go of a cluster or a restored copy, and delete nothing",
		func(ctx context.Context, cluster *v1alpha1.Cluster, _ *view.Node) error {
			return a.release(ctx, cluster, yes)
		})
	command.Long = "Release drops a cluster's objects and keys from this plane. The cluster and all its resources stay as they are."
	command.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask; needed where there is no terminal, unless this plane has only a copy")
	return command
}

func (a *app) release(ctx context.Context, cluster *v1alpha1.Cluster, yes bool) error {
	here, err := a.open(ctx)
	if err != nil {
		return err
	}
	if err := move.CheckRelease(here, cluster); err != nil {
		return err
	}
	key := view.KeyOf(cluster)
	if here.Holds(cluster) && !lifecycle.RestoredCopy(cluster) {
		a.Sayf("Nothing will heal or delete %s, and its keys are dropped. To keep a way back, first: slipway backup FILE --cluster %s%s",
			key, cluster.Name, lifecycle.NamespaceFlag(cluster))
		if err := a.confirm(ctx, yes, fmt.Sprintf("Let go of %s?", key)); err != nil {
			return err
		}
	}
	if err := move.Release(ctx, here, client.ObjectKeyFromObject(cluster)); err != nil {
		return fmt.Errorf("%w\nThe same command finishes the release", err)
	}
	if id := v1alpha1.ClaimedID(cluster); id != "" {
		a.Sayf("No resource was touched. If no other plane holds the cluster, slipway sweep lists its resources under the ID %s.", id)
	}
	return a.Print(key.String() + " released\n")
}
