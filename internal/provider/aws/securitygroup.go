package aws

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider/resource"
)

const securityGroupType = "security-group"

func securityGroupKind() kind {
	return kind{
		Name: securityGroupType, UniqueIDs: true, Needs: []string{vpcType},
		Requires: []string{
			"ec2:CreateSecurityGroup", "ec2:DescribeSecurityGroups", "ec2:AuthorizeSecurityGroupIngress",
			"ec2:RevokeSecurityGroupIngress", "ec2:RevokeSecurityGroupEgress", "ec2:DeleteSecurityGroup",
		},
		List: resource.Listing(func(s *session, ctx context.Context, q query) ([]types.SecurityGroup, error) {
			return s.securityGroups(ctx, filtersOf(q, "group-id")...)
		}, func(group types.SecurityGroup) item {
			it := ec2Item(group.GroupId, group.Tags)
			it.Outputs = map[string]string{vpcKey: text(group.VpcId)}
			return it
		}),
		Remove: (*session).deleteSecurityGroup,
	}
}

func (s *session) securityGroups(ctx context.Context, filters ...types.Filter) ([]types.SecurityGroup, error) {
	return collect(ctx, ec2.NewDescribeSecurityGroupsPaginator(s.ec2, &ec2.DescribeSecurityGroupsInput{Filters: filters}),
		func(page *ec2.DescribeSecurityGroupsOutput) []types.SecurityGroup { return page.SecurityGroups })
}

// addSecurityGroup declares a group, or borrows one. The rules get its own ID, and may name the groups that it depends on.
func (p *plan) addSecurityGroup(key, borrow string, rules func(self string, l *ledger) []rule, dependsOn ...string) {
	p.addSecurityGroupWith(key, borrow, func(_ context.Context, self string, l *ledger) ([]rule, error) { return rules(self, l), nil }, dependsOn...)
}

// addSecurityGroupWith is for rules that have to be looked up.
func (p *plan) addSecurityGroupWith(key, borrow string, rules func(ctx context.Context, self string, l *ledger) ([]rule, error), dependsOn ...string) {
	if borrow != "" {
		p.borrow(securityGroupType, key, borrow)
		return
	}
	name := p.unique(key, 255)
	if strings.HasPrefix(name, "sg-") { // AWS keeps that prefix for IDs.
		name = "the-" + name
	}
	p.add(engine.Resource{
		Type: securityGroupType, Key: key, Name: name, DependsOn: append([]string{vpcKey}, dependsOn...), Removable: key == bastionGroupKey,
		Create: func(ctx context.Context, ref engine.Ref, l *ledger) (engine.Found, error) {
			// The cloud controller opens ports in the one group of an instance that has the cluster's tag.
			tagged := p.tags(ref)
			if key == nodesGroupKey {
				tagged = p.sharedTags(ref)
			}
			made, err := p.ec2.CreateSecurityGroup(ctx, &ec2.CreateSecurityGroupInput{
				VpcId: new(l.ID(vpcKey)), GroupName: &ref.Name, Description: new("Slipway cluster " + p.name),
				TagSpecifications: tagged.dated().on(types.ResourceTypeSecurityGroup),
			})
			if err != nil {
				return engine.Found{}, err
			}
			return engine.Found{ID: text(made.GroupId), Outputs: map[string]string{vpcKey: l.ID(vpcKey)}}, nil
		},
		Update: func(ctx context.Context, found engine.Found, l *ledger) (engine.Found, error) {
			group, err := one(p.securityGroups(ctx, filter("group-id", found.ID)))
			if err != nil {
				return found, err
			}
			wanted, err := rules(ctx, found.ID, l)
			if err != nil {
				return found, err
			}
			return found, p.syncRules(ctx, group, wanted)
		},
	})
}

// borrowedOutput lists the groups that a group is taken out of though they may lack the cluster's tag:
// the user's, for one that the cluster made, and its siblings, for one that was adopted.
const borrowedOutput = "borrowed"

// deleteSecurityGroup first takes the group out of the rules of the cluster's
// other groups, so that groups that name each other can go. A stranger's rule stays.
func (s *session) deleteSecurityGroup(ctx context.Context, ref engine.Ref, id string) error {
	naming, err := s.groupsNaming(ctx, ref, id)
	if err != nil {
		return err
	}
	for _, group := range naming {
		tagged := ec2Tags(group.Tags)
		if tagged[resource.ClusterTag] != ref.Cluster && !madeByCluster(tagged, ref.Cluster) && !hasWord(ref.Outputs[borrowedOutput], text(group.GroupId)) {
			continue
		}
		if ingress := rulesNaming(group.IpPermissions, id); ingress != nil {
			if _, err := s.ec2.RevokeSecurityGroupIngress(ctx, &ec2.RevokeSecurityGroupIngressInput{GroupId: group.GroupId, IpPermissions: ingress}); ignoreNotFound(err) != nil {
				return err
			}
		}
		if egress := rulesNaming(group.IpPermissionsEgress, id); egress != nil {
			if _, err := s.ec2.RevokeSecurityGroupEgress(ctx, &ec2.RevokeSecurityGroupEgressInput{GroupId: group.GroupId, IpPermissions: egress}); ignoreNotFound(err) != nil {
				return err
			}
		}
	}
	_, err = s.ec2.DeleteSecurityGroup(ctx, &ec2.DeleteSecurityGroupInput{GroupId: &id})
	return err
}

// groupsNaming returns the other groups of the VPC that have a group in their rules.
func (s *session) groupsNaming(ctx context.Context, ref engine.Ref, id string) ([]types.SecurityGroup, error) {
	var filters []types.Filter
	if vpc := ref.Outputs[vpcKey]; vpc != "" {
		filters = append(filters, filter("vpc-id", vpc))
	}
	groups, err := s.securityGroups(ctx, filters...)
	return slices.DeleteFunc(groups, func(group types.SecurityGroup) bool {
		return text(group.GroupId) == id || rulesNaming(slices.Concat(group.IpPermissions, group.IpPermissionsEgress), id) == nil
	}), err
}
