package aws

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

var (
	vpcBlockerActions = append(actions("ec2", "DescribeVpcEndpoints DescribeNetworkAcls DescribeEgressOnlyInternetGateways DescribeVpnGateways"), "iam:ListInstanceProfilesForRole")
	// blockerActions name what is in the way of a delete. Without them, AWS's own refusal stands.
	blockerActions = map[string][]string{"aws": vpcBlockerActions, "eks": append(slices.Clone(vpcBlockerActions), "eks:ListFargateProfiles")}
)

// blocker is something that keeps a resource in use, and the arguments of the aws command that shows it.
type blocker struct{ description, command string }

// inEC2 returns a blocker that a describe command shows by its ID.
func inEC2(noun string, id *string, command, flag string) blocker {
	return blocker{noun + " " + text(id), "ec2 " + command + " " + flag + " " + text(id)}
}

// nameBlockers says what keeps a resource in use, which AWS does not. If that cannot be found out, the refusal stands.
func (s *session) nameBlockers(ctx context.Context, resourceType string, ref engine.Ref, id string, refusal error) error {
	var interfaces []types.NetworkInterface
	var others []blocker
	switch resourceType {
	case vpcType:
		interfaces, _ = s.interfaces(ctx, filter("vpc-id", id))
		others = append(s.leftInVPC(ctx, id), s.attachedToVPC(ctx, id)...)
	case subnetType:
		interfaces, _ = s.interfaces(ctx, filter("subnet-id", id))
	case securityGroupType:
		interfaces, _ = s.interfaces(ctx, filter("group-id", id))
		groups, _ := s.groupsNaming(ctx, ref, id)
		others = resource.Map(groups, func(group types.SecurityGroup) blocker { return groupBlocker("a rule of ", group) })
	case internetGatewayType:
		interfaces = s.publicInterfaces(ctx, id)
	case roleType:
		others = s.profilesOf(ctx, id)
	case controlPlaneType:
		others = s.leftInEKS(ctx, id)
	}
	// The interfaces of the cluster's own balancer and control plane outlast them for a while.
	lingering := func(eni types.NetworkInterface) bool {
		return aws.ToBool(eni.RequesterManaged) && ref.Cluster != "" && strings.Contains(text(eni.Description), provider.ShortID(ref.Cluster))
	}
	blockers := append(resource.Map(slices.DeleteFunc(slices.Clone(interfaces), lingering), interfaceBlocker), others...)
	switch {
	case len(blockers) > 0:
		return s.inUseBy(blockers)
	case len(interfaces) > 0:
		return engine.Errorf(v1alpha1.Pending, "AWS has yet to remove %s", interfaceBlocker(interfaces[0]).description)
	}
	return refusal
}

func (s *session) inUseBy(blockers []blocker) error {
	const shown = 5
	var descriptions []string
	fix := "nothing shows that to be the cluster's, so it is left alone. Unless it is on its way out, delete or move it. To see it:"
	for _, each := range blockers[:min(len(blockers), shown)] {
		descriptions, fix = append(descriptions, each.description), fix+"\naws "+each.command+" --region "+s.access.Region
	}
	if len(blockers) > shown {
		descriptions = append(descriptions, fmt.Sprintf("%d more", len(blockers)-shown))
	}
	return engine.Errorf(v1alpha1.InUse, "it is in use by %s", strings.Join(descriptions, ", ")).WithFix("%s", fix)
}

func interfaceBlocker(eni types.NetworkInterface) blocker {
	b := inEC2("network interface", eni.NetworkInterfaceId, "describe-network-interfaces", "--network-interface-ids")
	if eni.Attachment != nil && eni.Attachment.InstanceId != nil {
		instance := inEC2("instance", eni.Attachment.InstanceId, "describe-instances", "--instance-ids")
		return blocker{b.description + " of " + instance.description, instance.command}
	}
	if text(eni.Description) != "" {
		b.description += " (" + text(eni.Description) + ")"
	}
	return b
}

func groupBlocker(prefix string, group types.SecurityGroup) blocker {
	b := inEC2(prefix+"security group", group.GroupId, "describe-security-groups", "--group-ids")
	b.description += " (" + text(group.GroupName) + ")"
	return b
}

