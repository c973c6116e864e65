package aws

import (
	"context"

	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"

	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider/resource"
)

// classicBalancerType is what a Service gets unless it asks for another kind. Slipway makes none.
const classicBalancerType = "classic-load-balancer"

func classicBalancerKind() kind {
	return kind{
		Name: classicBalancerType,
		List: resource.Listing(func(s *session, ctx context.Context, q query) ([]types.LoadBalancerDescription, error) {
			return s.classicBalancers(ctx, nameIn(q))
		}, classicBalancerItem),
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
	return item{Found: engine.Found{ID: text(balancer.LoadBalancerName)}, Name: text(balancer.LoadBalancerName)}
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
