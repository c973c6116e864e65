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

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

// nodePool is a pool, with the name of the node group that it should have.
type nodePool struct {
	v1alpha1.WorkerPool
	nodes   v1alpha1.EKSNodes
	group   string
	version v1alpha1.Version
	// behind is true for a group that has to start at an older version than its cluster's, which EKS does only from a named image.
	behind bool
	// adopted is true for a group that another tool made. It keeps its name, and gets no label of Slipway's.
	adopted bool
}

func nodesOf(settings *v1alpha1.MachineSettings) (nodes v1alpha1.EKSNodes) {
	if settings.Provider != nil && settings.Provider.EKS != nil {
		nodes = *settings.Provider.EKS
	}
	if nodes.InstanceTypes == nil {
		nodes.InstanceTypes = []v1alpha1.AWSInstanceType{cmp.Or(nodes.InstanceType, defaultInstanceType)}
	}
	nodes.DiskSizeGiB = cmp.Or(nodes.DiskSizeGiB, defaultDiskGiB)
	return nodes
}

func nodeGroupKey(name string) string { return "node-group-" + name }

func poolOf(cluster *v1alpha1.Cluster, spec v1alpha1.WorkerPool) nodePool {
	pool := nodePool{WorkerPool: spec, nodes: nodesOf(&spec.MachineSettings), version: cmp.Or(spec.Version, cluster.Spec.Version)}
	pool.group = pool.groupName()
	// A group that was made at that version stays as it is, however far its cluster goes.
	present := cluster.Status.Ledger.Entry(nodeGroupKey(pool.group))
	exists := present != nil && present.State.MayExist()
	stays := exists && cmp.Or(present.Outputs[versionOutput], minorOf(pool.version)) >= minorOf(pool.version)
	pool.behind = !stays && pool.nodes.Image == "" && pool.version.Minor() < cluster.Spec.Version.Minor()
	pool.group, pool.adopted = pool.groupName(), exists && present.Adopted && !pool.behind
	return pool
}

// groupName stands for all that EKS cannot change in place, so that a change to that makes a new group.
// Settings that came after the first release count only when they are set, so that its groups keep their names.
func (p nodePool) groupName() string {
	nodes := p.nodes
	fixed := []string{strings.Join(resource.Strings(nodes.InstanceTypes), " "), nodes.AMIType, fmt.Sprint(nodes.DiskSizeGiB, nodes.Spot), p.FailureDomain}
	if p.needsTemplate() {
		fixed = append(fixed, string(nodes.Image), nodes.UserData, nodes.DiskKMSKey, fmt.Sprint(nodes.MetadataHopLimit))
	}
	if p.behind {
		fixed = append(fixed, minorOf(p.version))
	}
	if p.namesImage() {
		fixed = append(fixed, p.kubeletFlags()...)
	}
	return p.Name + "-" + digest(groupDigits, fixed...)
}

const groupDigits = 6

// namesImage is true if EKS neither chooses the nodes' image, nor sets them up.
func (p nodePool) namesImage() bool { return p.nodes.Image != "" || p.behind }

func (p nodePool) needsTemplate() bool {
	return p.namesImage() || p.nodes.UserData != "" || p.nodes.DiskKMSKey != "" || p.nodes.MetadataHopLimit != 0
}

// release returns the release of the image to ask for at a minor version, or nil for the latest.
func (p nodePool) release(minor string) *string {
	if runsAmazonLinux(p.nodes) && !strings.HasPrefix(p.nodes.ReleaseVersion, minor+".") {
		return nil
	}
	return optional(p.nodes.ReleaseVersion)
}