// leftInVPC names what a VPC has besides interfaces, and the group, table and ACL that go with it.
func (s *session) leftInVPC(ctx context.Context, id string) (left []blocker) {
	inVPC := []types.Filter{filter("vpc-id", id)}
	subnets, _ := s.subnets(ctx, inVPC...)
	for _, subnet := range subnets {
		left = append(left, inEC2("subnet", subnet.SubnetId, "describe-subnets", "--subnet-ids"))
	}
	groups, _ := s.securityGroups(ctx, inVPC...)
	for _, group := range groups {
		if text(group.GroupName) != "default" {
			left = append(left, groupBlocker("", group))
		}
	}
	tables, _ := s.routeTables(ctx, inVPC...)
	for _, table := range tables {
		if !slices.ContainsFunc(table.Associations, func(a types.RouteTableAssociation) bool { return aws.ToBool(a.Main) }) {
			left = append(left, inEC2("route table", table.RouteTableId, "describe-route-tables", "--route-table-ids"))
		}
	}
	endpoints, _ := collect(ctx, ec2.NewDescribeVpcEndpointsPaginator(s.ec2, &ec2.DescribeVpcEndpointsInput{Filters: inVPC}),
		func(page *ec2.DescribeVpcEndpointsOutput) []types.VpcEndpoint { return page.VpcEndpoints })
	for _, endpoint := range endpoints {
		if !strings.EqualFold(string(endpoint.State), string(types.StateDeleted)) {
			left = append(left, inEC2("VPC endpoint", endpoint.VpcEndpointId, "describe-vpc-endpoints", "--vpc-endpoint-ids"))
		}
	}
	lists, _ := collect(ctx, ec2.NewDescribeNetworkAclsPaginator(s.ec2, &ec2.DescribeNetworkAclsInput{Filters: inVPC}),
		func(page *ec2.DescribeNetworkAclsOutput) []types.NetworkAcl { return page.NetworkAcls })
	for _, list := range lists {
		if !aws.ToBool(list.IsDefault) {
			left = append(left, inEC2("network ACL", list.NetworkAclId, "describe-network-acls", "--network-acl-ids"))
		}
	}
	return left
}

// attachedToVPC names its gateways.
func (s *session) attachedToVPC(ctx context.Context, id string) (attached []blocker) {
	toVPC := []types.Filter{filter("attachment.vpc-id", id)}
	if answer, err := s.ec2.DescribeInternetGateways(ctx, &ec2.DescribeInternetGatewaysInput{Filters: toVPC}); err == nil {
		for _, gateway := range answer.InternetGateways {
			attached = append(attached, inEC2("internet gateway", gateway.InternetGatewayId, "describe-internet-gateways", "--internet-gateway-ids"))
		}
	}
	if answer, err := s.ec2.DescribeVpnGateways(ctx, &ec2.DescribeVpnGatewaysInput{Filters: append(toVPC, filter("attachment.state", "attached"))}); err == nil {
		for _, gateway := range answer.VpnGateways {
			attached = append(attached, inEC2("VPN gateway", gateway.VpnGatewayId, "describe-vpn-gateways", "--vpn-gateway-ids"))
		}
	}
	egress, _ := collect(ctx, ec2.NewDescribeEgressOnlyInternetGatewaysPaginator(s.ec2, nil), // It has no filter for the VPC.
		func(page *ec2.DescribeEgressOnlyInternetGatewaysOutput) []types.EgressOnlyInternetGateway {
			return page.EgressOnlyInternetGateways
		})
	for _, gateway := range egress {
		if slices.ContainsFunc(gateway.Attachments, func(a types.InternetGatewayAttachment) bool { return text(a.VpcId) == id }) {
			attached = append(attached, inEC2("egress-only gateway", gateway.EgressOnlyInternetGatewayId, "describe-egress-only-internet-gateways", "--egress-only-internet-gateway-ids"))
		}
	}
	return attached
}

func (s *session) profilesOf(ctx context.Context, role string) []blocker {
	names, _ := collect(ctx, iam.NewListInstanceProfilesForRolePaginator(s.iam, &iam.ListInstanceProfilesForRoleInput{RoleName: &role}),
		func(page *iam.ListInstanceProfilesForRoleOutput) []string { return namesOf(page.InstanceProfiles) })
	return resource.Map(names, func(name string) blocker {
		return blocker{"instance profile " + name, "iam get-instance-profile --instance-profile-name " + name}
	})
}

// leftInEKS is asked when Slipway's own groups are gone.
func (s *session) leftInEKS(ctx context.Context, cluster string) []blocker {
	groups, _ := collect(ctx, eks.NewListNodegroupsPaginator(s.eks, &eks.ListNodegroupsInput{ClusterName: &cluster}),
		func(page *eks.ListNodegroupsOutput) []string { return page.Nodegroups })
	profiles, _ := collect(ctx, eks.NewListFargateProfilesPaginator(s.eks, &eks.ListFargateProfilesInput{ClusterName: &cluster}),
		func(page *eks.ListFargateProfilesOutput) []string { return page.FargateProfileNames })
	named := func(noun, word string) func(string) blocker {
		return func(name string) blocker {
			return blocker{noun + " " + name, fmt.Sprintf("eks describe-%s --cluster-name %s --%[1]s-name %[3]s", word, cluster, name)}
		}
	}
	return append(resource.Map(groups, named("node group", "nodegroup")), resource.Map(profiles, named("Fargate profile", "fargate-profile"))...)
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
