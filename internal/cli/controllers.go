package cli

import (
	"context"
	"os"

	_ "golang.org/x/crypto/x509roots/fallback" // The controllers' image has no file of root certificates.
	"k8s.io/client-go/rest"

	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller"
	"slipway.dev/slipway/internal/definitions"
	"slipway.dev/slipway/internal/install"
	"slipway.dev/slipway/internal/move"
	"slipway.dev/slipway/internal/provider/all"
	"slipway.dev/slipway/internal/store"
)

// runControllers readies a real cluster, and runs the controllers against it. Of several copies, one acts.
func (a *app) runControllers(ctx context.Context, shareIdentity []string, metricsAddress string) error {
	if err := a.connect(ctx); err != nil {
		return err
	}
	if err := definitions.InstallCRDs(ctx, a.api); err != nil {
		return err
	}
	if err := definitions.InstallGuards(ctx, a.api); err != nil {
		return err
	}
	providers := a.providers()
	if shareIdentity != nil { // Whoever runs them by hand lends them to all, unless told otherwise.
		providers.Confine(shareIdentity)
	}
	return runManager(ctx, a.config, controller.Options{Providers: providers, Buckets: store.OpenBucket, MetricsAddress: metricsAddress})
}

func (a *app) runInPod(ctx context.Context, shareIdentity []string) error {
	config, err := rest.InClusterConfig()
	if err != nil {
		return console.BadInputf("--in-cluster is for a pod: %w", err)
	}
	providers := all.Providers.Remote().Registry(a.Folders)
	providers.Confine(shareIdentity)
	return runManager(ctx, config, controller.Options{
		Providers: providers, Buckets: store.OpenRemoteBucket, NodeName: os.Getenv("NODE_NAME"), MetricsAddress: install.MetricsAddress, ProbeAddress: install.ProbeAddress,
	})
}

func runManager(ctx context.Context, config *rest.Config, options controller.Options) error {
	options.LeaseNamespace, options.Export = controller.LeaseNamespace, move.Export
	mgr, err := controller.NewManager(ctx, config, options)
	if err != nil {
		return err
	}
	return mgr.Start(ctx)
}
