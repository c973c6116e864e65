package openstack

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/attributestags"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

// holderPrefix starts the Neutron tag that has a cluster's provider.Mark. The description is taken, and is searched for as
// a whole. A tag has room for 255 characters. It goes into URLs, so a colon stands for each slash.
const holderPrefix = "slipway.dev:holder:"

func isHolderTag(tag string) bool { return strings.HasPrefix(tag, holderPrefix) }

func holderOf(it item) string {
	if i := slices.IndexFunc(it.Labels, isHolderTag); i >= 0 {
		return strings.ReplaceAll(it.Labels[i][len(holderPrefix):], ":", "/")
	}
	return ""
}

// carrier is a resource that can carry a cluster's provider.Mark.
type carrier struct {
	kind
	key string
}

// carriers are what a delete leaves longest: the network, and on a borrowed subnet the nodes' security group.
func carriers() (own, onBorrowedSubnet carrier) {
	return carrier{networkKind(), networkKey}, carrier{securityGroupKind(), nodesGroupKey}
}

func carrierOf(cluster *v1alpha1.Cluster) carrier {
	own, onBorrowedSubnet := carriers()
	if l := &cluster.Status.Ledger; l.Adoption != nil && l.Entry(networkKey) == nil || l.Adoption == nil && cluster.Spec.Provider.OpenStack.Network.Subnet != "" {
		return onBorrowedSubnet
	}
	return own
}

// findCarrier returns provider.ErrNothingToMark if the cluster has none.
func (s *session) findCarrier(ctx context.Context, c carrier, l *ledger) (item, error) {
	if err := engine.VerifyAccount(ctx, s.identify, l); err != nil {
		return item{}, err
	}
	q := query{Ref: engine.Ref{Owner: l.Owner, Key: c.key, Cluster: l.Owner}}
	if l.Adoption != nil { // Its description is more than the mark.
		q = query{ID: l.ID(c.key)}
	}
	items, err := c.List(s, ctx, q)
	if err != nil {
		return item{}, s.explain(neutron, "list "+c.Name+"s", err)
	}
	if items = slices.DeleteFunc(items, func(it item) bool { return !it.Is(l.Owner, c.key) }); len(items) > 0 {
		// Of twins, the engine keeps the one that the ledger knows.
		return items[max(0, slices.IndexFunc(items, func(it item) bool { return it.ID == l.ID(c.key) }))], nil
	}
	if entry := l.Entry(c.key); entry != nil && entry.State == v1alpha1.Created {
		if err := s.checkSight(ctx); err != nil {
			return item{}, err
		}
	}
	return item{}, provider.ErrNothingToMark
}

// ReadMark implements provider.Marker.
func (s *session) ReadMark(ctx context.Context, cluster *v1alpha1.Cluster) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	found, err := s.findCarrier(ctx, carrierOf(cluster), &cluster.Status.Ledger)
	if errors.Is(err, provider.ErrNothingToMark) {
		return "", nil
	}
	return holderOf(found), err
}

// WriteMark implements provider.Marker. One call swaps the tag, so there is never none or two, and the user's tags stay.
func (s *session) WriteMark(ctx context.Context, cluster *v1alpha1.Cluster, text string) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	c := carrierOf(cluster)
	found, err := s.findCarrier(ctx, c, &cluster.Status.Ledger)
	if err != nil {
		return err
	}
	tags := append(slices.DeleteFunc(found.Labels, isHolderTag), holderPrefix+strings.ReplaceAll(text, "/", ":"))
	err = attributestags.ReplaceAll(ctx, s.client(neutron), c.Name+"s", found.ID, attributestags.ReplaceAllOpts{Tags: tags}).Err
	if err == nil {
		return nil
	}
	// Neutron's status does not tell what has just gone from what is forbidden.
	if _, lookErr := s.findCarrier(ctx, c, &cluster.Status.Ledger); errors.Is(lookErr, provider.ErrNothingToMark) {
		return lookErr
	}
	return s.explain(neutron, "tag the "+c.Name, err)
}

// Marks implements provider.Marker.
func (s *session) Marks(ctx context.Context, around *v1alpha1.Cluster) (map[string]string, error) {
	if err := engine.VerifyAccount(ctx, s.identify, &around.Status.Ledger); err != nil {
		return nil, err
	}
	var errs []error
	marks := map[string]string{}
	own, onBorrowedSubnet := carriers()
	for _, c := range []carrier{own, onBorrowedSubnet} {
		items, err := c.List(s, ctx, query{})
		errs = append(errs, s.explain(neutron, "list "+c.Name+"s", err))
		for _, it := range items {
			if text := holderOf(it); text != "" && it.Tags[resource.KeyTag] == c.key {
				marks[it.Tags[resource.OwnerTag]] = text
			}
		}
	}
	return marks, errors.Join(errs...)
}
