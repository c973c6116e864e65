package aws

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider/resource"
)

const natGatewayType = "nat-gateway"

func natGatewayKind() kind {
	return kind{
		Name: natGatewayType, UniqueIDs: true, Needs: []string{subnetType, addressType, internetGatewayType},
		Requires: []string{"ec2:CreateNatGateway", "ec2:DescribeNatGateways", "ec2:DeleteNatGateway"},
		List: resource.Listing(func(s *session, ctx context.Context, q query) ([]types.NatGateway, error) {
			return s.natGateways(ctx, filtersOf(q, "nat-gateway-id")...)
		}, natGatewayItem),
		Remove: func(s *session, ctx context.Context, _ engine.Ref, id string) error {
			_, err := s.ec2.DeleteNatGateway(ctx, &ec2.DeleteNatGatewayInput{NatGatewayId: &id})
			return err
		},
	}
}

func (s *session) natGateways(ctx context.Context, filters ...types.Filter) ([]types.NatGateway, error) {
	return collect(ctx, ec2.NewDescribeNatGatewaysPaginator(s.ec2, &ec2.DescribeNatGatewaysInput{Filter: filters}),
		func(page *ec2.DescribeNatGatewaysOutput) []types.NatGateway { return page.NatGateways })
}

// natAddressesIn returns the public addresses of the NAT gateways in a VPC of the user's, or none if they may not be listed.
func (s *session) natAddressesIn(ctx context.Context, vpc string) (addresses []string, _ error) {
	gateways, err := s.natGateways(ctx, filter("vpc-id", vpc), filter("state", string(types.NatGatewayStateAvailable)))
	if engine.ClassOf(s.explain(err)) == v1alpha1.Denied {
		return nil, nil
	}
	for _, gateway := range gateways {
		for _, address := range gateway.NatGatewayAddresses {
			if address.PublicIp != nil {
				addresses = append(addresses, *address.PublicIp)
			}
		}
	}
	return addresses, err
}

// natGatewayItem has no ID for a gateway that is deleted, which AWS lists for another hour.
func natGatewayItem(gateway types.NatGateway) item {
	it := ec2Item(gateway.NatGatewayId, gateway.Tags)
	it.Created = aws.ToTime(gateway.CreateTime)
	switch gateway.State {
	case types.NatGatewayStateAvailable:
	case types.NatGatewayStateDeleted:
		return item{}
	case types.NatGatewayStateDeleting:
		it.Status, it.Detail = engine.Deleting, "AWS is deleting it"
	case types.NatGatewayStateFailed:
		it.Status, it.Detail, it.Undying = engine.Broken, text(gateway.FailureMessage), true
	default:
		it.Status, it.Detail = engine.Starting, "AWS is setting it up, which takes about two minutes"
	}
	return it
}

// addNATGateway depends on the internet gateway, which cannot be detached while a public address is mapped.
func (p *plan) addNATGateway(key, subnet, address string) {
	p.add(engine.Resource{
		Type: natGatewayType, Key: key, Name: p.name + "-" + key, DependsOn: []string{subnet, address, gatewayKey},
		Create: func(ctx context.Context, ref engine.Ref, l *ledger) (found engine.Found, _ error) {
			ref.Key += l.ID(subnet) + l.ID(address) // A token is good for one set of parameters only.
			tagged := p.tags(ref).with(resource.KeyTag, key)
			err := createAnew(ref, func(token *string) (string, bool, error) {
				made, err := p.ec2.CreateNatGateway(ctx, &ec2.CreateNatGatewayInput{
					SubnetId: new(l.ID(subnet)), AllocationId: new(l.ID(address)), ClientToken: token, TagSpecifications: tagged.on(types.ResourceTypeNatgateway),
				})
				if err != nil {
					return "", false, err
				}
				found = natGatewayItem(*made.NatGateway).Found
				return text(made.NatGateway.NatGatewayId), found.ID == "", nil
			})
			return found, err
		},
		Update: func(_ context.Context, found engine.Found, _ *ledger) (engine.Found, error) {
			if found.Status == engine.Broken {
				return found, engine.Errorf(v1alpha1.Invalid, "it failed: %s", found.Detail).WithFix("mend that, and delete NAT gateway %s. It is then made again.", found.ID)
			}
			return found, nil
		},
	})
}
