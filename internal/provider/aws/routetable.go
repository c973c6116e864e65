package aws

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider/resource"
)

const (
	routeTableType = "route-table"
	anywhere       = "0.0.0.0/0"
)

func routeTableKind() kind {
	return kind{
		Name: routeTableType, UniqueIDs: true, Needs: []string{vpcType, subnetType},
		Requires: []string{
			"ec2:CreateRouteTable", "ec2:CreateRoute", "ec2:ReplaceRoute", "ec2:AssociateRouteTable",
			"ec2:DescribeRouteTables", "ec2:DisassociateRouteTable", "ec2:DeleteRouteTable",
		},
		List: resource.Listing(func(s *session, ctx context.Context, q query) ([]types.RouteTable, error) {
			return s.routeTables(ctx, filtersOf(q, "route-table-id")...)
		}, func(table types.RouteTable) item { return ec2Item(table.RouteTableId, table.Tags) }),
		Remove: (*session).deleteRouteTable,
	}
}

func (s *session) routeTables(ctx context.Context, filters ...types.Filter) ([]types.RouteTable, error) {
	return collect(ctx, ec2.NewDescribeRouteTablesPaginator(s.ec2, &ec2.DescribeRouteTablesInput{Filters: filters}),
		func(page *ec2.DescribeRouteTablesOutput) []types.RouteTable { return page.RouteTables })
}

// addRouteTable declares a table that sends some subnets' traffic through a gateway.
func (p *plan) addRouteTable(key, gateway string, subnets []string) {
	p.add(engine.Resource{
		Type: routeTableType, Key: key, Name: p.name + "-" + key, DependsOn: slices.Concat([]string{vpcKey, gateway}, subnets),
		Create: func(ctx context.Context, ref engine.Ref, l *ledger) (engine.Found, error) {
			made, err := p.ec2.CreateRouteTable(ctx, &ec2.CreateRouteTableInput{VpcId: new(l.ID(vpcKey)), TagSpecifications: p.tags(ref).dated().on(types.ResourceTypeRouteTable)})
			if err != nil {
				return engine.Found{}, err
			}
			return engine.Found{ID: text(made.RouteTable.RouteTableId)}, nil
		},
		Update: func(ctx context.Context, found engine.Found, l *ledger) (engine.Found, error) {
			table, err := one(p.routeTables(ctx, filter("route-table-id", found.ID)))
			if err == nil {
				err = p.routeOut(ctx, table, l.ID(gateway), gateway != gatewayKey)
			}
			for _, subnet := range ids(l, subnets) {
				associated := slices.ContainsFunc(table.Associations, func(a types.RouteTableAssociation) bool { return text(a.SubnetId) == subnet })
				if err == nil && !associated {
					_, err = p.ec2.AssociateRouteTable(ctx, &ec2.AssociateRouteTableInput{RouteTableId: &found.ID, SubnetId: &subnet})
				}
			}
			return found, err
		},
	})
}

// routeOut gives a table its default route, and mends one whose gateway is gone. A route that the user has pointed elsewhere stays.
func (s *session) routeOut(ctx context.Context, table types.RouteTable, gateway string, isNAT bool) (err error) {
	internet, nat := &gateway, (*string)(nil)
	if isNAT {
		internet, nat = nil, &gateway
	}
	switch i := slices.IndexFunc(table.Routes, func(route types.Route) bool { return text(route.DestinationCidrBlock) == anywhere }); {
	case i < 0:
		_, err = s.ec2.CreateRoute(ctx, &ec2.CreateRouteInput{RouteTableId: table.RouteTableId, DestinationCidrBlock: new(anywhere), GatewayId: internet, NatGatewayId: nat})
	case table.Routes[i].State == types.RouteStateBlackhole:
		_, err = s.ec2.ReplaceRoute(ctx, &ec2.ReplaceRouteInput{RouteTableId: table.RouteTableId, DestinationCidrBlock: new(anywhere), GatewayId: internet, NatGatewayId: nat})
	}
	return err
}

func (s *session) deleteRouteTable(ctx context.Context, _ engine.Ref, id string) error {
	table, err := one(s.routeTables(ctx, filter("route-table-id", id)))
	if err != nil {
		return err
	}
	err = together(table.Associations, func(association types.RouteTableAssociation) error {
		_, err := s.ec2.DisassociateRouteTable(ctx, &ec2.DisassociateRouteTableInput{AssociationId: association.RouteTableAssociationId})
		return ignoreNotFound(err)
	})
	if err == nil {
		_, err = s.ec2.DeleteRouteTable(ctx, &ec2.DeleteRouteTableInput{RouteTableId: &id})
	}
	return err
}
