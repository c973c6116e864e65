package openstack

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/security/groups"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/security/rules"

	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider/resource"
)

const securityGroupType = "security-group"

func securityGroupKind() kind {
	return kind{
		Name: securityGroupType, Requires: neutron, List: resource.Listing((*session).securityGroups, securityGroupItem),
		// Its rules go with it, and so do those that name it.
		Remove: func(s *session, ctx context.Context, _ engine.Ref, id string) error {
			return groups.Delete(ctx, s.client(neutron), id).ExtractErr()
		},
	}
}

func (s *session) securityGroups(ctx context.Context, q query) ([]groups.SecGroup, error) {
	options := groups.ListOpts{ID: q.ID, Name: q.Name, Description: descriptionOf(q), ProjectID: s.project(q)}
	return collect(ctx, groups.List(s.client(neutron), options), groups.ExtractGroups)
}

func securityGroupItem(group groups.SecGroup) item {
	it := newItem(group.ID, group.Name, group.Description, group.CreatedAt)
	it.Labels = group.Tags
	return it
}

// checkSight tells what is gone from what is hidden. Neutron gives an empty list to
// a user who may not read, and every project that has had a network has a default group.
func (s *session) checkSight(ctx context.Context) error {
	own, err := collect(ctx, groups.List(s.client(neutron), groups.ListOpts{Name: "default", ProjectID: s.projectID()}), groups.ExtractGroups)
	if err == nil && len(own) == 0 {
		return s.denial(neutron, "see the project's resources", "it lists none, not even the default security group")
	}
	return s.explain(neutron, "list security-groups", err)
}

// rule lets traffic in from a range, or from a group. With no protocol, it lets all in.
type rule struct {
	protocol    string
	from, to    int
	cidr, group string
}

// ruleMark is the description of Slipway's rules. Others are left as they are.
const ruleMark = "slipway"

func tcpFrom(from, to int, cidrs ...string) []rule {
	return resource.Map(cidrs, func(cidr string) rule { return rule{protocol: "tcp", from: from, to: to, cidr: cidr} })
}

func ruleOf(has rules.SecGroupRule) rule {
	return rule{has.Protocol, has.PortRangeMin, has.PortRangeMax, has.RemoteIPPrefix, has.RemoteGroupID}
}

// addSecurityGroup declares a group. The rules get its own ID, and may use what it depends on.
func (p *plan) addSecurityGroup(key string, wanted func(self string, l *ledger) []rule, dependsOn ...string) {
	p.add(securityGroupKind(), engine.Resource{
		Key: key, Name: p.name + "-" + strings.TrimSuffix(key, "-group"), DependsOn: dependsOn,
		Create: func(ctx context.Context, ref engine.Ref, _ *ledger) (engine.Found, error) {
			return made(securityGroupItem)(groups.Create(ctx, p.client(neutron), groups.CreateOpts{Name: ref.Name, Description: markOf(ref).String()}).Extract())
		},
		Update: func(ctx context.Context, found engine.Found, l *ledger) (engine.Found, error) {
			return found, p.syncRules(ctx, found.ID, wanted(found.ID, l))
		},
	})
}

// syncRules opens before it closes, so that a change of ranges drops no traffic that both allow.
func (s *session) syncRules(ctx context.Context, id string, wanted []rule) error {
	group, err := groups.Get(ctx, s.client(neutron), id).Extract()
	if err != nil {
		return err
	}
	present := slices.DeleteFunc(group.Rules, func(has rules.SecGroupRule) bool { return has.Direction != string(rules.DirIngress) })
	for _, r := range wanted {
		if slices.Contains(resource.Map(present, ruleOf), r) {
			continue
		}
		err := rules.Create(ctx, s.client(neutron), rules.CreateOpts{
			SecGroupID: id, Description: ruleMark, Direction: rules.DirIngress, EtherType: rules.EtherType4,
			Protocol: rules.RuleProtocol(r.protocol), PortRangeMin: r.from, PortRangeMax: r.to, RemoteIPPrefix: r.cidr, RemoteGroupID: r.group,
		}).Err
		if exists := gophercloud.ResponseCodeIs(err, http.StatusConflict) && !quotaWords.MatchString(err.Error()); err != nil && !exists {
			return err
		}
	}
	for _, has := range present {
		if has.Description == ruleMark && !slices.Contains(wanted, ruleOf(has)) {
			if err := rules.Delete(ctx, s.client(neutron), has.ID).ExtractErr(); ignoreNotFound(err) != nil {
				return err
			}
		}
	}
	return nil
}