// addNodeGroup returns the group's key.
func (p *plan) addNodeGroup(cluster *v1alpha1.Cluster, spec v1alpha1.WorkerPool, n network, dependsOn []string) string {
	pool, l := poolOf(cluster, spec), &cluster.Status.Ledger
	key, templateKey := nodeGroupKey(pool.group), "launch-template-"+pool.group
	// A group that runs without a template can never be given one.
	if pool.needsTemplate() || provider.Attempted(l, templateKey) || !provider.Attempted(l, key) {
		p.addLaunchTemplate(templateKey, pool, cluster.Spec.ClusterNetwork)
		dependsOn = append(slices.Clone(dependsOn), templateKey)
	}
	return p.add(engine.Resource{
		Type: nodeGroupType, Key: key, Name: pool.group, Location: p.cloudName, DependsOn: dependsOn, Removable: true,
		Create: func(ctx context.Context, ref engine.Ref, l *ledger) (engine.Found, error) {
			input, err := p.nodeGroupInput(ctx, ref, l, pool, n)
			if err != nil {
				return engine.Found{}, err
			}
			if template := l.ID(templateKey); template != "" {
				input.LaunchTemplate, input.DiskSize = &types.LaunchTemplateSpecification{Id: &template, Version: new("1")}, nil
			}
			made, err := p.eks.CreateNodegroup(ctx, input)
			if strings.HasPrefix(codeOf(err), "Invalid") && strings.Contains(messageOf(err), "could not be found") && input.LaunchTemplate != nil {
				return engine.Found{}, errNotVisible
			} else if err != nil {
				return engine.Found{}, nameTaken(whileRoleIsNew(err, l, nodeRoleKey))
			}
			return nodeGroupItem(made.Nodegroup).Found, nil
		},
		Update: func(ctx context.Context, found engine.Found, _ *ledger) (engine.Found, error) {
			return p.updateNodeGroup(ctx, found, pool)
		},
	}).Key
}

func (p *plan) nodeGroupInput(ctx context.Context, ref engine.Ref, l *ledger, pool nodePool, n network) (*eks.CreateNodegroupInput, error) {
	// Only a group that was lost comes here behind its cluster with no image named, and EKS would silently upgrade it.
	if !pool.namesImage() && pool.Version != "" && minorOf(pool.Version) < l.Output(provider.ControlPlaneKey, versionOutput) {
		return nil, engine.Errorf(v1alpha1.Invalid, "it is gone, and EKS would make it again at the cluster's version").WithFix("rename the pool to keep its version, or remove that version.")
	}
	subnets, err := p.subnetsFor(ctx, l, pool, n)
	if err != nil {
		return nil, err
	}
	sizes, err := p.inheritedSizes(ctx, l, pool)
	if err != nil {
		return nil, err
	}
	input := &eks.CreateNodegroupInput{
		ClusterName: &ref.Location, NodegroupName: &pool.group, NodeRole: new(l.Output(nodeRoleKey, arnOutput)), Subnets: ids(l, subnets),
		InstanceTypes: resource.Strings(pool.nodes.InstanceTypes), DiskSize: &pool.nodes.DiskSizeGiB, CapacityType: types.CapacityTypesOnDemand,
		ScalingConfig: new(sizesOf(pool.WorkerPool, sizes)), Labels: labelsOf(pool.WorkerPool), Taints: taintsOf(pool.WorkerPool), Tags: p.tags(ref),
	}
	if pool.nodes.Spot {
		input.CapacityType = types.CapacityTypesSpot
	}
	if !pool.namesImage() {
		input.ReleaseVersion = pool.release(l.Output(provider.ControlPlaneKey, versionOutput))
		input.AmiType, err = p.amiType(ctx, pool.nodes)
	}
	return input, err
}

// subnetsFor leaves out the zones that have none of a pool's instance types, unless that cannot be found out or is all of them.
func (p *plan) subnetsFor(ctx context.Context, l *ledger, pool nodePool, n network) ([]string, error) {
	subnets := n.subnetsIn(l, pool.FailureDomain)
	if len(subnets) == 0 {
		return nil, engine.Errorf(v1alpha1.Invalid, "the cluster has no subnet in zone %s", pool.FailureDomain).WithFix("choose a failureDomain from %v.", n.zonesIn(l))
	}
	offering, _ := p.zonesOffering(ctx, pool.nodes.InstanceTypes)
	if served := slices.DeleteFunc(slices.Clone(subnets), func(key string) bool { return !slices.Contains(offering, l.Output(key, zoneOutput)) }); len(served) > 0 {
		return served, nil
	}
	return subnets, nil
}

