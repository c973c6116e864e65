package openstack

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servergroups"

	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider/resource"
)

// serverGroupType has its mark at the end of its name, which is all that it has.
const (
	serverGroupType = "server-group"
	serverGroupKey  = "server-group"
)

func serverGroupKind() kind {
	return kind{
		Name: serverGroupType, Requires: nova, ByID: true, List: resource.Listing((*session).serverGroups, serverGroupItem),
		Remove: func(s *session, ctx context.Context, _ engine.Ref, id string) error {
			return servergroups.Delete(ctx, s.client(nova), id).ExtractErr()
		},
	}
}

// serverGroups pages by offset, since Nova cuts this listing short with no link to the rest.
func (s *session) serverGroups(ctx context.Context, q query) (all []servergroups.ServerGroup, _ error) {
	if q.ID != "" { // An offset could skip it while another group is deleted.
		group, err := servergroups.Get(ctx, s.client(nova), q.ID).Extract()
		if err != nil {
			return nil, ignoreNotFound(err)
		}
		return []servergroups.ServerGroup{*group}, nil
	}
	for {
		page, err := collect(ctx, servergroups.List(s.client(nova), servergroups.ListOpts{Offset: len(all)}), servergroups.ExtractServerGroups)
		if err != nil || len(page) == 0 || slices.ContainsFunc(all, func(seen servergroups.ServerGroup) bool { return seen.ID == page[len(page)-1].ID }) {
			return all, err
		}
		all = append(all, page...)
	}
}

func serverGroupItem(group servergroups.ServerGroup) item {
	name, _, _ := strings.Cut(group.Name, " ")
	return newItem(group.ID, name, group.Name, time.Time{})
}

// addServerGroup keeps the control plane on different hosts where there are enough. Workers have none: the usual quota is ten members.
func (p *plan) addServerGroup(dependsOn ...string) {
	p.add(serverGroupKind(), engine.Resource{
		Key: serverGroupKey, Name: p.name + "-control-plane", DependsOn: dependsOn,
		Create: func(ctx context.Context, ref engine.Ref, _ *ledger) (engine.Found, error) {
			return made(serverGroupItem)(servergroups.Create(ctx, p.client(nova), servergroups.CreateOpts{
				Name: ref.Name + " " + markOf(ref).String(), Policies: []string{"soft-anti-affinity"},
			}).Extract())
		},
	})
}
