//go:build linux

package aws_test

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/test/awslab"
	"slipway.dev/slipway/test/conformance"
	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/wire"
)

func writes(call wire.Call) bool { return call.Writes }

func (c *cloud) withControlPlane(machine v1alpha1.AWSMachine) *v1alpha1.ControlPlaneSettings {
	c.Cluster.Spec.ControlPlane = &v1alpha1.ControlPlaneSettings{}
	c.Cluster.Spec.ControlPlane.Provider = &v1alpha1.MachineProvider{AWS: &machine}
	return c.Cluster.Spec.ControlPlane
}

// blockers returns the problems that why would show as Blocked.
func blockers(p *conformance.Plane) (messages []string) {
	for _, ledger := range p.Ledgers() {
		for _, entry := range ledger.Entries {
			if entry.Problem != nil && entry.Problem.Class != v1alpha1.Pending {
				messages = append(messages, entry.Problem.Message)
			}
		}
	}
	return messages
}

func TestASlowLaggingAndPagedAWSIsWaitedForWithNoError(t *testing.T) {
	lab.Sample(t, 3)
	for _, settings := range []string{"aws: {region: REGION, network: {natGateways: PerZone}}", plainEKS} {
		c := newCloud(t, settings)
		c.Behave(awslab.Behaviour{PageSize: 1, Lag: 300 * time.Millisecond, Transition: 600 * time.Millisecond})
		c.Patient = true
		p := c.Plane(t)
		for _, done := range []func() bool{p.Built, p.Gone} {
			finished := p.Run(func() bool {
				if seen := blockers(p); seen != nil {
					t.Fatalf("a wait is shown as an error: %v", seen)
				}
				return done()
			})
			if p.Delete(); !finished {
				t.Fatal(p)
			}
		}
	}
}

func TestAClusterAtRestMakesNoWritingCall(t *testing.T) {
	lab.Sample(t, 3)
	for _, settings := range []string{plainAWS, `eks: {region: REGION, accessEntries: [{principalARN: "ARN", groups: [a], policies: [AmazonEKSViewPolicy], namespaces: [b]}]}`} {
		c := newCloud(t, settings)
		if eks := c.Cluster.Spec.Provider.EKS; eks != nil {
			eks.AccessEntries[0].PrincipalARN = c.addRole("viewer")
		}
		p := c.Plane(t).Build()
		p.Stall()
		p.Calls = nil
		p.Skip(time.Hour)
		if p.Stall(); len(p.Calls) == 0 || p.Actions(writes) != nil {
			t.Errorf("of %d calls, these write: %v", len(p.Calls), p.Actions(writes))
		}
	}
}

func TestAVPCThatIsOverQuotaLeavesNothingToAskFor(t *testing.T) {
	lab.Sample(t, 3)
	c := newCloud(t, plainAWS)
	c.Behave(awslab.Behaviour{Quota: map[string]int{"VpcLimitExceeded": 0}})
	c.deny("servicequotas:*") // Otherwise a check finds it first.
	p := c.Plane(t)
	lab.AssertContains(t, p.Stall(), "VpcLimitExceeded", "raise the quota")
	p.Delete().Finish()
	if asked := p.Actions(func(call wire.Call) bool {
		return strings.Contains(call.Action, "Vpc") || strings.HasPrefix(call.Action, "elastic")
	}); asked != nil {
		t.Errorf("the delete called %v", asked)
	}
}

func TestAMachineWithABadNameIsDeletedWithNoLookUp(t *testing.T) {
	lab.Sample(t, 3)
	for says, machine := range map[string]v1alpha1.AWSMachine{
		"key pair 'nobody' does not exist": {SSHKey: "nobody"},
		"has no image ami-0123":            {Image: v1alpha1.AWSImage{ID: "ami-0123"}},
		"has no image named debian-*":      {Image: v1alpha1.AWSImage{Name: "debian-*", Owner: "self"}},
	} {
		c := newCloud(t, plainAWS)
		c.withControlPlane(machine)
		c.deny("ec2:DescribeImages") // Otherwise a check finds it first.
		p := c.Plane(t)
		p.Stall()
		c.deny()
		lab.AssertContains(t, p.Stall(), says)
		c.deny("ec2:*Instance*", "ec2:*Image*", "ec2:*KeyPair*", "ec2:*Volume*")
		p.Delete().Finish()
		if asked := p.Actions(func(call wire.Call) bool { return call.Mishap != "" }); asked != nil {
			t.Errorf("the delete called %v", asked)
		}
	}
}