// inheritedSizes returns those of the largest group that a pool's new one replaces, or else one node.
func (p *plan) inheritedSizes(ctx context.Context, l *ledger, pool nodePool) (types.NodegroupScalingConfig, error) {
	var earlier []types.NodegroupScalingConfig
	for _, entry := range l.Entries {
		digits, samePool := strings.CutPrefix(entry.Key, nodeGroupKey(pool.Name+"-"))
		if entry.Type != nodeGroupType || entry.State != v1alpha1.Created || !samePool || len(digits) != groupDigits || pool.Replicas != nil {
			continue
		}
		groups, err := p.nodeGroups(ctx, query{ID: entry.ID, Ref: engine.Ref{Location: p.cloudName}})
		if err != nil {
			return types.NodegroupScalingConfig{}, err
		}
		earlier = append(earlier, resource.Map(groups, func(group *types.Nodegroup) types.NodegroupScalingConfig { return *group.ScalingConfig })...)
	}
	switch {
	case earlier != nil:
		return slices.MaxFunc(earlier, func(a, b types.NodegroupScalingConfig) int { return cmp.Compare(*a.DesiredSize, *b.DesiredSize) }), nil
	case pool.Autoscaling != nil:
		return fixedSize(pool.Autoscaling.MinReplicas), nil
	}
	return fixedSize(1), nil
}

func fixedSize(size int32) types.NodegroupScalingConfig {
	return types.NodegroupScalingConfig{MinSize: &size, DesiredSize: &size, MaxSize: new(max(size, 1))}
}

// sizesOf returns what a pool makes of a group's present sizes. With neither replicas nor autoscaling, it leaves them to others.
func sizesOf(pool v1alpha1.WorkerPool, present types.NodegroupScalingConfig) types.NodegroupScalingConfig {
	switch bounds := pool.Autoscaling; {
	case pool.Replicas != nil:
		return fixedSize(*pool.Replicas)
	case bounds != nil:
		desired := min(max(aws.ToInt32(present.DesiredSize), bounds.MinReplicas), bounds.MaxReplicas)
		return types.NodegroupScalingConfig{MinSize: &bounds.MinReplicas, DesiredSize: &desired, MaxSize: &bounds.MaxReplicas}
	}
	return present
}

// resizing returns the sizes to send, or nil. A desired size that stays is left out, since the autoscaler may be changing it.
func resizing(present types.NodegroupScalingConfig, pool v1alpha1.WorkerPool) *types.NodegroupScalingConfig {
	switch wanted := sizesOf(pool, present); {
	case *wanted.DesiredSize != *present.DesiredSize:
		return &wanted
	case pool.Autoscaling != nil && (*wanted.MinSize != *present.MinSize || *wanted.MaxSize != *present.MaxSize):
		return &types.NodegroupScalingConfig{MinSize: wanted.MinSize, MaxSize: wanted.MaxSize}
	}
	return nil
}

func (s *session) amiType(ctx context.Context, nodes v1alpha1.EKSNodes) (types.AMITypes, error) {
	if nodes.AMIType != "" {
		return types.AMITypes(nodes.AMIType), nil
	}
	architecture, err := s.architectureOf(ctx, ec2types.InstanceType(nodes.InstanceTypes[0]))
	if architecture == ec2types.ArchitectureTypeArm64 {
		return types.AMITypesAl2023Arm64Standard, nil
	}
	return types.AMITypesAl2023X8664Standard, err
}

func (p *plan) updateNodeGroup(ctx context.Context, found engine.Found, pool nodePool) (engine.Found, error) {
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
	minor := max(text(group.Version), minorOf(pool.version))
	release := pool.release(minor)
	if pool.namesImage() || minor == text(group.Version) && (release == nil || *release == text(group.ReleaseVersion)) {
		return found, nil
	}
	return p.upgrade(ctx, found, group.NodegroupName, func() error {
		_, err := p.eks.UpdateNodegroupVersion(ctx, &eks.UpdateNodegroupVersionInput{
			ClusterName: group.ClusterName, NodegroupName: group.NodegroupName, Version: &minor, ReleaseVersion: release,
		})
		return err
	})
}

// changesTo returns the update that brings a group in line with its pool, or nil.
func changesTo(group *types.Nodegroup, wanted nodePool) *eks.UpdateNodegroupConfigInput {
	pool, labels := wanted.WorkerPool, labelsOf(wanted.WorkerPool)
	if wanted.adopted {
		delete(labels, v1alpha1.PoolLabel)
	}
	change := &eks.UpdateNodegroupConfigInput{ClusterName: group.ClusterName, NodegroupName: group.NodegroupName}
	change.ScalingConfig = resizing(*group.ScalingConfig, pool)
	if !maps.Equal(labels, group.Labels) {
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
