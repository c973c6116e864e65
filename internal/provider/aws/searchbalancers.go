package aws

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider/resource"
)

// balancer is a load balancer of either kind, or a target group, with the IDs of what it uses.
type balancer struct {
	item
	resourceType string
	address      string
	uses         []string
}

// stackTag is the Service that the load balancer controller made a resource for.
const stackTag = "service.k8s.aws/stack"

func serviceIn(t tags) string { return cmp.Or(t["kubernetes.io/service-name"], t[stackTag]) }

// madeWith reports whether the balancer uses a resource that was made for the same Service.
func (b balancer) madeWith(id string, t tags) bool {
	return slices.Contains(b.uses, id) && serviceIn(t) != "" && serviceIn(t) == serviceIn(b.Tags)
}

// owns takes a balancer's tags as proof, or else that a Service of the cluster has its address and is the one that it was made for.
func (s *search) owns(b balancer) bool {
	return s.madeInVPC(b.Tags) || slices.ContainsFunc(s.LastSeen().Services, func(service v1alpha1.InventoryService) bool {
		return service.Address != "" && service.Address == b.address && service.Name == serviceIn(b.Tags)
	})
}

// balancers returns the cluster's own, and the VPC's others. AWS filters them by nothing but name.
func (s *search) balancers(ctx context.Context) (balancers, targetGroups, others []balancer, _ error) {
	var classic, modern, groups []balancer
	var described []types.TargetGroup
	var classicErr, modernErr, groupsErr error
	atOnce(
		func() { classic, classicErr = s.classicInVPC(ctx) },
		func() { modern, modernErr = s.modernInVPC(ctx) },
		func() { groups, described, groupsErr = s.targetGroupsInVPC(ctx) },
	)
	if err := cmp.Or(classicErr, modernErr, groupsErr); err != nil {
		return nil, nil, nil, err
	}
	for _, b := range slices.Concat(classic, modern) {
		if !s.owns(b) {
			others = append(others, b)
			continue
		}
		for _, group := range described {
			if slices.Contains(group.LoadBalancerArns, b.ID) {
				b.uses = append(b.uses, text(group.TargetGroupArn))
			}
		}
		balancers = append(balancers, b)
	}
	for _, group := range groups {
		if s.madeInVPC(group.Tags) || slices.ContainsFunc(balancers, func(b balancer) bool { return b.madeWith(group.ID, group.Tags) }) {
			targetGroups = append(targetGroups, group)
		} else {
			others = append(others, group)
		}
	}
	return balancers, targetGroups, others, nil
}

// tagged keeps the candidates that are in the VPC and not Slipway's own, and fills in their tags.
func (s *search) tagged(ctx context.Context, candidates map[string][]balancer, withTags func(context.Context, []item) ([]item, error)) (kept []balancer, _ error) {
	byID := map[string]balancer{}
	var items []item
	for vpc, inVPC := range candidates {
		for _, b := range inVPC {
			if (s.vpc == "" || vpc == s.vpc) && !s.Declared(b.ID) {
				byID[b.ID], items = b, append(items, b.item)
			}
		}
	}
	items, err := withTags(ctx, items)
	for _, it := range items {
		b := byID[it.ID]
		b.Tags = it.Tags
		kept = append(kept, b)
	}
	return kept, err
}

func (s *search) classicInVPC(ctx context.Context) ([]balancer, error) {
	all, err := s.classicBalancers(ctx)
	if err != nil {
		return nil, err
	}
	byVPC := map[string][]balancer{}
	for _, b := range all {
		byVPC[text(b.VPCId)] = append(byVPC[text(b.VPCId)], balancer{classicBalancerItem(b), classicBalancerType, text(b.DNSName), slices.Concat(b.Subnets, b.SecurityGroups)})
	}
	return s.tagged(ctx, byVPC, s.withClassicTags)
}

func (s *search) modernInVPC(ctx context.Context) ([]balancer, error) {
	all, err := s.loadBalancers(ctx, "")
	if err != nil {
		return nil, err
	}
	byVPC := map[string][]balancer{}
	for _, b := range all {
		subnets := resource.Map(b.AvailabilityZones, func(zone types.AvailabilityZone) string { return text(zone.SubnetId) })
		byVPC[text(b.VpcId)] = append(byVPC[text(b.VpcId)], balancer{loadBalancerItem(b), loadBalancerType, text(b.DNSName), slices.Concat(subnets, b.SecurityGroups)})
	}
	return s.tagged(ctx, byVPC, s.withBalancerTags)
}

func (s *search) targetGroupsInVPC(ctx context.Context) ([]balancer, []types.TargetGroup, error) {
	all, err := s.targetGroups(ctx, "")
	if err != nil {
		return nil, nil, err
	}
	byVPC := map[string][]balancer{}
	for _, group := range all {
		byVPC[text(group.VpcId)] = append(byVPC[text(group.VpcId)], balancer{item: targetGroupItem(group), resourceType: targetGroupType})
	}
	groups, err := s.tagged(ctx, byVPC, s.withBalancerTags)
	return groups, all, err
}
