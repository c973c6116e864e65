package aws

import (
	"context"
	"net/netip"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider/resource"
)

const (
	subnetType = "subnet"
	zoneOutput = "zone"
)

func subnetKind() kind {
	return kind{
		Name: subnetType, UniqueIDs: true, Needs: []string{vpcType},
		Requires: []string{"ec2:CreateSubnet", "ec2:DescribeAvailabilityZones", "ec2:DescribeSubnets", "ec2:DeleteSubnet"},
		List: resource.Listing(func(s *session, ctx context.Context, q query) ([]types.Subnet, error) {
			return s.subnets(ctx, filtersOf(q, "subnet-id")...)
		}, subnetItem),
		Remove: func(s *session, ctx context.Context, _ engine.Ref, id string) error {
			_, err := s.ec2.DeleteSubnet(ctx, &ec2.DeleteSubnetInput{SubnetId: &id})
			return err
		},
	}
}

func (s *session) subnets(ctx context.Context, filters ...types.Filter) ([]types.Subnet, error) {
	return collect(ctx, ec2.NewDescribeSubnetsPaginator(s.ec2, &ec2.DescribeSubnetsInput{Filters: filters}),
		func(page *ec2.DescribeSubnetsOutput) []types.Subnet { return page.Subnets })
}

func subnetItem(subnet types.Subnet) item {
	it := ec2Item(subnet.SubnetId, subnet.Tags)
	it.Outputs = map[string]string{zoneOutput: text(subnet.AvailabilityZone)}
	return it
}

// addSubnet declares a subnet in one of some zones, or of the region's. Its role tag tells the cloud controller which balancers go there.
func (p *plan) addSubnet(key string, cidr netip.Prefix, zones []string, index int, roleTag string) {
	p.add(engine.Resource{
		Type: subnetType, Key: key, Name: p.name + "-" + key, DependsOn: []string{vpcKey},
		Create: func(ctx context.Context, ref engine.Ref, l *ledger) (engine.Found, error) {
			zone, err := p.zone(ctx, zones, index)
			if err != nil {
				return engine.Found{}, err
			}
			made, err := p.ec2.CreateSubnet(ctx, &ec2.CreateSubnetInput{
				VpcId: new(l.ID(vpcKey)), CidrBlock: new(cidr.String()), AvailabilityZone: &zone,
				TagSpecifications: p.sharedTags(ref).with(roleTag, "1").dated().on(types.ResourceTypeSubnet),
			})
			if err != nil {
				return engine.Found{}, err
			}
			return subnetItem(*made.Subnet).Found, nil
		},
	})
}

// crampedZones take no EKS control plane, and few of the present instance types.
var crampedZones = []string{"use1-az3", "usw1-az2", "cac1-az3"}

func (s *session) zone(ctx context.Context, chosen []string, index int) (_ string, err error) {
	if len(chosen) == 0 {
		if chosen, err = s.defaultZones(ctx); err != nil {
			return "", err
		}
	}
	return chosen[index], nil
}

func (s *session) defaultZones(ctx context.Context) ([]string, error) {
	// A zone that is impaired today counts too, so that every subnet gets the same answer.
	answer, err := s.ec2.DescribeAvailabilityZones(ctx, &ec2.DescribeAvailabilityZonesInput{Filters: []types.Filter{filter("zone-type", "availability-zone")}})
	if err != nil {
		return nil, err
	}
	var zones []string
	for _, zone := range answer.AvailabilityZones {
		if !slices.Contains(crampedZones, text(zone.ZoneId)) {
			zones = append(zones, text(zone.ZoneName))
		}
	}
	if slices.Sort(zones); len(zones) < defaultZones {
		return nil, engine.Errorf(v1alpha1.Invalid, "region %s has only the zones %v", s.access.Region, zones).
			WithFix("delete the cluster, and create it with those in network.zones.")
	}
	return zones[:defaultZones], nil
}
