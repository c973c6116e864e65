//go:build linux

package aws_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/adopt/external"
	awsprovider "slipway.dev/slipway/internal/provider/aws"
	"slipway.dev/slipway/test/capilab"
	"slipway.dev/slipway/test/conformance"
	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/wire"
)

// replay makes the resources of a recording of the real Cluster API, and returns its objects. A balancer's name must be unique, so it gets a suffix.
func (c *cloud) replay(recording, suffix string) string {
	read := func(extension string) string {
		return string(lab.Must(os.ReadFile("testdata/clusterapi/" + recording + extension)))
	}
	return lab.Must(c.Replay(read(".calls"), "shop-apiserver", "shop-apiserver"+suffix, "apiserver-target-", "apiserver-target"+suffix)).Replace(read(".objects"))
}

func (c *cloud) conformAdopted(t *testing.T) {
	options := conformance.Options{Seed: *lab.Seed, Sample: 2, Permitted: append(awsprovider.Actions(c.Cluster.Spec.Provider.Name()), "sts:GetCallerIdentity")}
	if *lab.Full {
		options.Sample = 0
	}
	conformance.Run(t, options, c.Bed)
}

func TestConformanceOfWhatClusterAPIMade(t *testing.T) {
	for _, recording := range []string{"classic", "nlb"} {
		t.Run(recording, func(t *testing.T) {
			lab.Sample(t, 3)
			c, stages, count := newCloud(t, plainAWS), &capilab.Stages{Suite: t}, 0
			c.addStockProfiles()
			c.Foreign = func(t testing.TB) external.Adoption {
				count++
				return stages.Play(t, c.replay(recording, fmt.Sprint(min(count, 2))))
			}
			c.conformAdopted(t)
		})
	}
}

func TestADeleteThatClusterAPIHangsInIsFinished(t *testing.T) {
	c := newCloud(t, plainAWS)
	m := &clusterAPI{c: c, user: c.user(), Management: capilab.Start(t)}
	lab.StartCollectors(t, m.Kubeconfig)
	m.Play(c.replay("denied", ""))
	c.deny("elasticloadbalancing:*")
	if _, err := m.user.Try("adopt shop --from-cluster-api %s --finish --yes", m.Kubeconfig); err == nil {
		t.Fatal("the objects of a cluster that nothing has adopted are removed")
	}
	half := c.List(t)
	lab.AssertContains(t, m.adopt("--dry-run"), "nothing with it but delete it")
	c.AssertListing(t, half)
	m.adopt("--accept unconfirmed-pause")
	lab.AssertContains(t, m.user.Run("delete cluster shop --yes --timeout 2m"), "Unchecked", "load-balancer")
	m.finish()
}

// eksctl is what the stacks of eksctl hold besides a cluster and its node groups.
type eksctl struct {
	*cloud
	vpc               string
	subnets           []string
	clusterRole, role string
}

func (c *cloud) addStacks() eksctl {
	e := eksctl{cloud: c, clusterRole: string(c.addRole("eksctl-shop-cluster-ServiceRole")), role: string(c.addRole("eksctl-shop-NodeInstanceRole"))}
	e.vpc = c.addVPC("192.168.0.0/16")
	for i, zone := range []string{"a", "b"} {
		e.subnets = append(e.subnets, c.addSubnet(e.vpc, fmt.Sprintf("192.168.%d.0/19", 32*i), c.Region+zone))
	}
	return e
}

func (e eksctl) create(name string) {
	api, tags := eks.NewFromConfig(e.config), map[string]string{"alpha.eksctl.io/cluster-name": name}
	lab.Must(api.CreateCluster(ctx, &eks.CreateClusterInput{
		Name: &name, Version: new("1.33"), RoleArn: &e.clusterRole, Tags: tags, ResourcesVpcConfig: &types.VpcConfigRequest{SubnetIds: e.subnets},
		AccessConfig: &types.CreateAccessConfigRequest{AuthenticationMode: types.AuthenticationModeApiAndConfigMap},
	}))
	cluster := lab.Must(api.DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &name})).Cluster
	lab.Must(iam.NewFromConfig(e.config).CreateOpenIDConnectProvider(ctx, &iam.CreateOpenIDConnectProviderInput{
		Url: cluster.Identity.Oidc.Issuer, ClientIDList: []string{"sts.amazonaws.com"}, ThumbprintList: []string{strings.Repeat("0", 40)},
	}))
	lab.Must(api.CreateAddon(ctx, &eks.CreateAddonInput{ClusterName: &name, AddonName: new("coredns")}))
	tags["alpha.eksctl.io/nodegroup-name"] = "ng-1"
	lab.Must(api.CreateNodegroup(ctx, &eks.CreateNodegroupInput{
		ClusterName: &name, NodegroupName: new("ng-1"), NodeRole: &e.role, Subnets: e.subnets, Tags: tags, InstanceTypes: []string{"m5.large"}, AmiType: types.AMITypesAl2023X8664Standard,
		Labels:        map[string]string{"alpha.eksctl.io/nodegroup-name": "ng-1"},
		ScalingConfig: &types.NodegroupScalingConfig{MinSize: new(int32(2)), MaxSize: new(int32(2)), DesiredSize: new(int32(2))},
	}))
}

func TestConformanceOfWhatEksctlMade(t *testing.T) {
	lab.Sample(t, 2)
	c, count := newCloud(t, plainEKS), 0
	stacks := c.addStacks()
	c.Foreign = func(testing.TB) external.Adoption {
		count++
		name := fmt.Sprint("shop-", min(count, 2))
		stacks.create(name)
		return external.Adoption{Name: name, Settings: c.Cluster.Spec.Provider}
	}
	c.conformAdopted(t)
}

func TestAnEKSClusterIsAdoptedScaledUpgradedAndDeleted(t *testing.T) {
	lab.Sample(t, 2)
	c := newCloud(t, plainEKS)
	stacks := c.addStacks()
	user := c.user()
	stacks.create("shop")
	const adopt = "adopt shop --provider eks --timeout 2m"
	lab.AssertContains(t, user.Run(adopt+" --dry-run"), "eksctl-shop-cluster still believes", "eksctl-shop-nodegroup-ng-1", "Borrowed", stacks.subnets[0])
	c.Bed.Tap.Take()
	user.Run(adopt)
	if others := slices.DeleteFunc(c.Bed.Tap.Take(), func(call wire.Call) bool { return !call.Writes || strings.Contains(call.Action, "Tag") }); len(others) > 0 {
		t.Errorf("the adoption has changed more than tags: %v", others)
	}
	user.Run("scale cluster shop --workers 3 --timeout 2m")
	user.Run("upgrade cluster shop --version v1.34.3 --timeout 3m")
	if groups := c.nodeGroups("shop"); len(groups) != 1 || *groups[0].NodegroupName != "ng-1" || *groups[0].Version != "1.34" || *groups[0].ScalingConfig.DesiredSize != 3 {
		t.Errorf("the node groups are %+v", groups)
	}
	if user.Cluster("shop").Status.Ledger.Entry("vpc").State != v1alpha1.Borrowed {
		t.Error("its VPC is not borrowed")
	}
	user.Run("delete cluster shop --yes --timeout 3m")
}
