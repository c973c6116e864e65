package aws

import (
	"cmp"
	"context"
	"encoding/base64"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

const launchTemplateType = "launch-template"

func launchTemplateKind() kind {
	return kind{
		Name: launchTemplateType, UniqueIDs: true,
		// EKS makes a group from a template only for a caller who could launch it.
		Requires: actions("ec2", "CreateLaunchTemplate DescribeLaunchTemplates DescribeLaunchTemplateVersions DeleteLaunchTemplate DescribeImages RunInstances"),
		List: resource.Listing(func(s *session, ctx context.Context, q query) ([]types.LaunchTemplate, error) {
			if q.ID != "" { // There is no filter for it.
				return s.launchTemplates(ctx, &ec2.DescribeLaunchTemplatesInput{LaunchTemplateIds: []string{q.ID}})
			}
			return s.launchTemplates(ctx, &ec2.DescribeLaunchTemplatesInput{Filters: filtersOf(q, "")})
		}, launchTemplateItem),
		Remove: func(s *session, ctx context.Context, _ engine.Ref, id string) error {
			_, err := s.ec2.DeleteLaunchTemplate(ctx, &ec2.DeleteLaunchTemplateInput{LaunchTemplateId: &id})
			return err
		},
	}
}

func (s *session) launchTemplates(ctx context.Context, input *ec2.DescribeLaunchTemplatesInput) ([]types.LaunchTemplate, error) {
	templates, err := collect(ctx, ec2.NewDescribeLaunchTemplatesPaginator(s.ec2, input),
		func(page *ec2.DescribeLaunchTemplatesOutput) []types.LaunchTemplate { return page.LaunchTemplates })
	return templates, ignoreNotFound(err)
}

func launchTemplateItem(template types.LaunchTemplate) item {
	it := ec2Item(template.LaunchTemplateId, template.Tags)
	it.Name, it.Created = text(template.LaunchTemplateName), aws.ToTime(template.CreateTime)
	return it
}

// addLaunchTemplate declares what gives a group's nodes encrypted disks and the user's tags. Like its group, it never changes.
// A pool that asks for nothing else does without, if its user's policy has no right to it.
func (p *plan) addLaunchTemplate(key string, pool nodePool, network v1alpha1.ClusterNetwork) {
	p.add(engine.Resource{
		Type: launchTemplateType, Key: key, Name: p.cloudName + "-" + pool.group, DependsOn: []string{provider.ControlPlaneKey},
		Removable: true, Optional: !pool.needsTemplate(),
		Create: func(ctx context.Context, ref engine.Ref, l *ledger) (engine.Found, error) {
			data, err := p.templateData(ctx, l, pool, network)
			if err != nil {
				return engine.Found{}, err
			}
			made, err := p.ec2.CreateLaunchTemplate(ctx, &ec2.CreateLaunchTemplateInput{
				LaunchTemplateName: &ref.Name, LaunchTemplateData: data, TagSpecifications: p.tags(ref).on(types.ResourceTypeLaunchTemplate),
			})
			if err != nil {
				return engine.Found{}, err
			}
			return launchTemplateItem(*made.LaunchTemplate).Found, nil
		},
	})
}

func (p *plan) templateData(ctx context.Context, l *ledger, pool nodePool, network v1alpha1.ClusterNetwork) (*types.RequestLaunchTemplateData, error) {
	const defaultHopLimit = 2
	data := &types.RequestLaunchTemplateData{MetadataOptions: &types.LaunchTemplateInstanceMetadataOptionsRequest{
		HttpTokens: types.LaunchTemplateHttpTokensStateRequired, HttpPutResponseHopLimit: new(cmp.Or(pool.nodes.MetadataHopLimit, defaultHopLimit)),
		InstanceMetadataTags: types.LaunchTemplateInstanceMetadataTagsStateDisabled,
	}}
	disks, parts := disksOf(pool.nodes.AMIType), []string{pool.nodes.UserData}
	if pool.namesImage() {
		image, err := p.imageOf(ctx, pool)
		if err != nil {
			return nil, err
		}
		data.ImageId, disks, parts = image.ImageId, []string{text(image.RootDeviceName)}, append([]string{p.nodeConfig(l, pool, network)}, parts...)
	}
	for _, device := range disks {
		data.BlockDeviceMappings = append(data.BlockDeviceMappings, types.LaunchTemplateBlockDeviceMappingRequest{DeviceName: &device, Ebs: &types.LaunchTemplateEbsBlockDeviceRequest{
			VolumeType: types.VolumeTypeGp3, Encrypted: new(true), KmsKeyId: optional(pool.nodes.DiskKMSKey), DeleteOnTermination: new(true),
		}})
	}
	data.BlockDeviceMappings[0].Ebs.VolumeSize = &pool.nodes.DiskSizeGiB
	userData := []byte(pool.nodes.UserData)
	if runsAmazonLinux(pool.nodes) {
		userData = multipartOf(parts)
	}
	data.UserData = optional(base64.StdEncoding.EncodeToString(userData))
	// They get no owner: they are their group's, and must never pass for something that Slipway made.
	tagged := tags{"Name": p.name + "-" + pool.Name}
	for key, value := range p.userTags {
		tagged[key] = string(value)
	}
	for _, on := range []types.ResourceType{types.ResourceTypeInstance, types.ResourceTypeVolume, types.ResourceTypeNetworkInterface} {
		data.TagSpecifications = append(data.TagSpecifications, types.LaunchTemplateTagSpecificationRequest{ResourceType: on, Tags: tagged.forEC2()})
	}
	return data, nil
}

// disksOf returns the devices of one of EKS's images, first the one that holds the containers.
func disksOf(amiType string) []string {
	switch {
	case strings.HasPrefix(amiType, "BOTTLEROCKET"):
		return []string{"/dev/xvdb", "/dev/xvda"}
	case strings.HasPrefix(amiType, "WINDOWS"):
		return []string{"/dev/sda1"}
	}
	return []string{"/dev/xvda"}
}

// imageOf returns the user's own image, or else EKS's newest for the pool's version.
func (p *plan) imageOf(ctx context.Context, pool nodePool) (types.Image, error) {
	size := types.InstanceType(pool.nodes.InstanceTypes[0])
	if pool.nodes.Image != "" {
		return p.findImage(ctx, v1alpha1.AWSImage{ID: pool.nodes.Image}, size)
	}
	amiType, err := p.amiType(ctx, pool.nodes)
	variant, isAL2023 := strings.CutPrefix(strings.ToLower(string(amiType)), "al2023_")
	if err == nil && !isAL2023 {
		err = engine.Errorf(v1alpha1.Invalid, "EKS makes a group of %s only at its cluster's version", amiType).WithFix("remove the pool's version, or its amiType.")
	}
	if err != nil {
		return types.Image{}, err
	}
	variant = strings.NewReplacer("x86_64_", "x86_64-", "arm_64_", "arm64-").Replace(variant)
	return p.findImage(ctx, v1alpha1.AWSImage{Name: "amazon-eks-node-al2023-" + variant + "-" + minorOf(pool.version) + "-v*", Owner: "amazon"}, size)
}
