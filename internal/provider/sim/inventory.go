package sim

import (
	"context"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

// Inventory implements provider.Provider.
func (p *Provider) Inventory(ctx context.Context) ([]provider.Tagged, error) {
	return p.InventoryOf(ctx, &v1alpha1.Cluster{})
}

// InventoryOf implements provider.Scoped: a cluster has resources in its own account only.
func (p *Provider) InventoryOf(ctx context.Context, cluster *v1alpha1.Cluster) (all []provider.Tagged, _ error) {
	if err := p.verify(ctx, &cluster.Status.Ledger); err != nil {
		return nil, err
	}
	resources, err := p.cloud.List()
	tagsOf := map[string]map[string]string{}
	for _, resource := range resources {
		tags := resource.Tags
		if tagsOf[resource.ID] = tags; tags[OwnerTag] == "" || !resource.in(p.account) {
			continue
		}
		tagged := provider.Tagged{
			Ref:  engine.Ref{Owner: tags[OwnerTag], Key: tags[KeyTag], Cluster: tags[ClusterTag], ID: resource.ID, Name: resource.Name},
			Type: resource.Type, Created: resource.CreatedAt, Placement: tags[PlacementTag], AdoptedAs: tags[AdoptedTag],
		}
		for _, id := range resource.Uses { // What it uses is older, and so was listed before it.
			if used := tagsOf[id]; used[OwnerTag] == tagged.Owner {
				tagged.DependsOn = append(tagged.DependsOn, used[KeyTag])
			}
		}
		all = append(all, tagged)
	}
	return all, err
}
