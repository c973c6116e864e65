package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/forecast"
	"slipway.dev/slipway/internal/protection"
)

func (a *app) protectCommand() *cobra.Command {
	var pool string
	command := a.eachClusterCommand("protect cluster (NAME | -l SELECTOR | --all) [--pool P]", "Refuse a cluster's delete, or that a pool is removed or emptied", func(ctx context.Context, cluster *v1alpha1.Cluster, node *view.Node) error {
		if err := cmp.Or(elsewhere(node), checkAlive(node), checkPoolListed(cluster, pool)); err != nil {
			return err
		}
		if cluster.Spec.TTL != nil {
			return fmt.Errorf("cluster %s deletes itself, so it cannot be protected. First: slipway extend cluster %[1]s --forever%s", cluster.Name, lifecycle.NamespaceFlag(cluster))
		}
		if err := a.storeProtection(ctx, cluster, pool, true); err != nil {
			return err
		}
		return a.Print(protectionSubject(cluster, pool) + " protected\n")
	})
	command.Long = "Protect refuses a cluster's delete, or that one of its pools is removed or emptied, whichever client asks.\nNo apply lifts it: only unprotect does."
	command.Flags().StringVar(&pool, "pool", "", "a pool of spec.workers")
	command.PreRunE = checkPoolFlag
	return command
}

func (a *app) unprotectCommand() *cobra.Command {
	var pool string
	var f reviewFlags
	command := a.eachClusterCommand("unprotect cluster (NAME | -l SELECTOR | --all) [--pool P]", "Lift the protection of a cluster, or of a pool",
		func(ctx context.Context, cluster *v1alpha1.Cluster, _ *view.Node) error {
			return a.unprotect(ctx, cluster, pool, f)
		})
	command.Flags().StringVar(&pool, "pool", "", "a pool of spec.workers")
	command.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask")
	command.PreRunE = checkPoolFlag
	return command
}

// checkPoolFlag keeps a script's unset variable from meaning the whole cluster.
func checkPoolFlag(command *cobra.Command, _ []string) error {
	if flag := command.Flag("pool"); flag.Changed && flag.Value.String() == "" {
		return console.BadInputf("--pool is empty: name a pool, or leave the flag out")
	}
	return nil
}

func (a *app) unprotect(ctx context.Context, cluster *v1alpha1.Cluster, pool string, f reviewFlags) error {
	if err := checkPoolListed(cluster, pool); err != nil && !slices.Contains(cluster.Status.Protection.Pools, pool) {
		return err
	}
	lifted := cluster.DeepCopy()
	setProtection(lifted, pool, false)
	dropAnnotation := func(c *v1alpha1.Cluster) { delete(c.Annotations, v1alpha1.ProtectAnnotation) }
	if pool == "" {
		dropAnnotation(lifted)
	}
	err := a.review(ctx, f, func() (forecast.Forecast, error) {
		return forecast.Forecast{Warnings: forecast.LiftedProtection(cluster, lifted)}, nil
	})
	if err == nil {
		err = a.storeProtection(ctx, cluster, pool, false)
	}
	if err == nil && pool == "" && protection.Annotated(cluster) {
		_, err = edit(ctx, a.api, cluster, dropAnnotation)
	}
	if client.IgnoreNotFound(err) != nil { // A delete that was held has gone on.
		return err
	}
	if v1alpha1.Protected(lifted) {
		a.Sayf("Cluster %s still cannot be deleted. For that: %s", cluster.Name, protection.Lift(lifted))
	}
	return a.Print(protectionSubject(cluster, pool) + " unprotected\n")
}

func checkPoolListed(cluster *v1alpha1.Cluster, pool string) error {
	if names := poolNames(cluster); pool != "" && !slices.Contains(names, pool) {
		return console.BadInputf("--pool: cluster %s has no pool %q in spec.workers; it has [%s]", cluster.Name, pool, strings.Join(names, ", "))
	}
	return nil
}

func protectionSubject(cluster *v1alpha1.Cluster, pool string) string {
	if pool == "" {
		return "cluster/" + cluster.Name
	}
	return "pool " + pool + " of cluster/" + cluster.Name
}

// setProtection is for the cluster itself if the pool is "".
func setProtection(cluster *v1alpha1.Cluster, pool string, on bool) {
	p := &cluster.Status.Protection
	switch {
	case pool == "":
		p.Cluster = on
	case on:
		p.Pools = sets.List(sets.New(p.Pools...).Insert(pool))
	default:
		p.Pools = slices.DeleteFunc(p.Pools, func(other string) bool { return other == pool })
	}
}

func (a *app) storeProtection(ctx context.Context, cluster *v1alpha1.Cluster, pool string, on bool) error {
	return retry.RetryOnConflict(patience, func() error {
		var latest v1alpha1.Cluster
		if err := a.api.Get(ctx, client.ObjectKeyFromObject(cluster), &latest); err != nil {
			return err
		}
		before := latest.DeepCopy()
		setProtection(&latest, pool, on)
		wanted := *latest.Status.Protection.DeepCopy()
		if err := a.api.Status().Patch(ctx, &latest, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
			return err
		}
		// An API drops a field that it does not know.
		if !lifecycle.Same(latest.Status.Protection, wanted) {
			return fmt.Errorf("the management plane is of an older release, and cannot protect cluster %s: first run slipway install", cluster.Name)
		}
		return nil
	})
}
