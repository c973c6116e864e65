package sim

import (
	"context"
	"maps"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

const (
	// Mark is the type of the calls that read and write a cluster's mark.
	Mark = "mark"
	// Write is the operation that replaces a mark.
	Write = "write"
)

func (p *Provider) sendMark(ctx context.Context, operation string, cluster *v1alpha1.Cluster, effect func(*state, time.Time, time.Duration) error) error {
	if err := p.verify(ctx, &cluster.Status.Ledger); err != nil {
		return err
	}
	owner := cluster.Status.Ledger.Owner
	return p.cloud.send(ctx, Call{Operation: operation, Type: Mark, Ref: engine.Ref{Owner: owner, Cluster: owner, Key: Mark, Name: cluster.Name}}, effect)
}

// carrier returns the resource that has a cluster's mark, or nil. That is its
// network, which goes last, or its security group if the network is borrowed.
func (s *state) carrier(account, cluster string, now time.Time) *Resource {
	for _, key := range []string{Network, SecurityGroup} {
		for _, resource := range s.lookUp(taggedWith(cluster, key)) {
			if resource.visible(now) && resource.in(account) {
				return resource
			}
		}
	}
	return nil
}

// ReadMark implements provider.Marker.
func (p *Provider) ReadMark(ctx context.Context, cluster *v1alpha1.Cluster) (text string, err error) {
	err = p.sendMark(ctx, Observe, cluster, func(s *state, now time.Time, _ time.Duration) error {
		if carrier := s.carrier(p.account, cluster.Status.Ledger.Owner, now); carrier != nil {
			text = carrier.Tags[HolderTag]
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	return text, nil
}

// WriteMark implements provider.Marker.
func (p *Provider) WriteMark(ctx context.Context, cluster *v1alpha1.Cluster, text string) error {
	return p.sendMark(ctx, Write, cluster, func(s *state, now time.Time, _ time.Duration) error {
		carrier := s.carrier(p.account, cluster.Status.Ledger.Owner, now)
		if carrier == nil {
			return provider.ErrNothingToMark
		}
		edited := *carrier
		edited.Tags = maps.Clone(carrier.Tags)
		edited.Tags[HolderTag] = text
		s.putResource(edited.ID, &edited)
		return nil
	})
}

// Marks implements provider.Marker.
func (p *Provider) Marks(ctx context.Context, around *v1alpha1.Cluster) (marks map[string]string, err error) {
	err = p.sendMark(ctx, Observe, around, func(s *state, now time.Time, _ time.Duration) error {
		marks = make(map[string]string, len(s.index[marked]))
		for id := range s.index[marked] {
			owner := s.Resources[id].Tags[OwnerTag]
			if carrier := s.carrier(p.account, owner, now); carrier != nil && carrier.ID == id {
				marks[owner] = carrier.Tags[HolderTag]
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return marks, nil
}
