package aws

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

// eksSurvey takes the whole spec from EKS, whichever tool made the cluster.
type eksSurvey struct {
	*survey
	spec *v1alpha1.EKSCluster
	// cluster is nil if Cluster API has deleted it, or never made it.
	cluster *types.Cluster
	groups  []*types.Nodegroup
}

// Survey implements provider.Adopter.
func (a managed) Survey(ctx context.Context, found *provider.Survey) error {
	base, err := a.newSurvey(found)
	if err != nil {
		return err
	}
	site := found.Cluster.Spec.Provider.EKS.AWSSite
	s := &eksSurvey{survey: base, spec: &v1alpha1.EKSCluster{AWSSite: v1alpha1.AWSSite{AWSAccount: site.AWSAccount, Tags: site.Tags}, DefaultStorageClass: new(false)}}
	found.Cluster.Spec = v1alpha1.ClusterSpec{Provider: v1alpha1.ClusterProvider{EKS: s.spec}}
	found.Obstacles = nil
	addSubnets := func(ctx context.Context) error { return s.addSubnets(ctx, &s.spec.Network) }
	err = s.run(ctx, s.findCluster, s.addVPC, s.addNodeGroups, s.addPlainInstances, addSubnets, s.addRouting, s.addGroups, s.addRoles, s.noteClusterRole, s.addOIDCProvider, s.addTypesWithNoDriver)
	found.Name = s.eksName()
	return err
}

func (s *eksSurvey) eksName() string { return cmp.Or(s.record.Spec.EKSClusterName, s.Name) }

func (s *eksSurvey) findCluster(ctx context.Context) error {
	clusters, err := s.controlPlanes(ctx, query{ID: s.eksName()})
	switch {
	case err != nil:
		return s.unlisted(controlPlaneType, err, nil, nil)
	case len(clusters) == 0 && s.Record == nil:
		return engine.Errorf(v1alpha1.NotFound, "EKS has no cluster %s in %s", s.Name, s.access.Region).WithFix("check --region and your credentials, or give its name in EKS with --source.")
	case len(clusters) == 0:
		s.Obstaclef("EKS has no cluster %s in this account and region", s.eksName())
		return nil
	}
	cluster, it := clusters[0], controlPlaneItem(clusters[0])
	if recorded := s.record.Spec.Network.VPC.ID; s.Record != nil && recorded != text(cluster.ResourcesVpcConfig.VpcId) {
		s.Obstaclef("the cluster %s in EKS is not in its VPC, and so is another", it.ID)
		return nil
	}
	// Cluster API tags it with its name in EKS, and once did with the Cluster's.
	if s.Record != nil && it.Tags[cloudTagPrefix+s.eksName()] != "owned" && it.Tags[cloudTagPrefix+s.Name] != "owned" {
		s.Obstaclef("the cluster %s in EKS lacks Cluster API's tag %s%[1]s=owned, and so is another", it.ID, cloudTagPrefix)
		return nil
	}
	if s.Record == nil {
		s.Origin, s.From, s.Created = it.Handle+" "+fmt.Sprint(it.Created.Unix()), "EKS's "+it.ID, it.Created
		s.noteOtherTools(it.Tags)
	}
	s.cluster, s.vpc = cluster, text(cluster.ResourcesVpcConfig.VpcId)
	s.Ending = s.Ending && s.Record != nil || it.Status == engine.Deleting || it.Status == engine.Broken
	if it.Status == engine.Starting && !s.Ending {
		return engine.Errorf(v1alpha1.Pending, "%s", it.Detail).WithFix("run this again once it is active.")
	}
	it.Adopt(s.Survey, &s.Resources, controlPlaneType, provider.ControlPlaneKey)
	s.readSettings()
	return nil
}

