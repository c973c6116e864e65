package cli

import (
	"context"
	"fmt"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/all"
)

// environmentOf returns the variables of the plane that a cluster's credentials come from, or nil if it has its own.
func environmentOf(obj v1alpha1.Object) *provider.Environment {
	cluster, ok := obj.(*v1alpha1.Cluster)
	if !ok || cluster.Spec.Provider.Access().SecretName != "" || cluster.Spec.Provider.Access().Profile != "" {
		return nil
	}
	return all.Providers.Of(cluster).Environment
}

// lendEnvironment gives the embedded plane this command's cloud variables, if a cluster relies on them. Otherwise
// the cluster would go to the account of whichever shell had started the plane. It takes nothing from other clusters.
func (a *app) lendEnvironment(ctx context.Context, cluster *v1alpha1.Cluster) error {
	variables, embedded := environmentOf(cluster), a.plane()
	if !a.embedded() || variables == nil {
		return nil
	}
	if running, err := embedded.Status(); running == nil || running.CloudEnvironment == embedded.CloudEnvironment {
		return err
	}
	account, err := variables.Account(ctx, provider.Credentials{Access: v1alpha1.Access{Region: cluster.Spec.Provider.Access().Region}})
	if err != nil {
		return fmt.Errorf("the %s variables of this shell are not the plane's, and do not work: %w", variables.Title, err)
	}
	clusters, err := kinds.List[v1alpha1.Object](ctx, a.api, kinds.Cluster)
	if err != nil {
		return err
	}
	var elsewhere []string
	for _, other := range clusters {
		if ledger := view.LedgerOf(other); environmentOf(other) != nil && ledger.Access.Role == "" && ledger.Account != "" && ledger.Account != account {
			elsewhere = append(elsewhere, other.GetNamespace()+"/"+other.GetName())
		}
	}
	if elsewhere != nil {
		return fmt.Errorf("this shell's %s variables are for %s, and the plane needs its own for cluster %s: use %s or --secret for a second account",
			variables.Title, account, lifecycle.Listing(elsewhere), variables.ProfileVariable)
	}
	if err := embedded.AdoptEnvironment(ctx); err != nil {
		return err
	}
	a.Sayf("The plane was restarted, to take the %s variables of this shell.", variables.Title)
	return nil
}
