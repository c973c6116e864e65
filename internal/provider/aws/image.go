package aws

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
)

const ubuntuImages = "ubuntu/images/hvm-ssd-gp3/ubuntu-noble-24.04-*-server-*"

// canonical is the account that publishes Ubuntu, by partition.
var canonical = map[string]string{"aws": "099720109477", "aws-us-gov": "513442679011", "aws-cn": "837727238323"}

// findImage returns the image with an ID, or else the newest of a name that an instance type can run.
func (s *session) findImage(ctx context.Context, wanted v1alpha1.AWSImage, size types.InstanceType) (types.Image, error) {
	input, description := &ec2.DescribeImagesInput{ImageIds: []string{string(wanted.ID)}}, string(wanted.ID)
	if wanted.ID == "" {
		architecture, err := s.architectureOf(ctx, size)
		if err != nil {
			return types.Image{}, err
		}
		name, owner := cmp.Or(wanted.Name, ubuntuImages), cmp.Or(wanted.Owner, canonical[s.partition()])
		input = &ec2.DescribeImagesInput{Owners: []string{owner}, Filters: []types.Filter{filter("name", name), filter("architecture", string(architecture)), filter("state", "available")}}
		description = "named " + name + " for " + string(architecture) + " from owner " + owner
	}
	images, err := collect(ctx, ec2.NewDescribeImagesPaginator(s.ec2, input), func(page *ec2.DescribeImagesOutput) []types.Image { return page.Images })
	if ignoreNotFound(err) != nil {
		return types.Image{}, err
	}
	if len(images) == 0 {
		return types.Image{}, engine.Errorf(v1alpha1.NotFound, "region %s has no image %s", s.access.Region, description).WithFix("correct the image in the spec.")
	}
	return slices.MaxFunc(images, func(a, b types.Image) int {
		return cmp.Or(cmp.Compare(text(a.CreationDate), text(b.CreationDate)), cmp.Compare(text(a.Name), text(b.Name)))
	}), nil
}

func (s *session) architectureOf(ctx context.Context, size types.InstanceType) (types.ArchitectureType, error) {
	answer, err := s.ec2.DescribeInstanceTypes(ctx, &ec2.DescribeInstanceTypesInput{InstanceTypes: []types.InstanceType{size}})
	if err != nil {
		return "", err
	}
	for _, described := range answer.InstanceTypes {
		if described.ProcessorInfo != nil && slices.Contains(described.ProcessorInfo.SupportedArchitectures, types.ArchitectureTypeArm64) {
			return types.ArchitectureTypeArm64, nil
		}
	}
	return types.ArchitectureTypeX8664, nil
}
