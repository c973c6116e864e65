package aws

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

// searchActions find and delete what a cluster made for itself, and name what else is in the way.
var searchActions = slices.Concat(
	actions("ec2", `DescribeSecurityGroups RevokeSecurityGroupIngress RevokeSecurityGroupEgress DeleteSecurityGroup
		DescribeNetworkInterfaces DeleteNetworkInterface DescribeVolumes DeleteVolume DescribeInstances
		TerminateInstances DescribeLaunchTemplates DeleteLaunchTemplate`),
	actions("iam", "ListInstanceProfiles GetInstanceProfile RemoveRoleFromInstanceProfile DeleteInstanceProfile"),
	actions("elasticloadbalancing", "DescribeLoadBalancers DescribeTargetGroups DescribeTags DeleteLoadBalancer DeleteTargetGroup"))

// clusterNameTags hold a cluster's name: those of the load balancer controller, the VPC's pod network, Cilium, EKS, Karpenter and the volume driver.
var clusterNameTags = []string{"elbv2.k8s.aws/cluster", "cluster.k8s.amazonaws.com/name", "io.cilium/cluster-name", "aws:eks:cluster-name", "eks:eks-cluster-name", "KubernetesCluster"}

// madeByCluster reports whether tags prove that a cluster's own controllers made a resource. Only its cloud name does, which has its ID.
func madeByCluster(t tags, cluster string) bool {
	return madeFor(t, func(name string) bool { return provider.IsCloudName(name, cluster) })
}

func madeFor(t tags, isName func(string) bool) bool {
	if t[resource.OwnerTag] != "" {
		return false
	}
	for key, value := range t {
		name, isCloudTag := strings.CutPrefix(key, cloudTagPrefix)
		if isCloudTag && value == "owned" && isName(name) || slices.Contains(clusterNameTags, key) && isName(value) {
			return true
		}
	}
	return false
}

// madeInVPC is madeByCluster for a resource that is known to be in the cluster's VPC. The name that an adopted cluster came with
// is proof in a VPC of its own. In any other it is only under the tags of EKS, which keeps its clusters' names unique.
func (s *search) madeInVPC(t tags) bool {
	if madeByCluster(t, s.cluster) {
		return true
	}
	onEKS := s.Ledger.Entry(provider.ControlPlaneKey) != nil && (t["aws:eks:cluster-name"] == s.adoptedName || t["eks:eks-cluster-name"] == s.adoptedName)
	return s.hasAdoptedName(t) && (s.Ledger.Entry(vpcKey).Adopted || onEKS)
}

func (s *search) hasAdoptedName(t tags) bool {
	return s.adoptedName != "" && madeFor(t, func(name string) bool { return name == s.adoptedName })
}

// keepIfNamed tells of a resource that has only the cluster's name to show.
func (s *search) keepIfNamed(resourceType, name, id string, t tags) {
	if s.hasAdoptedName(t) {
		s.Keep(resourceType, name, id, unproven)
	}
}

func madeByClusterFilter(cluster string) ec2types.Filter {
	return filter("tag-key", cloudTagPrefix+"*-"+provider.ShortID(cluster))
}

// search is one look for what a cluster made for itself.
type search struct {
	*session
	provider.Findings
	cluster string
	// vpc is empty where no ledger tells which of the user's it was.
	vpc string
	// adoptedName is the name that the cluster came with, if it came with that VPC.
	adoptedName string
}

func (s *session) search(ctx context.Context, ref engine.Ref, l *ledger) ([]v1alpha1.LedgerEntry, error) {
	look := &search{session: s, Findings: provider.Findings{Ledger: l}, cluster: ref.Cluster, vpc: l.ID(vpcKey)}
	if look.vpc != "" {
		look.adoptedName = l.AdoptedName()
	}
	var balancers, targetGroups, others []balancer
	var groups []ec2types.SecurityGroup
	var interfaces []ec2types.NetworkInterface
	var volumes []item
	var launched launched
	var balancersErr, groupsErr, interfacesErr, volumesErr error
	atOnce(
		func() { balancers, targetGroups, others, balancersErr = look.balancers(ctx) },
		func() { groups, groupsErr = s.securityGroups(ctx, look.inVPC()...) },
		func() { interfaces, interfacesErr = s.interfaces(ctx, look.inVPC()...) },
		func() { volumes, volumesErr = look.clusterVolumes(ctx) },
		func() { launched = look.launched(ctx) },
	)

	hasServices := len(look.LastSeen().Services) > 0
	if groupsErr != nil && hasServices { // A balancer may be the only proof of whose its groups are.
		balancers, targetGroups = nil, nil
	}
	// What a resource uses is added before it.
	ownGroups := look.addGroups(groups, balancers)
	for _, eni := range interfaces {
		if id := text(eni.NetworkInterfaceId); leftByPodNetwork(eni, look.madeInVPC, ownGroups) {
			look.Add(interfaceType, id, id, append(groupsOf(eni), text(eni.SubnetId), look.vpc)...)
		}
	}
	for _, b := range slices.Concat(targetGroups, balancers) {
		look.Add(b.resourceType, b.Name, b.ID, append(b.uses, look.vpc, l.ID(gatewayKey))...)
	}
	for _, group := range groups {
		// Until the balancers are known, a group of theirs cannot be told from one to keep.
		if id := text(group.GroupId); balancersErr == nil && !look.Declared(id) && !slices.Contains(ownGroups, id) {
			look.keepIfNamed(securityGroupType, text(group.GroupName), id, ec2Tags(group.Tags))
		}
	}
	for _, b := range others {
		look.keepIfNamed(b.resourceType, b.Name, b.ID, b.Tags)
	}
	for _, volume := range volumes {
		look.AddVolume(volumeType, cmp.Or(volume.Tags[volumeNameTag], volume.ID), volume.ID)
	}

	err := errors.Join(
		look.addLaunched(launched),
		look.SkipIfDenied(loadBalancerType, s.explain(balancersErr), hasServices || look.showBalancer(interfaces)),
		look.SkipIfDenied(securityGroupType, s.explain(groupsErr), hasServices),
		look.SkipIfDenied(interfaceType, s.explain(interfacesErr), false),
		look.SkipIfDenied(volumeType, s.explain(volumesErr), look.ExpectsVolumes()),
	)
	return look.Entries, err
}

