package cli

import (
	"context"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/provider/all"
	"slipway.dev/slipway/internal/validate"
)

// vet refuses manifests that the controllers would wait on for ever, and warns of what may be a slip.
func (a *app) vet(ctx context.Context, documents []*manifest.Document) error {
	verdict, err := manifest.Vet(ctx, a.api, all.Providers, documents, time.Now())
	if err != nil {
		return a.explainAPI(err)
	}
	for _, warning := range verdict.Warnings {
		a.Sayf("Warning: %s", warning)
	}
	return console.BadInput(verdict.Problems)
}

// checkPoolNames is for a cluster that flags describe.
func (a *app) checkPoolNames(ctx context.Context, cluster *v1alpha1.Cluster) error {
	clashes, err := validate.PoolNames(ctx, a.api, cluster)
	if len(clashes) > 0 {
		return console.BadInputf("NAME: %s", clashes[0].Message)
	}
	return a.explainAPI(err)
}
