package aws

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider/resource"
)

// nodeGroupType has its cluster's name as its location.
const (
	nodeGroupType = "node-group"
	sizeOutput    = "size"
)

func nodeGroupKind() kind {
	return kind{
		Name: nodeGroupType, Needs: []string{controlPlaneType, roleType, launchTemplateType, routeTableType, natGatewayType},
		Requires: append(actions("eks", "CreateNodegroup DescribeNodegroup ListNodegroups UpdateNodegroupConfig UpdateNodegroupVersion DeleteNodegroup"), "ec2:DescribeInstanceTypes"),
		List:     resource.Listing((*session).nodeGroups, nodeGroupItem), Remove: (*session).deleteNodeGroup,
	}
}

func (s *session) nodeGroups(ctx context.Context, q query) (groups []*types.Nodegroup, err error) {
	places := [][2]string{{q.Ref.Location, nameIn(q)}}
	if nameIn(q) == "" {
		places, err = s.allNodeGroups(ctx, q)
	}
	for _, place := range places {
		answer, err := s.eks.DescribeNodegroup(ctx, &eks.DescribeNodegroupInput{ClusterName: &place[0], NodegroupName: &place[1]})
		if err == nil {
			groups = append(groups, answer.Nodegroup)
		} else if !isNotFound(err) {
			return nil, err
		}
	}
	return groups, err
}

// allNodeGroups returns the cluster and the name of each node group in Slipway's clusters, or in the one of a query.
func (s *session) allNodeGroups(ctx context.Context, q query) (places [][2]string, _ error) {
	clusters, err := s.controlPlanes(ctx, query{Cluster: q.Cluster, CloudName: q.CloudName})
	for _, cluster := range slices.DeleteFunc(clusters, func(cluster *types.Cluster) bool { return cluster.Tags[resource.OwnerTag] == "" }) {
		names, err := s.nodeGroupNames(ctx, cluster.Name)
		if ignoreNotFound(err) != nil {
			return nil, err
		}
		places = append(places, resource.Map(names, func(name string) [2]string { return [2]string{text(cluster.Name), name} })...)
	}
	return places, err
}

func (s *session) nodeGroupNames(ctx context.Context, cluster *string) ([]string, error) {
	return collect(ctx, eks.NewListNodegroupsPaginator(s.eks, &eks.ListNodegroupsInput{ClusterName: cluster}),
		func(page *eks.ListNodegroupsOutput) []string { return page.Nodegroups })
}

func nodeGroupItem(group *types.Nodegroup) item {
	it := item{Name: text(group.NodegroupName), Location: text(group.ClusterName), Handle: text(group.NodegroupArn), Tags: group.Tags, Created: aws.ToTime(group.CreatedAt)}
	it.ID, it.Detail = it.Name, "its status is "+string(group.Status)
	if group.ScalingConfig != nil {
		it.Outputs = map[string]string{sizeOutput: fmt.Sprint(aws.ToInt32(group.ScalingConfig.DesiredSize)), versionOutput: text(group.Version)}
	}
	if group.Health != nil && len(group.Health.Issues) > 0 {
		it.Detail += ": " + strings.Join(resource.Map(group.Health.Issues, func(issue types.Issue) string { return text(issue.Message) }), "; ")
	}
	switch group.Status {
	case types.NodegroupStatusActive:
	case types.NodegroupStatusDeleting:
		it.Status = engine.Deleting
	case types.NodegroupStatusCreating, types.NodegroupStatusUpdating:
		it.Status = engine.Starting
	default:
		it.Status = engine.Broken
	}
	return it
}

// deleteNodeGroup first clears away what made an earlier delete fail: the interfaces that the pod network left.
func (s *session) deleteNodeGroup(ctx context.Context, ref engine.Ref, name string) error {
	group, err := one(s.nodeGroups(ctx, query{ID: name, Ref: ref}))
	failed := err == nil && group.Status == types.NodegroupStatusDeleteFailed
	if failed {
		err = s.deleteStrayInterfaces(ctx, ref.Cluster)
	}
	if err == nil {
		_, err = s.eks.DeleteNodegroup(ctx, &eks.DeleteNodegroupInput{ClusterName: &ref.Location, NodegroupName: &name})
	}
	if err == nil && failed { // It says why, and spaces the tries out.
		return engine.Errorf(v1alpha1.InUse, "its delete is being tried again, after %s", strings.TrimPrefix(nodeGroupItem(group).Detail, "its status is "))
	}
	return err
}
