package pond

import (
	"context"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

// holderTag is on the network, which a delete leaves to the last.
const holderTag = "slipway.dev/holder"

// Marks implements provider.Marker.
func (p *Provider) Marks(context.Context, *v1alpha1.Cluster) (map[string]string, error) {
	marks := map[string]string{}
	for _, thing := range p.cloud.List() {
		if text := thing.Tags[holderTag]; text != "" {
			marks[thing.Tags[resource.OwnerTag]] = text
		}
	}
	return marks, nil
}

// ReadMark implements provider.Marker.
func (p *Provider) ReadMark(ctx context.Context, cluster *v1alpha1.Cluster) (string, error) {
	marks, err := p.Marks(ctx, cluster)
	return marks[cluster.Status.Ledger.Owner], err
}

// WriteMark implements provider.Marker.
func (p *Provider) WriteMark(_ context.Context, cluster *v1alpha1.Cluster, text string) error {
	for _, thing := range p.cloud.List() {
		if thing.Type == networkType && thing.Tags[resource.OwnerTag] == cluster.Status.Ledger.Owner {
			p.cloud.Tag(thing.ID, holderTag, text)
			return nil
		}
	}
	return provider.ErrNothingToMark
}
