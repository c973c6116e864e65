package aws

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider/resource"
)

const internetGatewayType = "internet-gateway"

func internetGatewayKind() kind {
	return kind{
		Name: internetGatewayType, UniqueIDs: true, Needs: []string{vpcType},
		Requires: []string{"ec2:CreateInternetGateway", "ec2:AttachInternetGateway", "ec2:DescribeInternetGateways", "ec2:DetachInternetGateway", "ec2:DeleteInternetGateway"},
		List: resource.Listing((*session).internetGateways, func(gateway types.InternetGateway) item {
			return ec2Item(gateway.InternetGatewayId, gateway.Tags)
		}),
		Remove: (*session).deleteInternetGateway,
	}
}

func (s *session) internetGateways(ctx context.Context, q query) ([]types.InternetGateway, error) {
	return collect(ctx, ec2.NewDescribeInternetGatewaysPaginator(s.ec2, &ec2.DescribeInternetGatewaysInput{Filters: filtersOf(q, "internet-gateway-id")}),
		func(page *ec2.DescribeInternetGatewaysOutput) []types.InternetGateway { return page.InternetGateways })
}

func (p *plan) addInternetGateway() {
	p.add(engine.Resource{
		Type: internetGatewayType, Key: gatewayKey, Name: p.name, DependsOn: []string{vpcKey},
		Create: func(ctx context.Context, ref engine.Ref, _ *ledger) (engine.Found, error) {
			made, err := p.ec2.CreateInternetGateway(ctx, &ec2.CreateInternetGatewayInput{TagSpecifications: p.tags(ref).dated().on(types.ResourceTypeInternetGateway)})
			if err != nil {
				return engine.Found{}, err
			}
			return engine.Found{ID: text(made.InternetGateway.InternetGatewayId)}, nil
		},
		Update: func(ctx context.Context, found engine.Found, l *ledger) (engine.Found, error) {
			gateway, err := one(p.internetGateways(ctx, query{ID: found.ID}))
			if err == nil && len(gateway.Attachments) == 0 {
				_, err = p.ec2.AttachInternetGateway(ctx, &ec2.AttachInternetGatewayInput{InternetGatewayId: &found.ID, VpcId: new(l.ID(vpcKey))})
			}
			return found, err
		},
	})
}

func (s *session) deleteInternetGateway(ctx context.Context, _ engine.Ref, id string) error {
	gateway, err := one(s.internetGateways(ctx, query{ID: id}))
	if err != nil {
		return err
	}
	for _, attachment := range gateway.Attachments {
		_, err := s.ec2.DetachInternetGateway(ctx, &ec2.DetachInternetGatewayInput{InternetGatewayId: &id, VpcId: attachment.VpcId})
		if err != nil && codeOf(err) != "Gateway.NotAttached" {
			return err
		}
	}
	_, err = s.ec2.DeleteInternetGateway(ctx, &ec2.DeleteInternetGatewayInput{InternetGatewayId: &id})
	return err
}