func (s *search) inVPC() []ec2types.Filter {
	if s.vpc == "" {
		return nil
	}
	return []ec2types.Filter{filter("vpc-id", s.vpc)}
}

// showBalancer reports whether a VPC that Slipway made has the interface of a balancer other than the API's.
func (s *search) showBalancer(interfaces []ec2types.NetworkInterface) bool {
	vpc := s.Ledger.Entry(vpcKey)
	return vpc != nil && vpc.State.MayExist() && slices.ContainsFunc(interfaces, func(eni ec2types.NetworkInterface) bool {
		api := cmp.Or(s.Ledger.Entry(balancerKey), &v1alpha1.LedgerEntry{})
		isAPI := strings.Contains(text(eni.Description), provider.ShortID(s.cluster)) || api.Adopted && strings.Contains(text(eni.Description), api.Name)
		return strings.HasPrefix(text(eni.Description), "ELB ") && !isAPI
	})
}

// addGroups adds the groups that the cluster made, and returns those and Slipway's own.
func (s *search) addGroups(groups []ec2types.SecurityGroup, balancers []balancer) (own []string) {
	made := func(group ec2types.SecurityGroup) bool {
		tagged := ec2Tags(group.Tags)
		return s.madeInVPC(tagged) || slices.ContainsFunc(balancers, func(b balancer) bool { return b.madeWith(text(group.GroupId), tagged) || s.isGroupOf(b, group) })
	}
	var borrowed []string
	for _, entry := range s.Ledger.Entries {
		if entry.Type == securityGroupType && entry.State == v1alpha1.Borrowed {
			borrowed = append(borrowed, entry.ID)
		}
	}
	for _, group := range groups {
		// An adopted name may be another cluster's too, so the groups that name each other are listed for their deletes.
		if s.adoptedName != "" && made(group) {
			borrowed = append(borrowed, text(group.GroupId))
		}
	}
	for _, group := range groups {
		id := text(group.GroupId)
		switch {
		case s.Declared(id):
			if !slices.Contains(borrowed, id) {
				own = append(own, id)
			}
		case made(group):
			own = append(own, id)
			s.Add(securityGroupType, text(group.GroupName), id, s.vpc).Outputs = map[string]string{vpcKey: text(group.VpcId), borrowedOutput: strings.Join(borrowed, " ")}
		}
	}
	return own
}

// isGroupOf reports whether the cloud controller of an adopted cluster made a group for a balancer. It names that for the balancer, and tags it with no Service.
func (s *search) isGroupOf(b balancer, group ec2types.SecurityGroup) bool {
	return slices.Contains(b.uses, text(group.GroupId)) && text(group.GroupName) == "k8s-elb-"+b.Name && s.hasAdoptedName(ec2Tags(group.Tags))
}

// volumeNameTag is the name of the PersistentVolume that the driver made a volume for.
const volumeNameTag = "CSIVolumeName"

// clusterVolumes returns the volumes with the cluster's tag, and those that a driver made for a PersistentVolume in the inventory.
func (s *search) clusterVolumes(ctx context.Context) (found []item, _ error) {
	tagFilter := madeByClusterFilter(s.cluster)
	if len(s.LastSeen().Volumes) > 0 {
		tagFilter.Values = append(tagFilter.Values, volumeNameTag)
	}
	volumes, err := s.volumes(ctx, tagFilter)
	// A root disk has its instance's tags, and goes with it.
	volumes = slices.DeleteFunc(volumes, func(volume ec2types.Volume) bool {
		return slices.ContainsFunc(volume.Attachments, func(a ec2types.VolumeAttachment) bool { return aws.ToBool(a.DeleteOnTermination) })
	})
	for _, volume := range resource.Map(volumes, volumeItem) {
		if volume.ID != "" && volume.Status != engine.Deleting && (madeByCluster(volume.Tags, s.cluster) || s.Claims(volume.Tags[volumeNameTag], volume.ID)) {
			found = append(found, volume)
		}
	}
	return found, err
}
