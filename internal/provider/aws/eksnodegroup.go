package aws

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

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
		Name: nodeGroupType, Needs: []string{controlPlaneType, roleType, routeTableType, natGatewayType},
		Requires: append(actions("eks", "CreateNodegroup DescribeNodegroup ListNodegroups UpdateNodegroupConfig UpdateNodegroupVersion DeleteNodegroup"), "ec2:DescribeInstanceTypes"),
		List:     resource.Listing((*session).nodeGroups, nodeGroupItem), Remove: (*session).deleteNodeGroup,
	}
}

func (s *session) nodeGroups(ctx context.Context, q query) (groups []*types.Nodegroup, err error) {
	places := [][2]string{{q.Ref.Location, nameIn(q)}}
	if nameIn(q) == "" {
		places, err = s.allNodeGroups(ctx, q.Cluster)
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

// allNodeGroups returns the cluster and the name of each node group in Slipway's clusters, or in the one with an ID.
func (s *session) allNodeGroups(ctx context.Context, id string) (places [][2]string, _ error) {
	clusters, err := s.controlPlanes(ctx, query{Cluster: id})
	for _, cluster := range slices.DeleteFunc(clusters, func(cluster *types.Cluster) bool { return cluster.Tags[resource.OwnerTag] == "" }) {
		names, err := collect(ctx, eks.NewListNodegroupsPaginator(s.eks, &eks.ListNodegroupsInput{ClusterName: cluster.Name}),
			func(page *eks.ListNodegroupsOutput) []string { return page.Nodegroups })
		if ignoreNotFound(err) != nil {
			return nil, err
		}
		places = append(places, resource.Map(names, func(name string) [2]string { return [2]string{text(cluster.Name), name} })...)
	}
	return places, err
}

func nodeGroupItem(group *types.Nodegroup) item {
	it := item{Name: text(group.NodegroupName), Location: text(group.ClusterName), Tags: group.Tags, Created: aws.ToTime(group.CreatedAt)}
	it.ID, it.Detail = it.Name, "its status is "+string(group.Status)
	if group.ScalingConfig != nil {
		it.Outputs = map[string]string{sizeOutput: fmt.Sprint(aws.ToInt32(group.ScalingConfig.DesiredSize))}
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

// addNodeGroup names a group for all that EKS cannot change in place, so that a change to that makes a new one.
func (p *plan) addNodeGroup(pool v1alpha1.WorkerPool, version v1alpha1.Version, n network, dependsOn []string) {
	var nodes v1alpha1.EKSNodes
	if pool.Provider != nil && pool.Provider.EKS != nil {
		nodes = *pool.Provider.EKS
	}
	nodes.InstanceType, nodes.DiskSizeGiB = cmp.Or(nodes.InstanceType, defaultInstanceType), cmp.Or(nodes.DiskSizeGiB, defaultDiskGiB)
	name := pool.Name + "-" + digest(6, string(nodes.InstanceType), nodes.AMIType, fmt.Sprint(nodes.DiskSizeGiB, nodes.Spot), pool.FailureDomain)
	p.add(engine.Resource{
		Type: nodeGroupType, Key: "node-group-" + name, Name: name, Location: p.cloudName, DependsOn: dependsOn, Removable: true,
		Create: func(ctx context.Context, ref engine.Ref, l *ledger) (engine.Found, error) {
			input := &eks.CreateNodegroupInput{
				ClusterName: &ref.Location, NodegroupName: &name, NodeRole: new(l.Output(nodeRoleKey, arnOutput)), Subnets: ids(l, n.subnetsIn(l, pool.FailureDomain)),
				InstanceTypes: []string{string(nodes.InstanceType)}, DiskSize: &nodes.DiskSizeGiB, CapacityType: types.CapacityTypesOnDemand,
				ScalingConfig: scaling(ptr.Deref(pool.Replicas, 1)), Labels: labelsOf(pool), Taints: taintsOf(pool), Tags: p.tags(ref),
			}
			if nodes.Spot {
				input.CapacityType = types.CapacityTypesSpot
			}
			if pool.Version != "" {
				input.Version = new(minorOf(pool.Version))
			}
			if input.Subnets == nil {
				return engine.Found{}, engine.Errorf(v1alpha1.Invalid, "the cluster has no subnet in zone %s", pool.FailureDomain).WithFix("choose a failureDomain from %v.", n.zonesIn(l))
			}
			var err error
			if input.AmiType, err = p.amiType(ctx, nodes); err != nil {
				return engine.Found{}, err
			}
			made, err := p.eks.CreateNodegroup(ctx, input)
			if err != nil {
				return engine.Found{}, nameTaken(err)
			}
			return nodeGroupItem(made.Nodegroup).Found, nil
		},
		Update: func(ctx context.Context, found engine.Found, _ *ledger) (engine.Found, error) {
			return p.updateNodeGroup(ctx, found, pool, version)
		},
	})
}

func (s *session) amiType(ctx context.Context, nodes v1alpha1.EKSNodes) (types.AMITypes, error) {
	if nodes.AMIType != "" {
		return types.AMITypes(nodes.AMIType), nil
	}
	architecture, err := s.architectureOf(ctx, ec2types.InstanceType(nodes.InstanceType))
	if architecture == ec2types.ArchitectureTypeArm64 {
		return types.AMITypesAl2023Arm64Standard, nil
	}
	return types.AMITypesAl2023X8664Standard, err
}

func (p *plan) updateNodeGroup(ctx context.Context, found engine.Found, pool v1alpha1.WorkerPool, version v1alpha1.Version) (engine.Found, error) {
	if found.Status == engine.Starting {
		return found, nil
	}
	group, err := one(p.nodeGroups(ctx, query{ID: found.ID, Ref: engine.Ref{Location: p.cloudName}}))
	if err != nil {
		return found, err
	}
	// A degraded group still takes changes, and a smaller size may be what mends it.
	if change := changesTo(group, pool); change != nil && group.Status != types.NodegroupStatusCreateFailed {
		_, err := p.eks.UpdateNodegroupConfig(ctx, change)
		return afterUpdate(found, err)
	}
	if found.Status == engine.Broken {
		return found, engine.Errorf(v1alpha1.Invalid, "%s", found.Detail).WithFix("mend that. If EKS has given up, change the pool's provider settings or its name, and a new group replaces it.")
	}
	if v1alpha1.Version("v"+text(group.Version)).Minor() < version.Minor() {
		return p.upgrade(ctx, found, group.NodegroupName, func() error {
			_, err := p.eks.UpdateNodegroupVersion(ctx, &eks.UpdateNodegroupVersionInput{ClusterName: group.ClusterName, NodegroupName: group.NodegroupName, Version: new(minorOf(version))})
			return err
		})
	}
	return found, nil
}

// changesTo returns the update that brings a group in line with its pool, or nil. A pool with no replicas leaves the size to others.
func changesTo(group *types.Nodegroup, pool v1alpha1.WorkerPool) *eks.UpdateNodegroupConfigInput {
	change := &eks.UpdateNodegroupConfigInput{ClusterName: group.ClusterName, NodegroupName: group.NodegroupName}
	if pool.Replicas != nil && aws.ToInt32(group.ScalingConfig.DesiredSize) != *pool.Replicas {
		change.ScalingConfig = scaling(*pool.Replicas)
	}
	if labels := labelsOf(pool); !maps.Equal(labels, group.Labels) {
		change.Labels = &types.UpdateLabelsPayload{AddOrUpdateLabels: labels, RemoveLabels: slices.DeleteFunc(slices.Sorted(maps.Keys(group.Labels)), func(key string) bool {
			_, wanted := labels[key]
			return wanted
		})}
	}
	taints := taintsOf(pool)
	describe := func(taint types.Taint) string {
		return text(taint.Key) + "=" + text(taint.Value) + ":" + string(taint.Effect)
	}
	if !sameSet(resource.Map(taints, describe), resource.Map(group.Taints, describe)) {
		change.Taints = &types.UpdateTaintsPayload{AddOrUpdateTaints: taints, RemoveTaints: slices.DeleteFunc(slices.Clone(group.Taints), func(old types.Taint) bool {
			return slices.ContainsFunc(taints, func(taint types.Taint) bool { return text(taint.Key) == text(old.Key) && taint.Effect == old.Effect })
		})}
	}
	if change.ScalingConfig == nil && change.Labels == nil && change.Taints == nil {
		return nil
	}
	return change
}

func scaling(size int32) *types.NodegroupScalingConfig {
	return &types.NodegroupScalingConfig{MinSize: &size, DesiredSize: &size, MaxSize: new(max(size, 1))}
}

func labelsOf(pool v1alpha1.WorkerPool) map[string]string {
	labels := map[string]string{v1alpha1.PoolLabel: pool.Name}
	for key, value := range pool.NodeLabels {
		labels[key] = string(value)
	}
	return labels
}

var taintEffects = map[corev1.TaintEffect]types.TaintEffect{
	corev1.TaintEffectNoSchedule: types.TaintEffectNoSchedule, corev1.TaintEffectNoExecute: types.TaintEffectNoExecute,
	corev1.TaintEffectPreferNoSchedule: types.TaintEffectPreferNoSchedule,
}

func taintsOf(pool v1alpha1.WorkerPool) []types.Taint {
	return resource.Map(pool.Taints, func(taint v1alpha1.Taint) types.Taint {
		return types.Taint{Key: &taint.Key, Value: optional(string(taint.Value)), Effect: taintEffects[taint.Effect]}
	})
}
