package aws

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

const (
	loadBalancerType = "load-balancer"
	balancerKey      = "load-balancer"
)

func loadBalancerKind() kind {
	return kind{
		Name: loadBalancerType, Needs: []string{subnetType, securityGroupType, targetGroupType, internetGatewayType},
		Requires: []string{
			"elasticloadbalancing:CreateLoadBalancer", "elasticloadbalancing:AddTags", "elasticloadbalancing:DescribeLoadBalancers",
			"elasticloadbalancing:DescribeTags", "elasticloadbalancing:CreateListener", "elasticloadbalancing:DescribeListeners",
			"elasticloadbalancing:DeleteLoadBalancer", "iam:CreateServiceLinkedRole",
			// The first balancer of an account is refused without these.
			"ec2:DescribeAccountAttributes", "ec2:GetSecurityGroupsForVpc",
		},
		List: func(s *session, ctx context.Context, q query) ([]item, error) {
			balancers, err := s.loadBalancers(ctx, nameIn(q))
			if err != nil {
				return nil, err
			}
			return s.withBalancerTags(ctx, resource.Map(balancers, loadBalancerItem))
		},
		// Its listeners go with it.
		Remove: func(s *session, ctx context.Context, _ engine.Ref, id string) error {
			_, err := s.elbv2.DeleteLoadBalancer(ctx, &elbv2.DeleteLoadBalancerInput{LoadBalancerArn: &id})
			return err
		},
	}
}

// namesOrARNs tells which of the two a look-up is by. With "", it is by neither.
func namesOrARNs(wanted string) (names, arns []string) {
	switch {
	case strings.HasPrefix(wanted, "arn:"):
		return nil, []string{wanted}
	case wanted != "":
		return []string{wanted}, nil
	}
	return nil, nil
}

func (s *session) loadBalancers(ctx context.Context, wanted string) ([]types.LoadBalancer, error) {
	var input elbv2.DescribeLoadBalancersInput
	input.Names, input.LoadBalancerArns = namesOrARNs(wanted)
	balancers, err := collect(ctx, elbv2.NewDescribeLoadBalancersPaginator(s.elbv2, &input),
		func(page *elbv2.DescribeLoadBalancersOutput) []types.LoadBalancer { return page.LoadBalancers })
	return balancers, ignoreNotFound(err)
}

func loadBalancerItem(balancer types.LoadBalancer) item {
	it := item{Name: text(balancer.LoadBalancerName), Created: aws.ToTime(balancer.CreatedTime)}
	it.ID, it.Outputs = text(balancer.LoadBalancerArn), map[string]string{provider.AddressOutput: text(balancer.DNSName)}
	switch state := balancer.State; {
	case state == nil:
	case state.Code == types.LoadBalancerStateEnumProvisioning:
		it.Status, it.Detail = engine.Starting, "AWS is setting it up, which takes a few minutes"
	case state.Code == types.LoadBalancerStateEnumFailed:
		it.Status, it.Detail = engine.Broken, "AWS could not set it up: "+text(state.Reason)
	}
	return it
}

func (s *session) listeners(ctx context.Context, balancer string) ([]types.Listener, error) {
	return collect(ctx, elbv2.NewDescribeListenersPaginator(s.elbv2, &elbv2.DescribeListenersInput{LoadBalancerArn: &balancer}),
		func(page *elbv2.DescribeListenersOutput) []types.Listener { return page.Listeners })
}

// tagBatch is how many resources one call may ask the tags of.
const tagBatch = 20

// withBalancerTags fills in the tags of balancers or target groups, and drops those that have gone meanwhile.
func (s *session) withBalancerTags(ctx context.Context, items []item) ([]item, error) {
	return withTags(items, func(ids []string) (map[string]tags, error) {
		answer, err := s.elbv2.DescribeTags(ctx, &elbv2.DescribeTagsInput{ResourceArns: ids})
		if err != nil {
			return nil, err
		}
		byID := map[string]tags{}
		for _, described := range answer.TagDescriptions {
			byID[text(described.ResourceArn)] = tagsFrom(described.Tags, func(tag types.Tag) (*string, *string) { return tag.Key, tag.Value })
		}
		return byID, nil
	})
}

// withTags asks for tags in batches. One resource that is gone fails its whole batch, which is then asked for one by one.
func withTags(items []item, describe func(ids []string) (map[string]tags, error)) (tagged []item, _ error) {
	batches := slices.Collect(slices.Chunk(items, tagBatch))
	for ; len(batches) > 0; batches = batches[1:] {
		batch := batches[0]
		byID, err := describe(resource.Map(batch, func(it item) string { return it.ID }))
		switch {
		case isNotFound(err) && len(batch) > 1:
			batches = slices.AppendSeq(batches, slices.Chunk(batch, 1))
		case isNotFound(err):
		case err != nil:
			return nil, err
		default:
			for _, it := range batch {
				it.Tags = byID[it.ID]
				tagged = append(tagged, it)
			}
		}
	}
	return tagged, nil
}

func (t tags) forBalancer() []types.Tag {
	return tagsAs(t, func(key, value *string) types.Tag { return types.Tag{Key: key, Value: value} })
}

// balancerName is that of the API's balancer, and of its target group.
func (p *plan) balancerName() string {
	const limit = 32
	return strings.Replace(p.unique("api", limit), "internal-", "internal0", 1) // AWS keeps that prefix for itself.
}

func (p *plan) addLoadBalancer(n network, internal bool) {
	scheme, subnets, needs := types.LoadBalancerSchemeEnumInternetFacing, n.public, n.ingress
	if internal {
		scheme, subnets, needs = types.LoadBalancerSchemeEnumInternal, n.private, nil
	}
	p.add(engine.Resource{
		Type: loadBalancerType, Key: balancerKey, Name: p.balancerName(),
		DependsOn:     slices.Concat(subnets, needs, []string{balancerGroupKey, targetGroupKey}),
		Irreplaceable: true, // Its name is in every certificate.
		Create: func(ctx context.Context, ref engine.Ref, l *ledger) (engine.Found, error) {
			made, err := p.elbv2.CreateLoadBalancer(ctx, &elbv2.CreateLoadBalancerInput{
				Name: &ref.Name, Type: types.LoadBalancerTypeEnumNetwork, Scheme: scheme,
				Subnets: ids(l, subnets), SecurityGroups: []string{l.ID(balancerGroupKey)}, Tags: p.tags(ref).forBalancer(),
			})
			if err != nil {
				return engine.Found{}, err
			}
			return loadBalancerItem(made.LoadBalancers[0]).Found, nil
		},
		Update: func(ctx context.Context, found engine.Found, l *ledger) (engine.Found, error) {
			listeners, err := p.listeners(ctx, found.ID)
			if err == nil && !slices.ContainsFunc(listeners, func(listener types.Listener) bool { return aws.ToInt32(listener.Port) == provider.APIPort }) {
				_, err = p.elbv2.CreateListener(ctx, &elbv2.CreateListenerInput{
					LoadBalancerArn: &found.ID, Protocol: types.ProtocolEnumTcp, Port: aws.Int32(provider.APIPort),
					DefaultActions: []types.Action{{Type: types.ActionTypeEnumForward, TargetGroupArn: new(l.ID(targetGroupKey))}},
				})
			}
			return found, err
		},
	})
}
