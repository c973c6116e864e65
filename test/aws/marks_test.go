//go:build linux

package aws_test

import (
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	awsprovider "slipway.dev/slipway/internal/provider/aws"
	"slipway.dev/slipway/test/conformance"
	"slipway.dev/slipway/test/lab"
)

func TestMarks(t *testing.T) {
	const (
		network  = "region: REGION, network: {vpc: VPC, privateSubnets: [SUBNETS]}"
		internal = network + ", loadBalancer: {scheme: Internal}"
	)
	for name, settings := range map[string]string{
		"on the VPC":          plainAWS,
		"on a security group": "aws: {" + internal + "}",
		"on the target group": "aws: {" + internal + ", securityGroups: {loadBalancer: GROUP, controlPlane: GROUP, nodes: GROUP}}",
		"on the VPC of EKS":   plainEKS,
		"on the role of EKS":  "eks: {" + network + "}",
		"on the EKS cluster":  "eks: {" + network + ", roles: {cluster: own}}",
	} {
		t.Run(name, func(t *testing.T) {
			lab.Sample(t, 3)
			c := newCloud(t, plainAWS)
			vpc := lab.Must(c.ec2.CreateVpc(ctx, &ec2.CreateVpcInput{CidrBlock: new("10.1.0.0/16")})).Vpc.VpcId
			var subnets []string
			for zone, cidr := range map[string]string{"a": "10.1.0.0/24", "b": "10.1.1.0/24"} {
				subnets = append(subnets, *lab.Must(c.ec2.CreateSubnet(ctx, &ec2.CreateSubnetInput{VpcId: vpc, CidrBlock: &cidr, AvailabilityZone: new(c.Region + zone)})).Subnet.SubnetId)
			}
			c.addRole("own")
			c.Cluster = clusterOf(t, strings.NewReplacer("REGION", c.Region, "VPC", *vpc, "SUBNETS", strings.Join(subnets, ","), "GROUP", c.addGroup(*vpc, "own")).Replace(settings))
			c.restrict("iam:PassRole")
			conformance.CheckMarks(t, c.Bed, append(awsprovider.Actions(c.Cluster.Spec.Provider.Name()), "sts:GetCallerIdentity"))
		})
	}
}

func TestAMarkIsNotLookedForInAnotherAccount(t *testing.T) {
	c := newCloud(t, plainAWS)
	cluster := c.Cluster.DeepCopy()
	cluster.Status.Ledger = v1alpha1.Ledger{Owner: "shop0shop0shop0shop0", Account: "account 1", Entries: []v1alpha1.LedgerEntry{{Key: "vpc", State: v1alpha1.Created}}}
	if _, err := conformance.NewPlane(t, c.Bed).Provider().ReadMark(ctx, cluster); engine.ClassOf(err) != v1alpha1.CredentialsInvalid {
		t.Errorf("the read gives: %v", err)
	}
}

// An earlier release's request had no placement. Its client token has to find its instance still, and make no second one.
func TestALaunchWithNoPlacementIsNotMadeTwice(t *testing.T) {
	lab.Sample(t, 3)
	c := newCloud(t, plainAWS)
	p, earlier := c.Plane(t).Build(), provider.Registry{}
	awsprovider.Register(earlier, roundTripper(func(request *http.Request) (*http.Response, error) {
		form := lab.Must(url.ParseQuery(string(lab.Must(io.ReadAll(request.Body)))))
		for name := range form {
			if form.Get(name) == "slipway.dev/placement" {
				form.Del(name)
				form.Del(strings.TrimSuffix(name, "Key") + "Value")
			}
		}
		request.Body, request.ContentLength = io.NopCloser(strings.NewReader(form.Encode())), int64(len(form.Encode()))
		return c.config.HTTPClient.Do(request)
	}))
	cluster, machine, ref := p.Cluster(), p.Machines()[0], engine.Ref{Owner: "old0launch0old0launc", Key: provider.HostKey, Name: "old"}
	launch := func(registry provider.Registry) string {
		chosen, _, err := registry.Open(ctx, p.User, cluster.Namespace, &cluster.Status.Ledger)
		lab.Check(t, err)
		resources := chosen.MachineResources(cluster, machine, bootstrap.Data{})
		host := resources[slices.IndexFunc(resources, func(r engine.Resource) bool { return r.Key == provider.HostKey })]
		id := lab.Must(host.Create(ctx, ref, &machine.Status.Ledger)).ID
		t.Cleanup(func() {
			lab.Must(c.ec2.TerminateInstances(ctx, &ec2.TerminateInstancesInput{InstanceIds: []string{id}}))
		})
		return id
	}
	if first, second := launch(earlier), launch(c.Start()); first != second {
		t.Errorf("there are two instances: %s and %s", first, second)
	}
}
