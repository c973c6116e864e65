package aws

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

const (
	targetGroupType = "target-group"
	targetGroupKey  = "target-group"
)

func targetGroupKind() kind {
	return kind{
		Name: targetGroupType, Needs: []string{vpcType},
		Requires: []string{
			"elasticloadbalancing:CreateTargetGroup", "elasticloadbalancing:DescribeTargetGroups", "elasticloadbalancing:DescribeTargetGroupAttributes",
			"elasticloadbalancing:ModifyTargetGroupAttributes", "elasticloadbalancing:DeleteTargetGroup",
		},
		List: func(s *session, ctx context.Context, q query) ([]item, error) {
			groups, err := s.targetGroups(ctx, nameIn(q))
			if err != nil {
				return nil, err
			}
			return s.withBalancerTags(ctx, resource.Map(groups, targetGroupItem))
		},
		Remove: func(s *session, ctx context.Context, _ engine.Ref, id string) error {
			_, err := s.elbv2.DeleteTargetGroup(ctx, &elbv2.DeleteTargetGroupInput{TargetGroupArn: &id})
			return err
		},
	}
}

func (s *session) targetGroups(ctx context.Context, wanted string) ([]types.TargetGroup, error) {
	var input elbv2.DescribeTargetGroupsInput
	input.Names, input.TargetGroupArns = namesOrARNs(wanted)
	groups, err := collect(ctx, elbv2.NewDescribeTargetGroupsPaginator(s.elbv2, &input),
		func(page *elbv2.DescribeTargetGroupsOutput) []types.TargetGroup { return page.TargetGroups })
	return groups, ignoreNotFound(err)
}

func targetGroupItem(group types.TargetGroup) item {
	return item{Found: engine.Found{ID: text(group.TargetGroupArn)}, Name: text(group.TargetGroupName)}
}

var targetAttributes = []types.TargetGroupAttribute{
	// With the client's address kept, a control-plane machine could not reach itself through the balancer.
	{Key: new("preserve_client_ip.enabled"), Value: new("false")},
	// One machine serves all zones.
	{Key: new("load_balancing.cross_zone.enabled"), Value: new("true")},
	// A watch never ends by itself, so a longer drain would only delay the same cut.
	{Key: new("deregistration_delay.timeout_seconds"), Value: new("10")},
	{Key: new("deregistration_delay.connection_termination.enabled"), Value: new("true")},
}

func (p *plan) addTargetGroup() {
	p.add(engine.Resource{
		Type: targetGroupType, Key: targetGroupKey, Name: p.balancerName(), DependsOn: []string{vpcKey},
		Create: func(ctx context.Context, ref engine.Ref, l *ledger) (engine.Found, error) {
			made, err := p.elbv2.CreateTargetGroup(ctx, &elbv2.CreateTargetGroupInput{
				Name: &ref.Name, VpcId: new(l.ID(vpcKey)), TargetType: types.TargetTypeEnumInstance,
				Protocol: types.ProtocolEnumTcp, Port: aws.Int32(provider.APIPort), Tags: p.tags(ref).dated().forBalancer(),
				HealthCheckProtocol: types.ProtocolEnumHttps, HealthCheckPath: new("/readyz"), HealthCheckIntervalSeconds: aws.Int32(10),
				HealthCheckTimeoutSeconds: aws.Int32(5), HealthyThresholdCount: aws.Int32(2), UnhealthyThresholdCount: aws.Int32(2),
			})
			if err != nil {
				return engine.Found{}, err
			}
			return targetGroupItem(made.TargetGroups[0]).Found, nil
		},
		Update: func(ctx context.Context, found engine.Found, _ *ledger) (engine.Found, error) {
			present, err := p.elbv2.DescribeTargetGroupAttributes(ctx, &elbv2.DescribeTargetGroupAttributesInput{TargetGroupArn: &found.ID})
			lacking := func(wanted types.TargetGroupAttribute) bool {
				return !slices.ContainsFunc(present.Attributes, func(a types.TargetGroupAttribute) bool {
					return text(a.Key) == *wanted.Key && text(a.Value) == *wanted.Value
				})
			}
			if err == nil && slices.ContainsFunc(targetAttributes, lacking) {
				_, err = p.elbv2.ModifyTargetGroupAttributes(ctx, &elbv2.ModifyTargetGroupAttributesInput{TargetGroupArn: &found.ID, Attributes: targetAttributes})
			}
			return found, err
		},
	})
}