func (s *eksSurvey) readSettings() {
	cluster, reach := s.cluster, s.cluster.ResourcesVpcConfig
	s.Cluster.Spec.Version = v1alpha1.Version("v" + text(cluster.Version) + ".0")
	if address, err := url.Parse(text(cluster.Endpoint)); err == nil {
		s.Endpoint = v1alpha1.APIEndpoint{Host: address.Hostname(), Port: number(cmp.Or(address.Port(), "443"))}
	}
	if network := cluster.KubernetesNetworkConfig; network != nil && network.ServiceIpv4Cidr != nil {
		s.Cluster.Spec.ClusterNetwork.Services.CIDRBlocks = []string{*network.ServiceIpv4Cidr}
	}
	if s.spec.Endpoint.Private = !reach.EndpointPublicAccess; reach.EndpointPublicAccess && !slices.Equal(reach.PublicAccessCidrs, []string{anywhere}) {
		s.spec.Endpoint.AllowedCIDRs = resource.Map(reach.PublicAccessCidrs, func(block string) v1alpha1.CIDR { return v1alpha1.CIDR(block) })
	}
	if enabledLogs(cluster.Logging) != nil {
		s.Resources.Keep(logGroupType, logGroupRoot+s.eksName()+"/cluster", "", "it has the control plane's logs, and was not made for Slipway")
	}
	s.Notef("Its add-ons, access entries and Pod Identity associations stay as they are, and go with the cluster. An upgrade leaves an add-on behind, unless you list it in provider.eks.addons.")
}

// noteOtherTools says who else still believes that it owns the cluster.
func (s *eksSurvey) noteOtherTools(t tags) {
	stack := t["aws:cloudformation:stack-name"]
	if name := t["alpha.eksctl.io/cluster-name"]; name != "" {
		stack = cmp.Or(stack, "eksctl-"+name+"-cluster")
	}
	if stack == "" {
		s.Notef("If Terraform made it, its state still has the cluster, the node groups and the OIDC provider, and an apply would undo Slipway's changes. " +
			"Take them out with removed blocks, or terraform state rm. The network and the roles stay Terraform's.")
		return
	}
	s.Notef("CloudFormation's stack %s still believes that it owns the cluster, and to delete the stack would delete the cluster. "+
		"The network and the roles stay that stack's: delete it after Slipway has deleted the cluster.", stack)
}

func (s *eksSurvey) addNodeGroups(ctx context.Context) error {
	if s.cluster == nil {
		return nil
	}
	names, err := s.nodeGroupNames(ctx, s.cluster.Name)
	if err != nil {
		return s.unlisted(nodeGroupType, err, nil, nil)
	}
	s.groups, s.Cluster.Spec.Workers = nil, nil
	for _, name := range slices.Sorted(slices.Values(names)) {
		groups, err := s.nodeGroups(ctx, query{ID: name, Ref: engine.Ref{Location: s.eksName()}})
		if err != nil {
			return err
		}
		for _, group := range groups {
			if err := s.addNodeGroup(ctx, group); err != nil {
				return err
			}
		}
	}
	// EKS wants two zones, and a group may have one.
	for _, id := range s.cluster.ResourcesVpcConfig.SubnetIds {
		if len(s.inUse) < 2 {
			s.inUse = appendNew(s.inUse, id)
		}
	}
	s.Differences = append(s.Differences, "A pool whose instance types, image or disk change gets a new node group, with encrypted disks and Slipway's own launch template.")
	s.Notef("Fargate profiles, and nodes that are neither in a managed node group nor Cluster API's Machines, are not adopted. Delete them before the cluster.")
	return nil
}

