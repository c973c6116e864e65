//go:build linux

package aws_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"slipway.dev/slipway/internal/provider"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/test/awslab"
	"slipway.dev/slipway/test/conformance"
	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/wire"
)

// These meet the settings and limits that real accounts have.

func condition(p *conformance.Plane, name string) string {
	if found := meta.FindStatusCondition(p.Cluster().Status.Conditions, name); found != nil && found.Status == metav1.ConditionTrue {
		return found.Message
	}
	return ""
}

func TestAnAccountWithTagsInMetadataLaunches(t *testing.T) {
	lab.Sample(t, 3)
	c := newCloud(t, plainAWS)
	c.Behave(awslab.Behaviour{TagsInMetadata: true})
	c.Plane(t).Build()
}

func TestWhatCannotComeUpIsRefusedBeforeAnythingIsMade(t *testing.T) {
	lab.Sample(t, 3)
	for says, given := range map[string]struct {
		account awslab.Behaviour
		machine v1alpha1.AWSMachine
	}{
		"not eligible for Free Tier":       {account: awslab.Behaviour{FreePlan: true}},
		"--quota-code L-F678F1CE":          {account: awslab.Behaviour{Quota: map[string]int{"VpcLimitExceeded": 0}}},
		"--quota-code L-0263D0A3":          {account: awslab.Behaviour{Quota: map[string]int{"AddressLimitExceeded": 0}}},
		"offers no t9.huge":                {machine: v1alpha1.AWSMachine{InstanceType: "t9.huge"}},
		"image of spec.controlPlane":       {machine: v1alpha1.AWSMachine{Image: v1alpha1.AWSImage{ID: "ami-0123"}}},
		"key pair 'nobody' does not exist": {machine: v1alpha1.AWSMachine{SSHKey: "nobody"}},
	} {
		t.Run(says, func(t *testing.T) {
			c := newCloud(t, plainAWS)
			c.Behave(given.account)
			c.withControlPlane(given.machine)
			before, p := c.List(t), c.Plane(t)
			lab.AssertContains(t, p.Stall(), says)
			c.AssertListing(t, before)

			c.Behave(awslab.Behaviour{})
			p.Edit(func(spec *v1alpha1.ClusterSpec) { spec.ControlPlane.Provider = nil }).Skip(time.Hour)
			p.Build()
		})
	}
}

func TestChecksThatAreDeniedAreSkipped(t *testing.T) {
	lab.Sample(t, 3)
	c := newCloud(t, plainAWS)
	user := c.user()
	c.Behave(awslab.Behaviour{FreePlan: true})
	for _, commandLine := range []string{"doctor --provider aws", "create cluster shop --provider aws"} {
		output, err := user.Try("%s", commandLine)
		lab.AssertContains(t, fmt.Sprint(output, err), "not eligible for Free Tier")
		if err == nil {
			t.Errorf("%s passes", commandLine)
		}
	}
	if left := user.Run("get clusters -o name"); left != "" {
		t.Errorf("the refused create has left %s", left)
	}

	c.Behave(awslab.Behaviour{})
	c.deny("servicequotas:*", "ec2:DescribeInstanceTypeOfferings", "ec2:RunInstances"+awslab.DryRun)
	user.Run("doctor --provider aws")
	if denied := c.Plane(t).Build().Actions(func(call wire.Call) bool { return call.Mishap != "" }); len(denied) != 3 {
		t.Errorf("it was denied %v", denied)
	}
}

func TestAZoneThatRefusesIsLeftUnlessTheUserChoseIt(t *testing.T) {
	lab.Sample(t, 3)
	for _, chosen := range []bool{false, true} {
		c := newCloud(t, plainAWS)
		c.Behave(awslab.Behaviour{FullZones: []string{c.Region + "a"}, ZonesWithout: map[string]string{c.Region + "b": "t3.medium"}})
		if !chosen {
			p := c.Plane(t).Build()
			if id := p.Machines()[0].Spec.ProviderID; !strings.HasPrefix(id, "aws:///"+c.Region+"c/") || c.count("instance") != 1 {
				t.Errorf("the machine is %s, and there are %d instances", id, c.count("instance"))
			}
			lab.AssertContains(t, condition(p, v1alpha1.PreflightWarningCondition), "t3.medium is not offered in "+c.Region+"b")
			continue
		}
		c.withControlPlane(v1alpha1.AWSMachine{}).FailureDomain = c.Region + "a"
		p := c.Plane(t)
		lab.AssertContains(t, p.Stall(), "sufficient t3.medium capacity")
		if zone := p.Machines()[0].Spec.FailureDomain; zone != c.Region+"a" || c.count("instance") != 0 {
			t.Errorf("the machine has gone to %s", zone)
		}
	}
}

