package aws

import (
	"context"
	"net/netip"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider/resource"
)

const (
	vpcType    = "vpc"
	cidrOutput = "cidr"
)

func vpcKind() kind {
	return kind{
		Name: vpcType, UniqueIDs: true,
		Requires: []string{"ec2:CreateVpc", "ec2:CreateTags", "ec2:DescribeVpcs", "ec2:DescribeVpcAttribute", "ec2:ModifyVpcAttribute", "ec2:DeleteVpc"},
		List:     resource.Listing((*session).vpcs, vpcItem),
		Remove: func(s *session, ctx context.Context, _ engine.Ref, id string) error {
			_, err := s.ec2.DeleteVpc(ctx, &ec2.DeleteVpcInput{VpcId: &id})
			return err
		},
	}
}

func (s *session) vpcs(ctx context.Context, q query) ([]types.Vpc, error) {
	return collect(ctx, ec2.NewDescribeVpcsPaginator(s.ec2, &ec2.DescribeVpcsInput{Filters: filtersOf(q, "vpc-id")}),
		func(page *ec2.DescribeVpcsOutput) []types.Vpc { return page.Vpcs })
}

func vpcItem(vpc types.Vpc) item {
	it := ec2Item(vpc.VpcId, vpc.Tags)
	it.Outputs = map[string]string{cidrOutput: text(vpc.CidrBlock)}
	return it
}

func (p *plan) addVPC(cidr netip.Prefix) {
	p.add(engine.Resource{
		Type: vpcType, Key: vpcKey, Name: p.name, Irreplaceable: true,
		Create: func(ctx context.Context, ref engine.Ref, _ *ledger) (engine.Found, error) {
			made, err := p.ec2.CreateVpc(ctx, &ec2.CreateVpcInput{CidrBlock: new(cidr.String()), TagSpecifications: p.tags(ref).dated().on(types.ResourceTypeVpc)})
			if err != nil {
				return engine.Found{}, err
			}
			return vpcItem(*made.Vpc).Found, nil
		},
		// Private endpoints, such as that of EKS, need host names.
		Update: func(ctx context.Context, found engine.Found, _ *ledger) (engine.Found, error) {
			attribute, err := p.ec2.DescribeVpcAttribute(ctx, &ec2.DescribeVpcAttributeInput{VpcId: &found.ID, Attribute: types.VpcAttributeNameEnableDnsHostnames})
			if err == nil && (attribute.EnableDnsHostnames == nil || !aws.ToBool(attribute.EnableDnsHostnames.Value)) {
				_, err = p.ec2.ModifyVpcAttribute(ctx, &ec2.ModifyVpcAttributeInput{VpcId: &found.ID, EnableDnsHostnames: &types.AttributeBooleanValue{Value: new(true)}})
			}
			return found, err
		},
	})
}