func TestAStrangersResourceIsLeftAloneAndNamed(t *testing.T) {
	lab.Sample(t, 3)
	c := newCloud(t, plainAWS)
	p := c.Plane(t).Build()
	ledger := p.Cluster().Status.Ledger
	// It has the cluster's name, and is even in the cluster's VPC.
	group := c.addGroup(ledger.ID("vpc"), "database", "kubernetes.io/cluster/shop", "owned")
	c.letIn(group, ledger.ID("nodes-group"))
	eni := c.addInterface(ledger.ID("private-2"), group, "aws-K8S-i-0123456789abcdef0")
	lab.AssertContains(t, p.Delete().Stall(), "subnet shop-private-2: it is in use by network interface "+eni, "a rule of security group "+group+" (database)", "left alone")

	lab.Must(c.ec2.DeleteNetworkInterface(ctx, &ec2.DeleteNetworkInterfaceInput{NetworkInterfaceId: &eni}))
	lab.Must(c.ec2.DeleteSecurityGroup(ctx, &ec2.DeleteSecurityGroupInput{GroupId: &group}))
}

func TestASearchThatIsDeniedHoldsTheDeleteOnlyOnASign(t *testing.T) {
	lab.Sample(t, 3)
	c := newCloud(t, plainEKS)
	p := c.Plane(t).Build()
	c.deny("elasticloadbalancing:*", "ec2:DescribeVolumes")
	if !p.Delete().Run(p.Gone) || !slices.Equal(p.Stayed, []string{"Unchecked load-balancer", "Unchecked volume"}) {
		t.Errorf("it reports %v, and waits for: %s", p.Stayed, p)
	}

	c.deny()
	p = c.Plane(t).Build()
	ledger := p.Cluster().Status.Ledger
	c.addNetworkBalancer(ledger.ID("control-plane"), ledger.ID("vpc"), ledger.ID("public-1"))
	c.deny("elasticloadbalancing:*")
	lab.AssertContains(t, p.Delete().Stall(), "AWS denied elasticloadbalancing:Describe")
}

func TestWhatIsBorrowedIsUsedAndKept(t *testing.T) {
	lab.Sample(t, 3)
	c := newCloud(t, plainAWS)
	vpc := lab.Must(c.ec2.CreateVpc(ctx, &ec2.CreateVpcInput{CidrBlock: new("10.1.0.0/16")})).Vpc.VpcId
	subnet := lab.Must(c.ec2.CreateSubnet(ctx, &ec2.CreateSubnetInput{VpcId: vpc, CidrBlock: new("10.1.0.0/24"), AvailabilityZone: new(c.Region + "b")})).Subnet.SubnetId
	group := c.addGroup(*vpc, "own")
	lab.Must(iam.NewFromConfig(c.config).CreateInstanceProfile(ctx, &iam.CreateInstanceProfileInput{InstanceProfileName: new("own")}))
	c.Cluster = clusterOf(t, fmt.Sprintf(`aws: {region: %s, network: {vpc: %s, privateSubnets: [%s]}, loadBalancer: {scheme: Internal},
		securityGroups: {nodes: %s}, instanceProfiles: {controlPlane: own, workers: own}}`, c.Region, *vpc, *subnet, group))
	p := c.Plane(t).Build()
	if machine := p.Machines()[0]; !strings.HasPrefix(machine.Spec.ProviderID, "aws:///"+c.Region+"b/i-") || slices.Contains(p.Actions(writes), "iam:CreateRole") {
		t.Errorf("machine %q was made by %v", machine.Spec.ProviderID, p.Actions(writes))
	}
	// The cloud controller adds a rule to the user's group, which has to come off again.
	own := c.addGroup(*vpc, "k8s-elb-a", "kubernetes.io/cluster/"+c.clusterTagOn(p.Machines()[0].Status.Ledger.ID("host")), "owned")
	c.letIn(group, own)
}

