package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/kinds"
)

func (a *app) kubeconfigCommand() *cobra.Command {
	command := console.Command("kubeconfig NAME", "Print a cluster's admin kubeconfig", 1, 1, func(ctx context.Context, args []string) error {
		cluster, _, err := a.cluster(ctx, args[0])
		if err != nil {
			return err
		}
		secret, err := secrets.Get(ctx, a.api, cluster, secrets.KubeconfigName(cluster))
		if err != nil {
			return err
		}
		// A Secret of that name that Slipway did not make would lead to some other cluster.
		if secret == nil || !secrets.MadeFor(secret, cluster) {
			return fmt.Errorf("cluster %s has no kubeconfig yet. To see why: slipway why cluster %[1]s%s", cluster.Name, lifecycle.NamespaceFlag(cluster))
		}
		// The Secret may be from an earlier release.
		kubeconfig, err := bootstrap.Qualify(secret.Data[secrets.ValueKey], cluster.Namespace)
		if err != nil {
			return fmt.Errorf("secret %s: %w. Delete it, and Slipway makes another", secret.Name, err)
		}
		a.noteSimulated(cluster)
		return a.Print(string(kubeconfig))
	})
	command.ValidArgsFunction = a.completeNames(kinds.Cluster)
	return command
}
