package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/check"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/all"
	"slipway.dev/slipway/internal/workload"
)

type checkFlags struct {
	image, output string
	skip          []string
	timeout       time.Duration
}

func (a *app) checkCommand() *cobra.Command {
	var f checkFlags
	command := a.clusterCommand("check cluster NAME", "Prove that a cluster works: pods across nodes, DNS, a volume and a load balancer",
		func(ctx context.Context, cluster *v1alpha1.Cluster, node *view.Node) error {
			return a.check(ctx, cluster, node, f)
		})
	command.Long = `Check runs a few pods in a namespace of its own, and removes that again. It exits with 1 if a check fails.
On a cloud it makes a volume of 1 GiB and a public load balancer, which are billed for some minutes.`
	command.PreRunE = func(*cobra.Command, []string) error {
		for _, name := range f.skip {
			if !slices.Contains(check.Names, name) {
				return fmt.Errorf("--skip: there is no check %q: choose from %s", name, strings.Join(check.Names, ", "))
			}
		}
		if f.timeout < time.Second {
			return errors.New("--timeout must be at least 1s")
		}
		return console.CheckOutput(f.output, "json")
	}
	flags := command.Flags()
	flags.StringVar(&f.image, "image", "", "busybox image for the pods (default "+check.DefaultImage+", or the provider's own)")
	flags.StringSliceVar(&f.skip, "skip", nil, "checks to leave out: "+strings.Join(check.Names, ", "))
	flags.DurationVar(&f.timeout, "timeout", 5*time.Minute, "how long each check may take")
	flags.StringVarP(&f.output, "output", "o", "", "json")
	return command
}

func (a *app) check(ctx context.Context, cluster *v1alpha1.Cluster, node *view.Node, f checkFlags) error {
	if err := checkAlive(node); err != nil {
		return err
	}
	if !cluster.Initialized() {
		return fmt.Errorf("cluster %s is not up yet. To see why: slipway why cluster %[1]s%s", cluster.Name, lifecycle.NamespaceFlag(cluster))
	}
	api, err := a.workload(ctx, cluster)
	if err != nil {
		return err
	}
	running, isReal := api.(workload.Real)
	if !isReal {
		return fmt.Errorf("cluster %s is simulated, and runs no pods", cluster.Name)
	}
	a.Sayf("Checking cluster %s. Each check may take up to %s.", cluster.Name, f.timeout)
	results, err := check.Run(ctx, running.Client(), f.options(cluster))
	if err != nil {
		return fmt.Errorf("cluster %s cannot be checked: %w", cluster.Name, err)
	}
	var checks []provider.Check
	var failed error
	for _, result := range results {
		checks = append(checks, provider.Check{Name: result.Name, Found: result.Message, Skipped: result.Outcome == check.Skipped})
		if result.Outcome == check.Failed {
			checks[len(checks)-1].Err, failed = errors.New(console.OneLine(result.Message)), errChecksFailed
		}
	}
	switch {
	case ctx.Err() != nil: // Nothing is known of the checks that were cut short.
		return fmt.Errorf("the check was interrupted: %s", results[len(results)-1].Message)
	case f.output != "":
		return errors.Join(a.PrintData(f.output, results), failed)
	}
	return reportChecks(a.Stdout, checks)
}

func (f checkFlags) options(cluster *v1alpha1.Cluster) check.Options {
	chosen := all.Providers.Of(cluster)
	options := check.Options{
		Image: cmp.Or(f.image, chosen.Busybox, check.DefaultImage), Domain: cluster.Spec.ClusterNetwork.ServiceDomain,
		Skip: map[string]string{}, VolumesOptional: chosen.Bare, Timeout: f.timeout,
	}
	if chosen.Bare {
		options.Skip["balancer"] = "the provider " + chosen.Name + " has no load balancers"
	}
	for _, name := range f.skip {
		options.Skip[name] = "left out by --skip"
	}
	return options
}

// workload returns a cluster's own API, as the controllers reach it.
func (a *app) workload(ctx context.Context, cluster *v1alpha1.Cluster) (_ workload.Cluster, err error) {
	var pki bootstrap.PKI
	if !cluster.Spec.Provider.Managed() {
		if pki, err = secrets.LoadPKI(ctx, a.api, cluster); err != nil {
			return nil, err
		}
	}
	chosen, _, err := a.providers().Open(ctx, a.api, cluster.Namespace, &cluster.Status.Ledger)
	if err != nil {
		return nil, err
	}
	return chosen.Workload(cluster, pki)
}
