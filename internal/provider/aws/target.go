package aws

import (
	"context"
	"slices"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

// targetType is an instance's place in a target group. Its ID is the instance's, and its location the group's name.
const targetType = "target"

const registering = "the balancer is taking it in, which takes up to three minutes"

func targetKind() kind {
	return kind{
		Name: targetType, Contained: true, Untagged: true,
		Requires: []string{"elasticloadbalancing:RegisterTargets", "elasticloadbalancing:DescribeTargetHealth", "elasticloadbalancing:DeregisterTargets"},
		List:     (*session).targets,
		Remove: func(s *session, ctx context.Context, ref engine.Ref, id string) error {
			group, err := one(s.targetGroups(ctx, ref.Location))
			if err == nil {
				_, err = s.elbv2.DeregisterTargets(ctx, &elbv2.DeregisterTargetsInput{TargetGroupArn: group.TargetGroupArn, Targets: []types.TargetDescription{{Id: &id}}})
			}
			if codeOf(err) == "InvalidTarget" { // Its instance is gone, and AWS takes it out by itself.
				return nil
			}
			return err
		},
	}
}

// instancesOf returns the instance that a target stands for.
func (s *session) instancesOf(ctx context.Context, target engine.Ref) ([]string, error) {
	if target.ID != "" {
		return []string{target.ID}, nil
	}
	hosts, err := s.driver(instanceKind()).Observe(ctx, engine.Ref{Owner: target.Owner, Key: provider.HostKey})
	return resource.Map(hosts, func(host engine.Found) string { return host.ID }), err
}

func (s *session) targets(ctx context.Context, q query) (items []item, _ error) {
	if q.Ref.Location == "" {
		return nil, nil
	}
	instances, err := s.instancesOf(ctx, q.Ref)
	if err != nil {
		return nil, err
	}
	groups, err := s.targetGroups(ctx, q.Ref.Location)
	if len(groups) == 0 {
		return nil, err
	}
	answer, err := s.elbv2.DescribeTargetHealth(ctx, &elbv2.DescribeTargetHealthInput{TargetGroupArn: groups[0].TargetGroupArn})
	if err != nil {
		return nil, ignoreNotFound(err)
	}
	for _, target := range answer.TargetHealthDescriptions {
		it := item{Found: engine.Found{ID: text(target.Target.Id)}}
		switch health := target.TargetHealth; {
		case !slices.Contains(instances, it.ID) || health != nil && health.Reason == types.TargetHealthReasonEnumNotRegistered:
			continue
		case health == nil:
		case health.State == types.TargetHealthStateEnumDraining || health.State == types.TargetHealthStateEnumUnhealthyDraining:
			it.Status, it.Detail = engine.Deleting, "its connections are being drained"
		case health.Reason == types.TargetHealthReasonEnumInvalidState:
			it.Undying = true
		case health.Reason == types.TargetHealthReasonEnumNotInUse: // The balancer lacks its zone, and no wait changes that.
			it.Outputs = map[string]string{provider.UnservedOutput: "true"}
		case health.State == types.TargetHealthStateEnumInitial:
			it.Status, it.Detail = engine.Starting, registering
		case health.State != types.TargetHealthStateEnumHealthy:
			it.Status, it.Detail = engine.Starting, "its API server does not pass the balancer's health check"
		}
		items = append(items, it)
	}
	return items, nil
}

func (p *plan) addTarget(group string) {
	p.add(engine.Resource{
		Type: targetType, Key: provider.BalancerMemberKey, Name: p.name, Location: group, DependsOn: []string{provider.HostKey},
		Create: func(ctx context.Context, _ engine.Ref, l *ledger) (engine.Found, error) {
			found := engine.Found{ID: l.ID(provider.HostKey)}
			described, err := one(p.targetGroups(ctx, group))
			if err == nil {
				_, err = p.elbv2.RegisterTargets(ctx, &elbv2.RegisterTargetsInput{TargetGroupArn: described.TargetGroupArn, Targets: []types.TargetDescription{{Id: &found.ID}}})
			}
			found.Status, found.Detail = engine.Starting, registering
			return found, err
		},
	})
}
