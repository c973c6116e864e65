package cli

import (
	"context"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/input"
	"slipway.dev/slipway/internal/validate"
)

// vet refuses manifests that the controllers would wait on for ever, and warns of what may be a slip.
func (a *app) vet(ctx context.Context, documents []*input.Document) error {
	verdict, err := input.Vet(ctx, a.api, documents, time.Now())
	if err != nil {
		return a.explainAPI(err)
	}
	for _, warning := range verdict.Warnings {
		a.sayf("Warning: %s", warning)
	}
	return badInput(verdict.Problems)
}

// checkPoolNames is for a cluster that flags describe.
func (a *app) checkPoolNames(ctx context.Context, cluster *v1alpha1.Cluster) error {
	clashes, err := validate.PoolNames(ctx, a.api, cluster)
	if len(clashes) > 0 {
		return badInputf("NAME: %s", clashes[0].Message)
	}
	return a.explainAPI(err)
}