func (s *eksSurvey) addNodeGroup(ctx context.Context, group *types.Nodegroup) error {
	it := nodeGroupItem(group)
	nodes := v1alpha1.EKSNodes{DiskSizeGiB: aws.ToInt32(group.DiskSize), Spot: group.CapacityType == types.CapacityTypesSpot}
	nodes.InstanceTypes = resource.Map(group.InstanceTypes, func(size string) v1alpha1.AWSInstanceType { return v1alpha1.AWSInstanceType(size) })
	pool := v1alpha1.WorkerPool{Name: s.poolName(it.ID), MachineSettings: v1alpha1.MachineSettings{Provider: &v1alpha1.MachineProvider{EKS: &nodes}}}
	if group.AmiType != types.AMITypesCustom {
		nodes.AMIType = string(group.AmiType)
	}
	// EKS upgrades no group that has an image of its own.
	if version := v1alpha1.Version("v" + text(group.Version) + ".0"); version != s.Cluster.Spec.Version || group.AmiType == types.AMITypesCustom {
		pool.Version = version
	}
	switch sizes := group.ScalingConfig; {
	case aws.ToInt32(sizes.MinSize) == aws.ToInt32(sizes.MaxSize):
		pool.Replicas = sizes.DesiredSize
	case aws.ToInt32(sizes.MinSize) > 0:
		pool.Autoscaling = &v1alpha1.Autoscaling{MinReplicas: *sizes.MinSize, MaxReplicas: aws.ToInt32(sizes.MaxSize)}
	}
	pool.NodeLabels = map[string]v1alpha1.LabelValue{}
	for key, value := range group.Labels {
		pool.NodeLabels[key] = v1alpha1.LabelValue(value)
	}
	for _, taint := range group.Taints {
		for effect, spelling := range taintEffects {
			if spelling == taint.Effect {
				pool.Taints = append(pool.Taints, v1alpha1.Taint{Key: text(taint.Key), Value: v1alpha1.LabelValue(text(taint.Value)), Effect: effect})
			}
		}
	}
	if err := s.readTemplate(ctx, group, &nodes); err != nil {
		return err
	}
	if group.RemoteAccess != nil {
		s.Lose("remote-access", "a node group that replaces %s takes no SSH key", it.ID)
	}
	if name := it.Tags["alpha.eksctl.io/nodegroup-name"]; name != "" {
		stack := cmp.Or(it.Tags["aws:cloudformation:stack-name"], "eksctl-"+s.eksName()+"-nodegroup-"+name)
		s.Notef("CloudFormation's stack %s still believes that it owns node group %s. Its role and launch template stay that stack's.", stack, it.ID)
	}
	for _, id := range group.Subnets {
		s.inUse = appendNew(s.inUse, id)
	}
	key := nodeGroupKey(nodePool{WorkerPool: pool, nodes: nodesOf(&pool.MachineSettings)}.groupName())
	it.Adopt(s.Survey, &s.Resources, nodeGroupType, key)
	s.Resources.Entry(key).Removable = true
	s.groups, s.Cluster.Spec.Workers = append(s.groups, group), append(s.Cluster.Spec.Workers, pool)
	return nil
}

var notInPoolNames = regexp.MustCompile(`[^a-z0-9]+`)

// poolName returns a group's own name where that fits, and is free.
func (s *eksSurvey) poolName(group string) string {
	const limit, digits = 16, 4
	name := strings.Trim(notInPoolNames.ReplaceAllString(strings.ToLower(group), "-"), "-")
	if name == group && len(name) <= limit {
		return name
	}
	return strings.Trim(name[:min(len(name), limit-digits-1)]+"-"+digest(digits, group), "-")
}

func (s *eksSurvey) readTemplate(ctx context.Context, group *types.Nodegroup, to *v1alpha1.EKSNodes) error {
	template := group.LaunchTemplate
	if template == nil {
		return nil
	}
	answer, err := s.ec2.DescribeLaunchTemplateVersions(ctx, &ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateId: template.Id, Versions: []string{cmp.Or(text(template.Version), "$Default")}})
	if err != nil {
		return ignoreNotFound(err)
	}
	it, err := s.lookUp(ctx, launchTemplateType, text(template.Id), "")
	if it == nil {
		return err
	}
	s.take(launchTemplateType, "launch-template-of-"+digest(groupDigits, it.ID), *it, s.Record != nil && (s.isTagged(it.Tags) || it.Tags[clusterAPIOwnerPrefix+s.eksName()] == "owned"))
	for _, version := range answer.LaunchTemplateVersions {
		data := version.LaunchTemplateData
		if to.InstanceTypes == nil {
			to.InstanceType = v1alpha1.AWSInstanceType(data.InstanceType)
		}
		if disks := data.BlockDeviceMappings; len(disks) > 0 && disks[0].Ebs != nil && aws.ToInt32(disks[0].Ebs.VolumeSize) >= 20 {
			to.DiskSizeGiB = *disks[0].Ebs.VolumeSize
		}
		if text(data.ImageId) != "" || text(data.UserData) != "" || text(data.KeyName) != "" {
			s.Lose("launch-template", "a node group that replaces %s gets neither the image, the user data nor the key of its launch template", text(group.NodegroupName))
		}
	}
	return nil
}

