package aws

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"

	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

// nodePoolTag is on each instance that Karpenter has launched.
const nodePoolTag = "karpenter.sh/nodepool"

// launched is what Karpenter has made for a cluster.
type launched struct {
	instances                               []types.Instance
	templates                               []item
	profiles                                []*iamtypes.InstanceProfile
	instancesErr, templatesErr, profilesErr error
}

func (s *search) launched(ctx context.Context) (found launched) {
	own := []types.Filter{madeByClusterFilter(s.cluster)}
	atOnce(
		func() {
			around := own
			if s.adoptedName != "" {
				around = s.inVPC()
			}
			found.instances, found.instancesErr = s.instances(ctx, &ec2.DescribeInstancesInput{Filters: around})
			// The cluster's tag alone is no proof: a hand-made node has it too, and so has that of an Auto Scaling group.
			found.instances = slices.DeleteFunc(found.instances, func(instance types.Instance) bool {
				it := instanceItem(instance)
				return it.Ended || it.Tags[nodePoolTag] == "" || !s.madeInVPC(it.Tags)
			})
		},
		func() {
			templates, err := s.launchTemplates(ctx, &ec2.DescribeLaunchTemplatesInput{Filters: own})
			found.templates, found.templatesErr = slices.DeleteFunc(resource.Map(templates, launchTemplateItem), func(it item) bool {
				return !madeByCluster(it.Tags, s.cluster) || !tags(it.Tags).hasKeyUnder("karpenter.")
			}), err
		},
		func() { found.profiles, found.profilesErr = s.launchedProfiles(ctx) },
	)
	return found
}

// launchedProfiles reads the tags of only those that are named as Karpenter names them, CLUSTER_NUMBER, since each takes a call.
func (s *search) launchedProfiles(ctx context.Context) (own []*iamtypes.InstanceProfile, _ error) {
	names, err := s.profileNames(ctx)
	for _, name := range names {
		if cluster, _, cut := strings.Cut(name, "_"); !cut || !provider.IsCloudName(cluster, s.cluster) {
			continue
		}
		profiles, err := s.profiles(ctx, query{ID: name})
		if err != nil {
			return nil, err
		}
		own = append(own, slices.DeleteFunc(profiles, func(profile *iamtypes.InstanceProfile) bool { return !madeByCluster(iamTags(profile.Tags), s.cluster) })...)
	}
	return own, err
}

func (s *search) addLaunched(found launched) error {
	for _, profile := range found.profiles {
		name := text(profile.InstanceProfileName)
		s.Add(profileType, name, name, resource.Map(profile.Roles, func(role iamtypes.Role) string { return text(role.RoleName) })...)
	}
	for _, template := range found.templates {
		s.Add(launchTemplateType, template.Name, template.ID)
	}
	for _, instance := range found.instances {
		it := instanceItem(instance)
		uses := append(resource.Map(instance.SecurityGroups, func(group types.GroupIdentifier) string { return text(group.GroupId) }),
			text(instance.SubnetId), text(instance.VpcId), s.Ledger.ID(gatewayKey))
		s.Add(instanceType, cmp.Or(it.Name, it.ID), it.ID, uses...)
	}
	return errors.Join(
		s.SkipIfDenied(instanceType, s.explain(found.instancesErr), false),
		s.SkipIfDenied(launchTemplateType, s.explain(found.templatesErr), len(found.instances) > 0),
		s.SkipIfDenied(profileType, s.explain(found.profilesErr), len(found.instances) > 0))
}
