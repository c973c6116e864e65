//go:build linux

package aws_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"slipway.dev/slipway/api/v1alpha1"
	awsprovider "slipway.dev/slipway/internal/provider/aws"
	"slipway.dev/slipway/test/awslab"
	"slipway.dev/slipway/test/conformance"
	"slipway.dev/slipway/test/lab"
)

func TestConformance(t *testing.T) {
	for name, settings := range map[string]string{
		"aws": "aws: {region: REGION, loadBalancer: {allowedCIDRs: [203.0.113.0/24]}, iam: {sessionManager: true}}",
		"eks": `eks: {region: REGION, accessEntries: [{principalARN: "PRINCIPAL", policies: [AmazonEKSViewPolicy]}], logs: {types: [audit]},
			serviceAccounts: [{name: shop/web, policyARNs: ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"]}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			open := newCloud
			if realRegion() != "" {
				open = realCloud
			}
			c := open(t, settings)
			if eks := c.Cluster.Spec.Provider.EKS; eks != nil {
				eks.AccessEntries[0].PrincipalARN = c.addRole("conformance-viewer")
			}
			c.Imitate = c.imitate
			// Anyone may ask who they are.
			options := conformance.Options{Seed: *lab.Seed, Sample: 8, Permitted: append(awsprovider.Actions(name), "sts:GetCallerIdentity", "ec2:RunInstances"+awslab.DryRun)}
			if *lab.Full {
				options.Sample = 0
			}
			conformance.Run(t, options, c.Bed)
		})
	}
}

// imitate makes a network with a cluster's names, and with the tags that other tools give a cluster of that name.
func (c *cloud) imitate(t testing.TB, ledger *v1alpha1.Ledger) {
	api := c.ec2
	like := func(key string, resourceType types.ResourceType) []types.TagSpecification {
		return tagged(resourceType, "Name", ledger.Entry(key).Name, "slipway.dev/key", key, "kubernetes.io/cluster/shop", "owned", "KubernetesCluster", "shop")
	}
	vpc := lab.Must(api.CreateVpc(ctx, &ec2.CreateVpcInput{CidrBlock: new("10.0.0.0/16"), TagSpecifications: like("vpc", types.ResourceTypeVpc)})).Vpc.VpcId
	subnet := lab.Must(api.CreateSubnet(ctx, &ec2.CreateSubnetInput{VpcId: vpc, CidrBlock: new("10.0.0.0/19"), TagSpecifications: like("private-1", types.ResourceTypeSubnet)})).Subnet
	address := lab.Must(api.AllocateAddress(ctx, &ec2.AllocateAddressInput{TagSpecifications: like("nat-address-1", types.ResourceTypeElasticIp)})).AllocationId
	group := lab.Must(api.CreateSecurityGroup(ctx, &ec2.CreateSecurityGroupInput{
		VpcId: vpc, GroupName: new("k8s-elb-shop"), Description: new("of a stranger"), TagSpecifications: like("vpc", types.ResourceTypeSecurityGroup),
	})).GroupId
	volume := lab.Must(api.CreateVolume(ctx, &ec2.CreateVolumeInput{AvailabilityZone: subnet.AvailabilityZone, Size: new(int32(1)), TagSpecifications: like("vpc", types.ResourceTypeVolume)})).VolumeId
	t.Cleanup(func() {
		lab.Must(api.DeleteVolume(ctx, &ec2.DeleteVolumeInput{VolumeId: volume}))
		lab.Must(api.DeleteSecurityGroup(ctx, &ec2.DeleteSecurityGroupInput{GroupId: group}))
		lab.Must(api.ReleaseAddress(ctx, &ec2.ReleaseAddressInput{AllocationId: address}))
		lab.Must(api.DeleteSubnet(ctx, &ec2.DeleteSubnetInput{SubnetId: subnet.SubnetId}))
		lab.Must(api.DeleteVpc(ctx, &ec2.DeleteVpcInput{VpcId: vpc}))
	})
}