// ownVPC returns the settings of a cluster in a new VPC of the user's, whose one subnet has a NAT gateway and some tags.
func (c *cloud) ownVPC(cidr string, subnetTags ...string) (network, natAddress string) {
	vpc := lab.Must(c.ec2.CreateVpc(ctx, &ec2.CreateVpcInput{CidrBlock: &cidr})).Vpc.VpcId
	subnet := lab.Must(c.ec2.CreateSubnet(ctx, &ec2.CreateSubnetInput{
		VpcId: vpc, CidrBlock: &cidr, AvailabilityZone: new(c.Region + "a"), TagSpecifications: tagged(types.ResourceTypeSubnet, append(subnetTags, "Name", "own")...),
	})).Subnet.SubnetId
	gateway := lab.Must(c.ec2.CreateInternetGateway(ctx, nil)).InternetGateway.InternetGatewayId
	lab.Must(c.ec2.AttachInternetGateway(ctx, &ec2.AttachInternetGatewayInput{InternetGatewayId: gateway, VpcId: vpc}))
	address := lab.Must(c.ec2.AllocateAddress(ctx, nil))
	lab.Must(c.ec2.CreateNatGateway(ctx, &ec2.CreateNatGatewayInput{SubnetId: subnet, AllocationId: address.AllocationId}))
	return fmt.Sprintf("region: %s, network: {vpc: %s, privateSubnets: [%s], publicSubnets: [%[3]s]}", c.Region, *vpc, *subnet), *address.PublicIp
}

func TestTheUsersOwnVPCIsCheckedAndItsNodesAreLetIn(t *testing.T) {
	lab.Sample(t, 3)
	c := newCloud(t, plainAWS)
	overlapping, _ := c.ownVPC("10.96.0.0/20")
	apart, natAddress := c.ownVPC("10.1.0.0/20", "kubernetes.io/cluster/other", "shared")

	c.Cluster = clusterOf(t, "aws: {"+overlapping+"}")
	p := c.Plane(t)
	lab.AssertContains(t, p.Stall(), "has 10.96.0.0/20, which overlaps")
	p.Delete().Finish()

	c.Cluster = clusterOf(t, "aws: {"+apart+", loadBalancer: {allowedCIDRs: [203.0.113.0/24]}}")
	p = c.Plane(t).Build()
	lab.AssertContains(t, condition(p, v1alpha1.PreflightWarningCondition), "which only other clusters have tagged")
	letIn := lab.Must(c.ec2.DescribeSecurityGroups(ctx, &ec2.DescribeSecurityGroupsInput{GroupIds: []string{p.Cluster().Status.Ledger.ID("api-group")}}))
	lab.AssertContains(t, string(lab.Must(json.Marshal(letIn.SecurityGroups[0].IpPermissions))), natAddress+"/32", "203.0.113.0/24")
}

func TestATargetServesOnlyOnceItIsHealthy(t *testing.T) {
	lab.Sample(t, 3)
	c := newCloud(t, plainAWS)
	var listens atomic.Bool
	c.Listens = func(string) bool { return listens.Load() }
	p := c.Plane(t)
	assertServes := func(want bool, says string) {
		t.Helper()
		if !p.Run(func() bool {
			return slices.ContainsFunc(p.Machines(), func(machine *v1alpha1.Machine) bool {
				target := machine.Status.Ledger.Entry(provider.BalancerMemberKey)
				return target != nil && target.State == v1alpha1.Created && (target.Problem == nil) == want && (want || strings.Contains(target.Problem.Message, says))
			})
		}) {
			t.Errorf("it does not come to %q: %s", says, p)
		}
	}
	assertServes(false, "does not pass the balancer's health check")
	listens.Store(true)
	assertServes(true, "")
}

func (c *cloud) policiesOf(role string) string {
	attached := lab.Must(iam.NewFromConfig(c.config).ListAttachedRolePolicies(ctx, &iam.ListAttachedRolePoliciesInput{RoleName: &role}))
	return string(lab.Must(json.Marshal(attached.AttachedPolicies)))
}

func TestRolesHaveTheUsersBoundaryAndPolicies(t *testing.T) {
	lab.Sample(t, 3)
	const boundary, extra = "arn:aws:iam::aws:policy/PowerUserAccess", "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"
	for name, nodeRole := range map[string]string{"aws": "workers-role", "eks": "node-role"} {
		c := newCloud(t, fmt.Sprintf(`%s: {region: REGION, iam: {permissionsBoundary: %q, nodePolicyARNs: [%q], sessionManager: true, pullFromECR: true}}`, name, boundary, extra))
		p := c.Plane(t).Build()
		ledger := p.Cluster().Status.Ledger
		for _, entry := range ledger.Entries {
			if entry.Type != "role" {
				continue
			}
			if has := lab.Must(iam.NewFromConfig(c.config).GetRole(ctx, &iam.GetRoleInput{RoleName: &entry.ID})).Role.PermissionsBoundary; has == nil || *has.PermissionsBoundaryArn != boundary {
				t.Errorf("role %s has the boundary %v", entry.ID, has)
			}
		}
		lab.AssertContains(t, c.policiesOf(ledger.ID(nodeRole)), extra, "AmazonSSMManagedInstanceCore", "AmazonEC2ContainerRegistry")

		p.Edit(func(spec *v1alpha1.ClusterSpec) {
			if spec.Provider.AWS != nil {
				spec.Provider.AWS.IAM.NodePolicyARNs = nil
			} else {
				spec.Provider.EKS.IAM.NodePolicyARNs = nil
			}
		}).Build()
		if strings.Contains(c.policiesOf(ledger.ID(nodeRole)), extra) {
			t.Errorf("on %s the policy is still attached", name)
		}
	}
}
