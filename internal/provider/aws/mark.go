package aws

import (
	"context"
	"errors"
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

// carrierKeys are the resources that can carry a cluster's mark, those that a delete leaves longest first.
// The first that is not borrowed does. A target group and a control plane never are.
var carrierKeys = []string{vpcKey, balancerGroupKey, controlPlaneGroupKey, nodesGroupKey, targetGroupKey, clusterRoleKey, provider.ControlPlaneKey}

// carrierTypes are the types of those.
var carrierTypes = []string{vpcType, securityGroupType, targetGroupType, roleType, controlPlaneType}

// carrierOf returns the resource that carries a cluster's mark. What a cluster borrows cannot change, and so neither can this.
func (a account) carrierOf(cluster *v1alpha1.Cluster) (carrier engine.Resource) {
	if l := &cluster.Status.Ledger; l.Adoption != nil {
		for _, key := range carrierKeys {
			if entry := l.Entry(key); entry != nil && entry.Adopted {
				return engine.Resource{Key: key, Type: entry.Type, Name: entry.ID}
			}
		}
		return carrier
	}
	declare := selfManaged{a}.ClusterResources
	if cluster.Spec.Provider.Managed() {
		declare = managed{a}.ClusterResources
	}
	declared := declare(cluster)
	for _, key := range carrierKeys {
		if i := slices.IndexFunc(declared, func(r engine.Resource) bool { return r.Key == key && r.Borrow == "" }); i >= 0 {
			return declared[i]
		}
	}
	return carrier
}

// findCarrier returns the type of a cluster's carrier and the carrier, or provider.ErrNothingToMark.
func (a account) findCarrier(ctx context.Context, cluster *v1alpha1.Cluster) (string, item, error) {
	l := &cluster.Status.Ledger
	if err := engine.VerifyAccount(ctx, a.identify, l); err != nil {
		return "", item{}, err
	}
	carrier := a.carrierOf(cluster)
	if carrier.Type == "" {
		return "", item{}, provider.ErrNothingToMark
	}
	k := kindOf(carrier.Type)
	items, err := k.List(a.session, ctx, query{Ref: engine.Ref{Owner: l.Owner, Key: carrier.Key, Name: carrier.Name}})
	if err != nil {
		return "", item{}, a.explain(err)
	}
	items = slices.DeleteFunc(items, func(it item) bool {
		return it.Tags[resource.OwnerTag] != l.Owner || it.Tags[resource.KeyTag] != carrier.Key
	})
	if len(items) == 0 {
		return "", item{}, provider.ErrNothingToMark
	}
	// Of twins, the engine keeps the one that the ledger knows.
	return k.Name, items[max(0, slices.IndexFunc(items, func(it item) bool { return it.ID == l.ID(carrier.Key) }))], nil
}

// ReadMark implements provider.Marker.
func (a account) ReadMark(ctx context.Context, cluster *v1alpha1.Cluster) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, carrier, err := a.findCarrier(ctx, cluster)
	if errors.Is(err, provider.ErrNothingToMark) {
		return "", nil
	}
	return carrier.Tags[holderTag], err
}

// WriteMark implements provider.Marker.
func (a account) WriteMark(ctx context.Context, cluster *v1alpha1.Cluster, text string) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	carrierType, carrier, err := a.findCarrier(ctx, cluster)
	if err != nil {
		return err
	}
	if err = a.addTags(ctx, carrierType, carrier, tags{holderTag: text}); isNotFound(err) {
		return provider.ErrNothingToMark
	}
	return a.explain(err)
}

// Marks implements provider.Marker.
func (a account) Marks(ctx context.Context, around *v1alpha1.Cluster) (map[string]string, error) {
	marks := map[string]string{}
	err := a.eachOwned(ctx, around, query{}, func(k kind) bool { return slices.Contains(carrierTypes, k.Name) }, func(_ kind, it item) {
		if text := it.Tags[holderTag]; text != "" {
			marks[it.Tags[resource.OwnerTag]] = text
		}
	})
	return marks, err
}