func TestAUsersElasticIPIsKept(t *testing.T) {
	lab.Sample(t, 3)
	c := newCloud(t, plainAWS)
	address := *lab.Must(c.ec2.AllocateAddress(ctx, &ec2.AllocateAddressInput{})).AllocationId
	c.Cluster.Spec.Provider.AWS.Network.NATAddresses = []v1alpha1.EC2ID{v1alpha1.EC2ID(address)}
	if p := c.Plane(t).Build(); slices.Contains(p.Actions(writes), "ec2:AllocateAddress") {
		t.Error("another address was allocated")
	}
}

func TestABastionComesAndGoesWithTheSpec(t *testing.T) {
	lab.Sample(t, 3)
	c := newCloud(t, plainAWS)
	lab.Must(c.ec2.CreateKeyPair(ctx, &ec2.CreateKeyPairInput{KeyName: new("ops")}))
	p := c.Plane(t).Build()
	without := c.List(t)
	for _, size := range []v1alpha1.AWSInstanceType{"", "t4g.medium"} {
		p.Edit(func(spec *v1alpha1.ClusterSpec) {
			spec.Provider.AWS.Bastion = &v1alpha1.AWSBastion{SSHKey: "ops", InstanceType: size}
		}).Build()
		if count := c.count("instance", without...); count != 1 {
			t.Errorf("there are %d bastions", count)
		}
	}
	p.Edit(func(spec *v1alpha1.ClusterSpec) { spec.Provider.AWS.Bastion = nil }).Build()
	c.AssertListing(t, without)
}

func TestWhatIsRemovedByHandIsMadeAgain(t *testing.T) {
	lab.Sample(t, 3)
	c := newCloud(t, plainAWS)
	p := c.Plane(t).Build()
	for _, key := range []string{"nat-1", "nat-1", "nat-address-1", "workers-role"} {
		p.RemoveByHand(key)
		p.Skip(time.Hour)
		if p.Stall(); !p.Built() || c.count("nat-gateway") != 1 || c.count("instance-profile") != 2 {
			t.Fatalf("without %s: %s", key, p)
		}
	}
}

func TestAnInstanceIsAsItsSettingsAsk(t *testing.T) {
	lab.Sample(t, 3)
	c := newCloud(t, plainAWS)
	c.Cluster.Name = "internal-and-as-long-as-a-name-may-be-40"
	random := make([]byte, 100_000)
	lab.Must(rand.Read(random))
	c.withControlPlane(v1alpha1.AWSMachine{
		InstanceType: "t4g.medium", Spot: true, Volumes: []v1alpha1.AWSDataVolume{{Device: "/dev/sdf", AWSVolume: v1alpha1.AWSVolume{SizeGiB: 9}}},
	}).Bootstrap.Files = []v1alpha1.File{{Path: "/large", Content: base64.StdEncoding.EncodeToString(random)}}
	p := c.Plane(t).Build()

	id := p.Machines()[0].Status.Ledger.ID("host")
	instance := lab.Must(c.ec2.DescribeInstances(ctx, &ec2.DescribeInstancesInput{InstanceIds: []string{id}})).Reservations[0].Instances[0]
	if instance.InstanceLifecycle != "spot" || instance.MetadataOptions.HttpTokens != "required" || len(instance.BlockDeviceMappings) != 2 || c.count("secret") != 2 {
		t.Errorf("it is %q with tokens %q, %d volumes and %d secrets", instance.InstanceLifecycle, instance.MetadataOptions.HttpTokens, len(instance.BlockDeviceMappings), c.count("secret"))
	}
}

func TestAMachineWithNoClusterRunsInTheUsersSubnet(t *testing.T) {
	lab.Sample(t, 3)
	c := newCloud(t, plainAWS)
	subnet := *lab.Must(c.ec2.DescribeSubnets(ctx, nil)).Subnets[0].SubnetId
	user := c.user()
	user.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: hello}, stringData: {value: "#!/bin/sh"}}
---
{apiVersion: slipway.dev/v1alpha1, kind: Machine, metadata: {name: solo}, spec: {bootstrap: {dataSecretName: hello},
  provider: {aws: {standalone: {region: `+c.Region+`, subnet: `+subnet+`}}}}}`, "--timeout=2m")
	if c.count("instance") != 1 {
		t.Error("there is no instance")
	}
	user.Run("delete machine solo --yes --timeout 2m")
}
