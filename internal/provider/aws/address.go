package aws

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

const addressType = "elastic-ip"

func addressKind() kind {
	return kind{
		Name: addressType, UniqueIDs: true,
		Requires: []string{"ec2:AllocateAddress", "ec2:DescribeAddresses", "ec2:ReleaseAddress"},
		List: resource.Listing((*session).addresses, func(address types.Address) item {
			it := ec2Item(address.AllocationId, address.Tags)
			it.Outputs = map[string]string{provider.AddressOutput: text(address.PublicIp)}
			return it
		}),
		Remove: func(s *session, ctx context.Context, _ engine.Ref, id string) error {
			_, err := s.ec2.ReleaseAddress(ctx, &ec2.ReleaseAddressInput{AllocationId: &id})
			if codeOf(err) == "AuthFailure" { // So EC2 says, while a NAT gateway's interface still has the address.
				return engine.Errorf(v1alpha1.InUse, "AWS refused ec2:ReleaseAddress, as it does while the address is attached")
			}
			return err
		},
	}
}

func (s *session) addresses(ctx context.Context, q query) ([]types.Address, error) {
	answer, err := s.ec2.DescribeAddresses(ctx, &ec2.DescribeAddressesInput{Filters: filtersOf(q, "allocation-id")})
	if err != nil {
		return nil, err
	}
	return answer.Addresses, nil
}

// addAddress declares an elastic IP.
func (p *plan) addAddress(key string) {
	p.add(engine.Resource{
		Type: addressType, Key: key, Name: p.name + "-" + key,
		Create: func(ctx context.Context, ref engine.Ref, _ *ledger) (engine.Found, error) {
			made, err := p.ec2.AllocateAddress(ctx, &ec2.AllocateAddressInput{Domain: types.DomainTypeVpc, TagSpecifications: p.tags(ref).dated().on(types.ResourceTypeElasticIp)})
			if err != nil {
				return engine.Found{}, err
			}
			return engine.Found{ID: text(made.AllocationId), Outputs: map[string]string{provider.AddressOutput: text(made.PublicIp)}}, nil
		},
	})
}
