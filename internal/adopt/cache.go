package adopt

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
)

// Adoption changes specs and adds Machines. Whoever saw the Machines beside an old spec would delete them as surplus,
// so each step waits here until the cache has what came before it.

// awaitLatest holds back a reconcile that took its Cluster from a stale cache, and so may lack the sizes that an earlier try raised.
func awaitLatest(ctx context.Context, s *clusterScope) error {
	var live v1alpha1.Cluster
	if err := s.Live.Get(ctx, client.ObjectKeyFromObject(s.Object), &live); err != nil {
		return err
	}
	if live.ResourceVersion != s.Object.ResourceVersion {
		return returning()
	}
	return nil
}

// awaitMembersHeld waits until the cache shows that the cluster is unproven, which is what holds its members back.
func awaitMembersHeld(ctx context.Context, s *clusterScope) error {
	var cached v1alpha1.Cluster
	if err := s.Client.Get(ctx, client.ObjectKeyFromObject(s.Object), &cached); err != nil {
		return err
	}
	if !cached.Status.Ledger.Unproven {
		return returning()
	}
	return awaitLatest(ctx, s)
}

// awaitCache keeps the parents from acting on the sizes and versions that they had before.
func (a *adoption) awaitCache(ctx context.Context) error {
	var parents []v1alpha1.Object
	if a.controlPlane != nil {
		parents = append(parents, a.controlPlane)
	}
	for _, deployment := range a.deployments {
		parents = append(parents, deployment)
	}
	for _, set := range a.sets {
		parents = append(parents, set)
	}
	for _, parent := range parents {
		cached := lifecycle.Empty(parent)
		if err := a.Client.Get(ctx, client.ObjectKeyFromObject(parent), cached); client.IgnoreNotFound(err) != nil {
			return err
		}
		if cached.GetResourceVersion() != parent.GetResourceVersion() {
			return returning()
		}
	}
	return nil
}
