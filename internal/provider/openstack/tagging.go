package openstack

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/attributestags"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider"
)

// adoptedPattern is what an adoption adds to a description: the name that the owner came with, and the mark.
var adoptedPattern = regexp.MustCompile(`(?:^| )adopted:(\S+) slipway\.dev:\S+$`)

// Tag implements provider.Adopter.
func (s *session) Tag(ctx context.Context, l *v1alpha1.Ledger, placement string) error {
	return s.eachAdopted(ctx, l, func(entry v1alpha1.LedgerEntry) error {
		return s.setMark(ctx, entry, "adopted:"+l.Adoption.Name+" "+mark{l.Owner, entry.Key, l.Cluster}.String(), placement)
	})
}

// Untag implements provider.Adopter.
func (s *session) Untag(ctx context.Context, l *v1alpha1.Ledger) error {
	if holder := l.Entry(provider.BalancerMemberKey); holder != nil && holder.Type == addressHolderType && holder.ID != "" {
		if err := attributestags.Delete(ctx, s.client(neutron), "ports", holder.ID, holderTag(l.Cluster)).ExtractErr(); ignoreNotFound(err) != nil {
			return s.explain(neutron, "untag the port", err)
		}
	}
	return s.eachAdopted(ctx, l, func(entry v1alpha1.LedgerEntry) error { return s.setMark(ctx, entry, "", "") })
}

// eachAdopted lets none that fails hold back another.
func (s *session) eachAdopted(ctx context.Context, l *ledger, visit func(v1alpha1.LedgerEntry) error) (first error) {
	if _, err := s.identify(ctx); err != nil {
		return err
	}
	for _, entry := range provider.AdoptedEntries(l) {
		if k := kindOf(entry.Type); !k.Untagged {
			first = cmp.Or(first, s.explain(k.Requires, "mark the "+entry.Type, ignoreNotFound(visit(entry))))
		}
	}
	return first
}

// setMark replaces what Slipway has added to a resource, and with "" takes it off.
func (s *session) setMark(ctx context.Context, entry v1alpha1.LedgerEntry, text, placement string) error {
	switch entry.Type {
	case serverType:
		if text != "" {
			return servers.UpdateMetadata(ctx, s.client(nova), entry.ID, servers.MetadataOpts{markKey: text, placementKey: placement}).Err
		}
		return cmp.Or(ignoreNotFound(servers.DeleteMetadatum(ctx, s.client(nova), entry.ID, placementKey).Err), servers.DeleteMetadatum(ctx, s.client(nova), entry.ID, markKey).Err)
	case loadBalancerType:
		return s.describeAs(ctx, s.client(octavia), "lbaas/loadbalancers", "loadbalancer", entry.ID, text)
	}
	noun := strings.NewReplacer(routerInterfaceType, portType, floatingIPType, "floatingip").Replace(entry.Type)
	if text == "" && (entry.Type == networkType || entry.Type == securityGroupType) {
		if err := s.dropHolder(ctx, noun+"s", entry.ID); err != nil {
			return err
		}
	}
	return s.describeAs(ctx, s.client(neutron), noun+"s", strings.ReplaceAll(noun, "-", "_"), entry.ID, text)
}

// describeAs sends nothing but the description. Gophercloud's options for some types would clear other fields.
func (s *session) describeAs(ctx context.Context, client *gophercloud.ServiceClient, collection, noun, id, text string) error {
	type described struct {
		Description string `json:"description"`
	}
	var present map[string]described
	if _, err := client.Get(ctx, client.ServiceURL(collection, id), &present, nil); err != nil { //nolint:bodyclose // Gophercloud closes it.
		return err
	}
	wanted := adoptedPattern.ReplaceAllString(present[noun].Description, "")
	if text != "" {
		const limit = 255
		wanted = strings.TrimSpace(strings.ToValidUTF8(wanted[:max(0, min(len(wanted), limit-len(text)-1))], "") + " " + text)
	}
	if wanted == present[noun].Description {
		return nil
	}
	_, err := client.Put(ctx, client.ServiceURL(collection, id), map[string]described{noun: {wanted}}, nil, &gophercloud.RequestOpts{OkCodes: []int{http.StatusOK, http.StatusAccepted}}) //nolint:bodyclose // Likewise.
	return err
}

func (s *session) dropHolder(ctx context.Context, collection, id string) error {
	all, err := attributestags.List(ctx, s.client(neutron), collection, id).Extract()
	if err != nil || !slices.ContainsFunc(all, isHolderTag) {
		return err
	}
	return attributestags.ReplaceAll(ctx, s.client(neutron), collection, id, attributestags.ReplaceAllOpts{Tags: slices.DeleteFunc(all, isHolderTag)}).Err
}
