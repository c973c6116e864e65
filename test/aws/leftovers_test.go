//go:build linux

package aws_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"

	"slipway.dev/slipway/test/lab"
)

// launch makes an instance with some tags.
func (c *cloud) launch(subnet string, pairs ...string) string {
	image := lab.Must(c.ec2.DescribeImages(ctx, &ec2.DescribeImagesInput{Owners: []string{"amazon"}})).Images[0].ImageId
	return *lab.Must(c.ec2.RunInstances(ctx, &ec2.RunInstancesInput{
		ImageId: image, InstanceType: "t3.medium", MinCount: new(int32(1)), MaxCount: new(int32(1)), SubnetId: &subnet, TagSpecifications: tagged(types.ResourceTypeInstance, pairs...),
	})).Instances[0].InstanceId
}

func (c *cloud) addProfile(name, role string, tags ...iamtypes.Tag) {
	api := iam.NewFromConfig(c.config)
	lab.Must(api.CreateInstanceProfile(ctx, &iam.CreateInstanceProfileInput{InstanceProfileName: &name, Tags: tags}))
	if role != "" {
		lab.Must(api.AddRoleToInstanceProfile(ctx, &iam.AddRoleToInstanceProfileInput{InstanceProfileName: &name, RoleName: &role}))
	}
}

// actAsKarpenter makes a node, its launch template and its instance profile, with Karpenter's names and tags.
func (c *cloud) actAsKarpenter(cluster, subnet, role string) {
	owned := "kubernetes.io/cluster/" + cluster
	c.addProfile(cluster+"_15263850527910380000", role, iamtypes.Tag{Key: &owned, Value: new("owned")})
	lab.Must(c.ec2.CreateLaunchTemplate(ctx, &ec2.CreateLaunchTemplateInput{
		LaunchTemplateName: new("karpenter.k8s.aws/" + cluster), LaunchTemplateData: &types.RequestLaunchTemplateData{InstanceType: "t3.medium"},
		TagSpecifications: tagged(types.ResourceTypeLaunchTemplate, owned, "owned", "karpenter.k8s.aws/ec2nodeclass", "default"),
	}))
	c.launch(subnet, owned, "owned", "karpenter.sh/nodepool", "default")
}

func TestWhatKarpenterMadeGoesOnlyWithItsOwnCluster(t *testing.T) {
	lab.Sample(t, 3)
	for settings, roleKey := range map[string]string{plainAWS: "workers-role", plainEKS: "node-role"} {
		c := newCloud(t, settings)
		c.actAsKarpenter("shop", *lab.Must(c.ec2.DescribeSubnets(ctx, nil)).Subnets[0].SubnetId, "")
		p := c.Plane(t).Build()
		cluster := p.Cluster()
		c.actAsKarpenter(cluster.Status.CloudName, cluster.Status.Ledger.ID("private-1"), cluster.Status.Ledger.ID(roleKey))
		byHand := c.launch(cluster.Status.Ledger.ID("private-2"), "kubernetes.io/cluster/"+cluster.Status.CloudName, "owned")

		lab.AssertContains(t, p.Delete().Stall(), "of instance "+byHand)
		if instances := c.count("instance"); instances != 2 {
			t.Errorf("there are %d instances, and not just the stranger's and the hand-made one", instances)
		}
		lab.Must(c.ec2.TerminateInstances(ctx, &ec2.TerminateInstancesInput{InstanceIds: []string{byHand}}))
	}
}

func TestWhatBlocksADeleteIsNamedWithACommandThatShowsIt(t *testing.T) {
	lab.Sample(t, 3)
	c := newCloud(t, plainEKS)
	p := c.Plane(t).Build()
	ledger, clusters, roles := p.Cluster().Status.Ledger, eks.NewFromConfig(c.config), iam.NewFromConfig(c.config)
	name, vpc, role := ledger.ID("control-plane"), ledger.ID("vpc"), ledger.ID("node-role")
	assertNames := func(commands ...string) {
		t.Helper()
		p.Stall()
		var fixes string
		for _, entry := range p.Cluster().Status.Ledger.Entries {
			if entry.Problem != nil {
				fixes += entry.Problem.Fix
			}
		}
		lab.AssertContains(t, fixes+p.String(), commands...)
	}
	lab.Must(clusters.CreateNodegroup(ctx, &eks.CreateNodegroupInput{
		ClusterName: &name, NodegroupName: new("by-hand"), NodeRole: c.nodeGroups(name)[0].NodeRole, Subnets: []string{ledger.ID("private-1")},
	}))
	c.addProfile("strangers", role)
	endpoint := lab.Must(c.ec2.CreateVpcEndpoint(ctx, &ec2.CreateVpcEndpointInput{
		VpcId: &vpc, VpcEndpointType: types.VpcEndpointTypeGateway, ServiceName: new("com.amazonaws." + c.Region + ".s3"),
	})).VpcEndpoint.VpcEndpointId
	list := lab.Must(c.ec2.CreateNetworkAcl(ctx, &ec2.CreateNetworkAclInput{VpcId: &vpc})).NetworkAcl.NetworkAclId

	p.Delete()
	assertNames("node group by-hand", "aws eks describe-nodegroup --cluster-name "+name+" --nodegroup-name by-hand --region "+c.Region)
	lab.Must(clusters.DeleteNodegroup(ctx, &eks.DeleteNodegroupInput{ClusterName: &name, NodegroupName: new("by-hand")}))
	assertNames("aws iam get-instance-profile --instance-profile-name strangers", "aws ec2 describe-vpc-endpoints --vpc-endpoint-ids "+*endpoint,
		"aws ec2 describe-network-acls --network-acl-ids "+*list)

	lab.Must(roles.RemoveRoleFromInstanceProfile(ctx, &iam.RemoveRoleFromInstanceProfileInput{InstanceProfileName: new("strangers"), RoleName: &role}))
	lab.Must(roles.DeleteInstanceProfile(ctx, &iam.DeleteInstanceProfileInput{InstanceProfileName: new("strangers")}))
	lab.Must(c.ec2.DeleteVpcEndpoints(ctx, &ec2.DeleteVpcEndpointsInput{VpcEndpointIds: []string{*endpoint}}))
	lab.Must(c.ec2.DeleteNetworkAcl(ctx, &ec2.DeleteNetworkAclInput{NetworkAclId: list}))
}
