package aws

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"

	"slipway.dev/slipway/internal/provider"

	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"

	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider/resource"
)

// classicBalancerType is what a Service gets unless it asks for another kind. Slipway makes none, and may adopt one.
const classicBalancerType = "classic-load-balancer"

func classicBalancerKind() kind {
	return kind{
		Name: classicBalancerType, Needs: []string{subnetType, securityGroupType, internetGatewayType},
		List: func(s *session, ctx context.Context, q query) ([]item, error) {
			names, _ := namesOrARNs(nameIn(q))
			balancers, err := s.classicBalancers(ctx, names...)
			if err != nil || q.Ref.Inside {
				return resource.Map(balancers, classicBalancerItem), err
			}
			return s.withClassicTags(ctx, resource.Map(balancers, classicBalancerItem))
		},
		Remove: func(s *session, ctx context.Context, _ engine.Ref, name string) error {
			_, err := s.elb.DeleteLoadBalancer(ctx, &elb.DeleteLoadBalancerInput{LoadBalancerName: &name})
			return err
		},
	}
}

func (s *session) classicBalancers(ctx context.Context, names ...string) ([]types.LoadBalancerDescription, error) {
	balancers, err := collect(ctx, elb.NewDescribeLoadBalancersPaginator(s.elb, &elb.DescribeLoadBalancersInput{LoadBalancerNames: names}),
		func(page *elb.DescribeLoadBalancersOutput) []types.LoadBalancerDescription {
			return page.LoadBalancerDescriptions
		})
	return balancers, ignoreNotFound(err)
}

func classicBalancerItem(balancer types.LoadBalancerDescription) item {
	found := engine.Found{ID: text(balancer.LoadBalancerName), Outputs: map[string]string{provider.AddressOutput: text(balancer.DNSName)}}
	return item{Found: found, Name: found.ID, Created: aws.ToTime(balancer.CreatedTime)}
}

func (s *session) withClassicTags(ctx context.Context, items []item) ([]item, error) {
	return withTags(items, func(names []string) (map[string]tags, error) {
		answer, err := s.elb.DescribeTags(ctx, &elb.DescribeTagsInput{LoadBalancerNames: names})
		if err != nil {
			return nil, err
		}
		byName := map[string]tags{}
		for _, described := range answer.TagDescriptions {
			byName[text(described.LoadBalancerName)] = tagsFrom(described.Tags, func(tag types.Tag) (*string, *string) { return tag.Key, tag.Value })
		}
		return byName, nil
	})
}
