package aws

import (
	"context"
	"slices"

	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"

	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

// classicTargetType is an instance's place behind an adopted classic balancer. Its ID is the instance's, and its location the balancer's name.
const classicTargetType = "classic-target"

const outOfService = "the balancer does not have it in service yet"

func classicTargetKind() kind {
	return kind{
		Name: classicTargetType, Contained: true, Untagged: true, List: (*session).classicTargets,
		Remove: func(s *session, ctx context.Context, ref engine.Ref, id string) error {
			_, err := s.elb.DeregisterInstancesFromLoadBalancer(ctx, &elb.DeregisterInstancesFromLoadBalancerInput{
				LoadBalancerName: &ref.Location, Instances: []types.Instance{{InstanceId: &id}},
			})
			if codeOf(err) == "InvalidInstance" { // It is gone, and AWS takes it out by itself.
				return nil
			}
			return err
		},
	}
}

func (s *session) classicTargets(ctx context.Context, q query) (items []item, _ error) {
	if q.Ref.Location == "" {
		return nil, nil
	}
	instances, err := s.instancesOf(ctx, q.Ref)
	if err != nil {
		return nil, err
	}
	answer, err := s.elb.DescribeInstanceHealth(ctx, &elb.DescribeInstanceHealthInput{LoadBalancerName: &q.Ref.Location})
	if err != nil {
		return nil, ignoreNotFound(err)
	}
	for _, state := range answer.InstanceStates {
		it := item{Found: engine.Found{ID: text(state.InstanceId)}}
		if text(state.State) != "InService" {
			it.Status, it.Detail, it.Undying = engine.Starting, outOfService, true
		}
		if slices.Contains(instances, it.ID) {
			items = append(items, it)
		}
	}
	return items, nil
}

func (p *plan) addClassicTarget(balancer string) {
	p.add(engine.Resource{
		Type: classicTargetType, Key: provider.BalancerMemberKey, Name: p.name, Location: balancer, DependsOn: []string{provider.HostKey},
		Create: func(ctx context.Context, _ engine.Ref, l *ledger) (engine.Found, error) {
			found := engine.Found{ID: l.ID(provider.HostKey), Status: engine.Starting, Detail: outOfService}
			_, err := p.elb.RegisterInstancesWithLoadBalancer(ctx, &elb.RegisterInstancesWithLoadBalancerInput{
				LoadBalancerName: &balancer, Instances: []types.Instance{{InstanceId: &found.ID}},
			})
			return found, err
		},
	})
}
