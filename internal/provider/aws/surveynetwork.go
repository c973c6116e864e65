package aws

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider/resource"
)

func (s *survey) inVPC() types.Filter { return filter("vpc-id", s.vpc) }

// addVPC takes the one that is recorded. Cluster API finds its VPC by a name, so two clusters of that name end up in one, which is then neither's.
func (s *survey) addVPC(ctx context.Context) error {
	recorded := s.record.Spec.Network.VPC
	if s.vpc = cmp.Or(s.vpc, recorded.ID); s.vpc == "" {
		return s.noteUnrecordedVPCs(ctx)
	}
	it, err := s.lookUp(ctx, vpcType, s.vpc, "")
	if s.ownVPC = s.isTagged(recorded.Tags); err != nil {
		return s.unlisted(vpcType, err, &s.Resources, s.ifOwn(map[string]string{s.vpc: vpcKey}))
	}
	if it == nil {
		s.Obstaclef("its VPC %s is not in this account and region", s.vpc)
		s.Notef("Its VPC %s was not found. If Cluster API has not deleted that, these credentials are for another account.", s.vpc)
		s.vpc, s.ownVPC = "", false
		return nil
	}
	if s.Record != nil {
		namesake, err := s.findNamesake(ctx)
		if err != nil {
			return err
		}
		if s.shared = namesake != ""; s.shared {
			s.Notef("Another cluster of the name %s is in its VPC, with %s. So the network and the groups are borrowed, and outlive both.", s.Name, namesake)
		}
	}
	s.ownVPC = s.Record != nil && s.isTagged(it.Tags) && !s.shared
	s.take(vpcType, vpcKey, *it, s.ownVPC)
	return nil
}

func (s *survey) ifOwn(recorded map[string]string) map[string]string {
	if !s.ownVPC {
		return nil
	}
	return recorded
}

func (s *survey) noteUnrecordedVPCs(ctx context.Context) error {
	answer, err := s.ec2.DescribeVpcs(ctx, &ec2.DescribeVpcsInput{Filters: []types.Filter{filter("tag:"+s.owner, "owned")}})
	if err != nil {
		return s.unlisted(vpcType, err, nil, nil)
	}
	for _, it := range resource.Map(answer.Vpcs, vpcItem) {
		if s.isTagged(it.Tags) && it.Tags[resource.OwnerTag] == "" {
			s.Resources.Keep(vpcType, it.Name, it.ID, unproven)
		}
	}
	return nil
}

const unproven = "it has the cluster's name, which another cluster may have too, and nothing else proves whose it is"

// findNamesake returns an instance in the VPC that is of another cluster with this one's name, or "".
func (s *survey) findNamesake(ctx context.Context) (string, error) {
	instances, err := s.instances(ctx, &ec2.DescribeInstancesInput{Filters: []types.Filter{s.inVPC(), filter("tag:"+s.owner, "owned")}})
	if err != nil {
		return "", s.unlisted(instanceType, err, nil, nil)
	}
	for _, it := range resource.Map(instances, instanceItem) {
		namespace, name, named := strings.Cut(it.Tags[clusterAPIMachineTag], "/")
		known := namespace == s.Namespace && slices.ContainsFunc(s.Hosts, func(host *provider.RunningHost) bool { return host.Name == name || host.Name == it.Name })
		if named && !known && !it.Ended && s.isTagged(it.Tags) && it.Status != engine.Deleting {
			return "instance " + it.ID, nil
		}
	}
	return "", nil
}

// addSubnets gives the keys of the spec to those that machines go in, and to the public ones.
func (s *survey) addSubnets(ctx context.Context, to *v1alpha1.AWSNetwork) error {
	private, public, recorded := slices.Clone(s.inUse), []string(nil), map[string]string{}
	for _, subnet := range s.record.Spec.Network.Subnets {
		id := cmp.Or(subnet.ResourceID, subnet.ID)
		if !strings.HasPrefix(id, "subnet-") { // It is a name for one that was never made.
			continue
		}
		switch recorded[id] = ""; {
		case cmp.Or(subnet.ZoneType, "availability-zone") != "availability-zone" || subnet.Tags["sigs.k8s.io/cluster-api-provider-aws/association"] != "":
		case subnet.IsPublic:
			public = appendNew(public, id)
		default:
			private = appendNew(private, id)
		}
	}
	public = slices.DeleteFunc(public, func(id string) bool { return slices.Contains(private, id) })
	*to = v1alpha1.AWSNetwork{VPC: v1alpha1.EC2ID(s.vpc), PrivateSubnets: ec2IDs(private), PublicSubnets: ec2IDs(public)}
	keys, n := map[string]string{}, networkOf(*to)
	for i, id := range slices.Concat(to.PrivateSubnets, to.PublicSubnets) {
		keys[string(id)] = slices.Concat(n.private, n.public)[i]
	}
	if s.vpc == "" {
		return nil
	}
	subnets, err := s.subnets(ctx, s.inVPC())
	if err != nil {
		return s.unlisted(subnetType, err, &s.Resources, s.ifOwn(recorded))
	}
	for _, it := range resource.Map(subnets, subnetItem) {
		s.take(subnetType, keys[it.ID], it, s.isOwn(it, false))
	}
	return nil
}