// addPlainInstances takes Cluster API's bastion, and the instances of its Machines.
func (s *eksSurvey) addPlainInstances(ctx context.Context) error {
	if s.Record == nil {
		return nil
	}
	if len(s.Hosts) > 0 {
		s.Lose("machines", "on EKS Slipway runs only node groups. It neither heals nor upgrades the instances of Cluster API's Machines, and deletes them with the cluster")
	}
	if err := s.addInstances(ctx); err != nil {
		return err
	}
	return s.addBootSecrets(ctx)
}

// addRoles owns the nodes' roles that Cluster API has made for this very cluster: it uses them, and they have its tag.
func (s *eksSurvey) addRoles(ctx context.Context) error {
	if s.cluster == nil {
		return nil
	}
	keys := map[string]string{path.Base(text(s.cluster.RoleArn)): clusterRoleKey}
	s.spec.Roles = v1alpha1.EKSRoles{Cluster: v1alpha1.IAMName(path.Base(text(s.cluster.RoleArn)))}
	for _, group := range s.groups {
		switch name := path.Base(text(group.NodeRole)); s.spec.Roles.Nodes {
		case "":
			s.spec.Roles.Nodes, keys[name] = v1alpha1.IAMName(name), nodeRoleKey
		case v1alpha1.IAMName(name):
		default:
			keys[name] = "role-" + digest(groupDigits, name)
			s.Lose("node-role", "a node group that replaces %s gets the role %s, as all of Slipway's share one", text(group.NodegroupName), s.spec.Roles.Nodes)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		it, err := s.lookUp(ctx, roleType, name, "")
		if it != nil {
			s.take(roleType, keys[name], *it, s.Record != nil && keys[name] != clusterRoleKey && it.Tags[cloudTagPrefix+s.eksName()] == "owned")
		} else if err != nil {
			return s.unlisted(roleType, err, nil, nil)
		}
	}
	return nil
}

// noteClusterRole tells of the one that Cluster API has made. That is named and tagged for the Cluster alone, so each namesake in the account uses it too.
func (s *eksSurvey) noteClusterRole(ctx context.Context) error {
	if s.record.Spec.RoleName == "" {
		return nil
	}
	it, err := s.lookUp(ctx, roleType, s.record.Spec.RoleName, "")
	if it != nil && it.Tags[cloudTagPrefix+s.Name] == "owned" {
		s.Resources.Keep(roleType, it.Name, it.ID, unproven)
	}
	return s.Resources.SkipIfDenied(roleType, s.explain(err))
}

// addOIDCProvider takes the one of the cluster's own issuer, which can serve no other.
func (s *eksSurvey) addOIDCProvider(ctx context.Context) error {
	s.spec.OIDCProvider = new(false)
	controlPlane := s.Resources.Entry(provider.ControlPlaneKey)
	if controlPlane == nil || controlPlane.Outputs[issuerOutput] == "" {
		return nil
	}
	it, err := s.lookUp(ctx, oidcType, s.oidcARN(controlPlane.Outputs[issuerOutput]), "")
	if it != nil {
		s.take(oidcType, oidcKey, *it, true)
		s.spec.OIDCProvider, s.Resources.Entry(oidcKey).Removable = nil, true
	}
	return s.Resources.SkipIfDenied(oidcType, err)
}
