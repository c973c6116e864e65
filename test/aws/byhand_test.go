//go:build linux

package aws_test

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/test/lab"
)

// These make what a user, a stranger or a cluster's own controllers would.

var ctx = context.Background()

func tagged(resourceType types.ResourceType, pairs ...string) []types.TagSpecification {
	specification := types.TagSpecification{ResourceType: resourceType}
	for i := 0; i < len(pairs); i += 2 {
		specification.Tags = append(specification.Tags, types.Tag{Key: &pairs[i], Value: &pairs[i+1]})
	}
	return []types.TagSpecification{specification}
}

func (c *cloud) addRole(name string) v1alpha1.IAMARN {
	const trust = `{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Principal": {"Service": "ec2.amazonaws.com"}, "Action": "sts:AssumeRole"}]}`
	api := iam.NewFromConfig(c.config)
	made := lab.Must(api.CreateRole(ctx, &iam.CreateRoleInput{RoleName: &name, AssumeRolePolicyDocument: new(trust)}))
	c.t.Cleanup(func() { lab.Must(api.DeleteRole(ctx, &iam.DeleteRoleInput{RoleName: &name})) })
	return v1alpha1.IAMARN(*made.Role.Arn)
}

func (c *cloud) addGroup(vpc, name string, pairs ...string) string {
	input := &ec2.CreateSecurityGroupInput{VpcId: &vpc, GroupName: &name, Description: &name}
	if pairs != nil {
		input.TagSpecifications = tagged(types.ResourceTypeSecurityGroup, pairs...)
	}
	return *lab.Must(c.ec2.CreateSecurityGroup(ctx, input)).GroupId
}

func (c *cloud) letIn(to, from string) {
	lab.Must(c.ec2.AuthorizeSecurityGroupIngress(ctx, &ec2.AuthorizeSecurityGroupIngressInput{GroupId: &to, IpPermissions: []types.IpPermission{{
		IpProtocol: new("tcp"), FromPort: new(int32(80)), ToPort: new(int32(80)), UserIdGroupPairs: []types.UserIdGroupPair{{GroupId: &from}},
	}}}))
}

func (c *cloud) addInterface(subnet, group, description string) string {
	input := &ec2.CreateNetworkInterfaceInput{SubnetId: &subnet, Groups: []string{group}, Description: &description}
	return *lab.Must(c.ec2.CreateNetworkInterface(ctx, input)).NetworkInterface.NetworkInterfaceId
}

// addVolume tags one as the EBS CSI driver does.
func (c *cloud) addVolume(cluster, name string) string {
	return *lab.Must(c.ec2.CreateVolume(ctx, &ec2.CreateVolumeInput{
		AvailabilityZone: new(c.Region + "a"), Size: new(int32(1)),
		TagSpecifications: tagged(types.ResourceTypeVolume, "ebs.csi.aws.com/cluster", "true", "CSIVolumeName", name, "kubernetes.io/created-for/pv/name", name,
			"kubernetes.io/cluster/"+cluster, "owned", "KubernetesCluster", cluster, "Name", cluster+"-dynamic-"+name),
	})).VolumeId
}

func (c *cloud) deleteVolume(id string) {
	lab.Must(c.ec2.DeleteVolume(ctx, &ec2.DeleteVolumeInput{VolumeId: &id}))
}

// addClassicBalancer makes one for the Service default/web as the cloud controller does, and returns its address.
// Its group and that of the nodes name each other.
func (c *cloud) addClassicBalancer(cluster, vpc, subnet, nodesGroup string) string {
	const name = "a0123456789abcdef0123456789abcde"
	group := c.addGroup(vpc, "k8s-elb-"+name, "kubernetes.io/cluster/"+cluster, "owned")
	c.letIn(nodesGroup, group)
	c.letIn(group, nodesGroup)
	return *lab.Must(elb.NewFromConfig(c.config).CreateLoadBalancer(ctx, &elb.CreateLoadBalancerInput{
		LoadBalancerName: new(name), Subnets: []string{subnet}, SecurityGroups: []string{group},
		Listeners: []elbtypes.Listener{{Protocol: new("TCP"), LoadBalancerPort: 80, InstancePort: new(int32(30080))}},
		Tags:      []elbtypes.Tag{{Key: new("kubernetes.io/cluster/" + cluster), Value: new("owned")}, {Key: new("kubernetes.io/service-name"), Value: new("default/web")}},
	})).DNSName
}

// addNetworkBalancer makes one for the Service default/web as the load balancer controller does.
func (c *cloud) addNetworkBalancer(cluster, vpc, subnet string) elbv2types.LoadBalancer {
	api, tags := elbv2.NewFromConfig(c.config), []elbv2types.Tag{{Key: new("elbv2.k8s.aws/cluster"), Value: &cluster}, {Key: new("service.k8s.aws/stack"), Value: new("default/web")}}
	group := c.addGroup(vpc, "k8s-default-web", "elbv2.k8s.aws/cluster", cluster, "service.k8s.aws/stack", "default/web")
	targets := lab.Must(api.CreateTargetGroup(ctx, &elbv2.CreateTargetGroupInput{Name: new("k8s-default-web"), VpcId: &vpc, Protocol: "TCP", Port: new(int32(80)), Tags: tags})).TargetGroups[0]
	balancer := lab.Must(api.CreateLoadBalancer(ctx, &elbv2.CreateLoadBalancerInput{
		Name: new("k8s-default-web"), Type: "network", Subnets: []string{subnet}, SecurityGroups: []string{group}, Tags: tags,
	})).LoadBalancers[0]
	lab.Must(api.CreateListener(ctx, &elbv2.CreateListenerInput{
		LoadBalancerArn: balancer.LoadBalancerArn, Protocol: "TCP", Port: new(int32(80)), DefaultActions: []elbv2types.Action{{Type: "forward", TargetGroupArn: targets.TargetGroupArn}},
	}))
	return balancer
}

// clusterTagOn returns what a cloud controller would take as its cluster's name, from a resource's tags.
func (c *cloud) clusterTagOn(id string) string {
	for _, line := range c.List(c.t) {
		if _, rest, found := strings.Cut(line, "kubernetes.io/cluster/"); found && strings.Fields(line)[1] == id {
			name, _, _ := strings.Cut(rest, "=")
			return name
		}
	}
	c.t.Fatalf("%s has no cluster tag", id)
	return ""
}

func (c *cloud) addVPC(cidr string) string {
	return *lab.Must(c.ec2.CreateVpc(ctx, &ec2.CreateVpcInput{CidrBlock: &cidr})).Vpc.VpcId
}

func (c *cloud) addSubnet(vpc, cidr, zone string) string {
	return *lab.Must(c.ec2.CreateSubnet(ctx, &ec2.CreateSubnetInput{VpcId: &vpc, CidrBlock: &cidr, AvailabilityZone: &zone})).Subnet.SubnetId
}