// addRouting takes the gateways, their addresses and the route tables of the cluster's own VPC.
func (s *survey) addRouting(ctx context.Context) error {
	if !s.ownVPC {
		return nil
	}
	recordedTables, recordedGateways := map[string]string{}, map[string]string{}
	for _, subnet := range s.record.Spec.Network.Subnets {
		recordedTables[subnet.RouteTableID], recordedGateways[subnet.NatGatewayID] = "", ""
	}
	tables, err := s.routeTables(ctx, s.inVPC())
	if err != nil {
		if err := s.unlisted(routeTableType, err, &s.Resources, recordedTables); err != nil {
			return err
		}
	}
	for _, table := range tables {
		it := ec2Item(table.RouteTableId, table.Tags)
		isMain := slices.ContainsFunc(table.Associations, func(a types.RouteTableAssociation) bool { return aws.ToBool(a.Main) }) // It goes with its VPC.
		s.take(routeTableType, "", it, s.isOwn(it, false) && !isMain)
	}
	gateways, err := s.natGateways(ctx, s.inVPC())
	if err != nil {
		if err := s.unlisted(natGatewayType, err, &s.Resources, recordedGateways); err != nil {
			return err
		}
	}
	// A gateway that is deleted stays listed for an hour, and still proves whose its address was.
	var addresses []string
	for _, gateway := range gateways {
		it := natGatewayItem(gateway)
		s.take(natGatewayType, "", it, s.isOwn(it, false))
		for _, address := range gateway.NatGatewayAddresses {
			addresses = append(addresses, text(address.AllocationId))
		}
	}
	if err := s.addAddresses(ctx, addresses); err != nil {
		return err
	}
	return s.addInternetGateways(ctx)
}

func (s *survey) addAddresses(ctx context.Context, inVPC []string) error {
	answer, err := s.ec2.DescribeAddresses(ctx, &ec2.DescribeAddressesInput{Filters: []types.Filter{filter("tag:"+s.owner, "owned")}})
	if err != nil {
		return s.unlisted(addressType, err, nil, nil)
	}
	for _, address := range answer.Addresses {
		it := ec2Item(address.AllocationId, address.Tags)
		recorded := slices.Contains(s.record.Status.NetworkStatus.NatGatewaysIPs, text(address.PublicIp))
		switch {
		case !s.isTagged(it.Tags):
		case recorded || slices.Contains(inVPC, it.ID) || address.InstanceId != nil && s.Has(*address.InstanceId):
			s.take(addressType, "", it, true)
		case address.AssociationId == nil && it.Tags[resource.OwnerTag] == "":
			s.Resources.Keep(addressType, it.Name, it.ID, unproven)
		}
	}
	return nil
}

func (s *survey) addInternetGateways(ctx context.Context) error {
	recorded := s.record.Spec.Network.VPC.InternetGatewayID
	answer, err := s.ec2.DescribeInternetGateways(ctx, &ec2.DescribeInternetGatewaysInput{Filters: []types.Filter{filter("tag:"+s.owner, "owned")}})
	if err != nil {
		return s.unlisted(internetGatewayType, err, &s.Resources, map[string]string{recorded: gatewayKey})
	}
	for _, gateway := range answer.InternetGateways {
		it := ec2Item(gateway.InternetGatewayId, gateway.Tags)
		switch {
		case !s.isTagged(it.Tags):
		case slices.ContainsFunc(gateway.Attachments, func(a types.InternetGatewayAttachment) bool { return text(a.VpcId) == s.vpc }):
			s.take(internetGatewayType, gatewayKey, it, true)
		case it.ID == recorded:
			s.take(internetGatewayType, "", it, true)
		case len(gateway.Attachments) == 0 && it.Tags[resource.OwnerTag] == "":
			s.Resources.Keep(internetGatewayType, it.Name, it.ID, unproven)
		}
	}
	return nil
}

// groupKeys has the key for each of Cluster API's roles that Slipway relies on.
var groupKeys = map[string]string{"node": nodesGroupKey, "controlplane": controlPlaneGroupKey, "apiserver-lb": balancerGroupKey, "lb": servicesGroupKey}

func (s *survey) addGroups(ctx context.Context) error {
	if s.vpc == "" {
		return nil
	}
	keys, made := map[string]string{}, map[string]string{}
	for role, group := range s.record.Status.NetworkStatus.SecurityGroups {
		if keys[group.ID] = cmp.Or(keys[group.ID], groupKeys[role]); s.record.Spec.Network.SecurityGroupOverrides[role] == "" && !s.shared && groupKeys[role] != "" {
			made[group.ID] = groupKeys[role]
		}
	}
	groups, err := s.securityGroups(ctx, s.inVPC())
	if err != nil {
		return s.unlisted(securityGroupType, err, &s.Resources, made)
	}
	var own []string
	for _, group := range groups {
		it := ec2Item(group.GroupId, group.Tags)
		_, recorded := keys[it.ID]
		overrides := slices.Contains(slices.Collect(maps.Values(s.record.Spec.Network.SecurityGroupOverrides)), it.ID)
		if s.isOwn(it, recorded && !s.shared) && !overrides && text(group.GroupName) != "default" {
			own = append(own, it.ID)
		}
	}
	for _, group := range groups {
		it := ec2Item(group.GroupId, group.Tags)
		it.Name, it.Outputs = text(group.GroupName), map[string]string{vpcKey: s.vpc, borrowedOutput: strings.Join(own, " ")}
		s.take(securityGroupType, keys[it.ID], it, slices.Contains(own, it.ID))
	}
	return nil
}
