package aws

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

// nameBlockers says what keeps a resource in use, which AWS does not. If that cannot be found out, the refusal stands.
func (s *session) nameBlockers(ctx context.Context, resourceType string, ref engine.Ref, id string, refusal error) error {
	var interfaces []types.NetworkInterface
	var others []string
	switch resourceType {
	case vpcType:
		interfaces, _ = s.interfaces(ctx, filter("vpc-id", id))
		others = s.leftInVPC(ctx, id)
	case subnetType:
		interfaces, _ = s.interfaces(ctx, filter("subnet-id", id))
	case securityGroupType:
		interfaces, _ = s.interfaces(ctx, filter("group-id", id))
		groups, _ := s.groupsNaming(ctx, ref, id)
		others = resource.Map(groups, func(group types.SecurityGroup) string { return "a rule of " + describeGroup(group) })
	case internetGatewayType:
		interfaces = s.publicInterfaces(ctx, id)
	}

	// The interfaces of the cluster's own balancer and control plane outlast them for a while.
	lingering := func(eni types.NetworkInterface) bool {
		return aws.ToBool(eni.RequesterManaged) && ref.Cluster != "" && strings.Contains(text(eni.Description), provider.ShortID(ref.Cluster))
	}
	blockers := append(resource.Map(slices.DeleteFunc(slices.Clone(interfaces), lingering), describeInterface), others...)
	const shown = 5
	switch {
	case len(blockers) > shown:
		blockers = append(blockers[:shown], fmt.Sprintf("%d more", len(blockers)-shown))
	case len(blockers) == 0 && len(interfaces) > 0:
		return engine.Errorf(v1alpha1.Pending, "AWS has yet to remove %s", describeInterface(interfaces[0]))
	case len(blockers) == 0:
		return refusal
	}
	return engine.Errorf(v1alpha1.InUse, "it is in use by %s", strings.Join(blockers, ", ")).
		WithFix("nothing shows that to be the cluster's, so it is left alone. Unless it is on its way out, delete or move it.")
}

func describeInterface(eni types.NetworkInterface) string {
	description := "network interface " + text(eni.NetworkInterfaceId)
	if eni.Attachment != nil && eni.Attachment.InstanceId != nil {
		return description + " of instance " + text(eni.Attachment.InstanceId)
	}
	if text(eni.Description) != "" {
		description += " (" + text(eni.Description) + ")"
	}
	return description
}

func describeGroup(group types.SecurityGroup) string {
	return "security group " + text(group.GroupId) + " (" + text(group.GroupName) + ")"
}

// leftInVPC names what a VPC has besides interfaces, and the group and table that go with it.
func (s *session) leftInVPC(ctx context.Context, id string) (left []string) {
	subnets, _ := s.subnets(ctx, filter("vpc-id", id))
	for _, subnet := range subnets {
		left = append(left, "subnet "+text(subnet.SubnetId))
	}
	groups, _ := s.securityGroups(ctx, filter("vpc-id", id))
	for _, group := range groups {
		if text(group.GroupName) != "default" {
			left = append(left, describeGroup(group))
		}
	}
	tables, _ := s.routeTables(ctx, filter("vpc-id", id))
	for _, table := range tables {
		if !slices.ContainsFunc(table.Associations, func(a types.RouteTableAssociation) bool { return aws.ToBool(a.Main) }) {
			left = append(left, "route table "+text(table.RouteTableId))
		}
	}
	return left
}

// publicInterfaces returns those that keep an internet gateway from being detached.
func (s *session) publicInterfaces(ctx context.Context, id string) []types.NetworkInterface {
	gateway, _ := one(s.internetGateways(ctx, query{ID: id}))
	if len(gateway.Attachments) == 0 {
		return nil
	}
	interfaces, _ := s.interfaces(ctx, filter("vpc-id", text(gateway.Attachments[0].VpcId)))
	return slices.DeleteFunc(interfaces, func(eni types.NetworkInterface) bool { return eni.Association == nil })
}
