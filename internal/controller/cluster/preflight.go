package cluster

import (
	"context"
	"fmt"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/validate"
)

// preflight holds back a cluster's first resource, and with it the bill, while a check shows that it could not come up.
func preflight(ctx context.Context, s *scope, chosen provider.Provider) error {
	cluster := s.Object
	if validate.Started(cluster) || cluster.Status.Ledger.Unproven {
		return nil
	}
	return s.Preflight(cluster, func() error {
		failures, advice := provider.Problems(provider.Preflight(ctx, chosen, cluster))
		s.Advise(cluster, v1alpha1.PreflightWarningCondition, advice...)
		if failures == nil {
			return nil
		}
		wait := lifecycle.Waitf(v1alpha1.PreflightFailedReason, "%s", strings.Join(failures, "; ")).WithFix("correct that. Nothing has been made, and the checks are repeated by themselves.")
		s.Report(cluster, v1alpha1.InfrastructureReadyCondition, wait)
		return wait
	})
}

// advise warns of what holds nothing up: the cluster's release, and the resources that it does without.
func advise(s *scope) {
	cluster := s.Object
	if chosen := s.Providers[cluster.Spec.Provider.Name()]; chosen != nil {
		s.Advise(cluster, v1alpha1.VersionUnsupportedCondition, chosen.Descriptor().VersionWarning(cluster.Spec.Version, s.Clock.Now()))
	}
	var leftOut []string
	for _, entry := range cluster.Status.Ledger.Entries {
		if entry.LeftOut() {
			leftOut = append(leftOut, fmt.Sprintf("it does without %s %s: %s", entry.Type, entry.Name, entry.Problem.Message))
		}
	}
	s.Advise(cluster, v1alpha1.ResourcesLeftOutCondition, leftOut...)
}
