//go:build linux

package aws_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"
	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/test/capilab"
	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/rack"
)

func TestInABorrowedVPCTheNameOfAnAdoptedClusterProvesNothing(t *testing.T) {
	lab.Sample(t, 3)
	c := newCloud(t, plainEKS)
	stacks := c.addStacks()
	gateway := lab.Must(c.ec2.CreateInternetGateway(ctx, nil)).InternetGateway.InternetGatewayId
	lab.Must(c.ec2.AttachInternetGateway(ctx, &ec2.AttachInternetGatewayInput{InternetGatewayId: gateway, VpcId: &stacks.vpc}))
	// Terraform's module tags its nodes' group so, and a cluster of another kind may have the same name.
	group := c.addGroup(stacks.vpc, "shop-node", "kubernetes.io/cluster/shop", "owned")
	strangers := c.addNetworkBalancer("shop", stacks.vpc, stacks.subnets[0])
	user := c.user()
	api, _ := c.serveEKS()
	stacks.create("shop")
	rack.AddService(t, api, corev1.LoadBalancerIngress{Hostname: c.addClassicBalancer("shop", stacks.vpc, stacks.subnets[0], c.clusterGroup("shop"))})
	c.launch(stacks.subnets[0], "eks:eks-cluster-name", "shop", "karpenter.sh/nodepool", "default")

	user.Run("adopt shop --provider eks --timeout 2m")
	user.Run("delete cluster shop --yes --timeout 3m")
	receipt := strings.Join(strings.Fields(user.Run("receipt shop")), " ")
	lab.AssertContains(t, receipt, "kept security-group shop-node "+group, "kept load-balancer "+*strangers.LoadBalancerName)
}

// playEKS returns a management cluster with Cluster API's stock template for EKS, and the command that adopts it.
func (e eksctl) playEKS(instance string) (_ *capilab.Management, adopt string) {
	management := capilab.Start(e.t)
	management.Play(strings.NewReplacer("REGION", e.Region, "VPC", e.vpc, "INSTANCE", instance, "ROLE", "shop-iam-service-role").
		Replace(string(lab.Must(os.ReadFile("testdata/clusterapi/eks.yaml")))))
	return management, "adopt shop --timeout 2m --from-cluster-api " + management.Kubeconfig
}

func (e eksctl) createControlPlane(name, role string, tags map[string]string) {
	lab.Must(eks.NewFromConfig(e.config).CreateCluster(ctx, &eks.CreateClusterInput{
		Name: &name, Version: new("1.33"), RoleArn: &role, Tags: tags, ResourcesVpcConfig: &types.VpcConfigRequest{SubnetIds: e.subnets},
	}))
}

func TestTheMachinesOfClusterAPIsEKSClusterGoWithIt(t *testing.T) {
	lab.Sample(t, 3)
	c := newCloud(t, plainEKS)
	stacks, role := c.addStacks(), c.addRole("shop-iam-service-role")
	lab.Must(iam.NewFromConfig(c.config).TagRole(ctx, &iam.TagRoleInput{
		RoleName: new("shop-iam-service-role"), Tags: []iamtypes.Tag{{Key: new("kubernetes.io/cluster/shop"), Value: new("owned")}},
	}))
	user := c.user()
	stacks.createControlPlane("default_shop", string(role), map[string]string{"kubernetes.io/cluster/default_shop": "owned"})
	instance := c.launch(stacks.subnets[0], "sigs.k8s.io/cluster-api-provider-aws/cluster/default_shop", "owned", "MachineName", "default/shop-md-0-x")
	management, adopt := stacks.playEKS(instance)

	_, err := user.Try("%s", adopt)
	lab.AssertContains(t, fmt.Sprint(err), "--accept machines")
	user.Run("%s --accept machines,unconfirmed-pause", adopt)
	if c.count("instance") != 1 {
		t.Error("the adoption has disturbed the instance")
	}
	lab.AssertContains(t, user.Run("delete cluster shop --yes --timeout 3m"), "Kept", "shop-iam-service-role")
	user.Run("%s --finish --yes", adopt)
	if left := management.Objects(); len(left) > 0 {
		t.Errorf("%s %s is left", left[0].GetKind(), left[0].GetName())
	}
}

func TestAnEKSClusterThatLacksClusterAPIsTagIsAnother(t *testing.T) {
	lab.Sample(t, 3)
	c := newCloud(t, plainEKS)
	stacks := c.addStacks()
	stacks.createControlPlane("default_shop", stacks.clusterRole, nil)
	user := c.user()
	_, adopt := stacks.playEKS("i-0123456789abcdef0")
	lab.AssertContains(t, user.Run("%s --dry-run --accept delete-only", adopt), "lacks Cluster API's tag")
	user.Run("%s --accept delete-only,unconfirmed-pause", adopt)
	user.Run("delete cluster shop --yes --timeout 3m")
}
