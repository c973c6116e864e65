//go:build linux

package aws_test

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/test/lab"
)

func TestEKSGetsAStorageClassAndAwaitsNoAddonBeforeItsNodes(t *testing.T) {
	lab.Sample(t, 3)
	c := newCloud(t, plainEKS)
	c.deny("eks:CreateNodegroup")
	p, api := c.Plane(t), eks.NewFromConfig(c.config)
	p.Stall()
	name := p.Cluster().Status.CloudName
	if early := lab.Must(api.ListAddons(ctx, &eks.ListAddonsInput{ClusterName: &name})).Addons; !slices.Equal(slices.Sorted(slices.Values(early)), []string{"kube-proxy", "vpc-cni"}) {
		t.Errorf("before any node, there are the add-ons %v", early)
	}
	c.deny()
	p.Build()
	// To list the driver takes nothing away.
	p.Edit(func(spec *v1alpha1.ClusterSpec) {
		spec.Provider.EKS.Addons = []v1alpha1.EKSAddon{{Name: "aws-ebs-csi-driver"}}
	}).Build()
	driver := lab.Must(api.DescribeAddon(ctx, &eks.DescribeAddonInput{ClusterName: &name, AddonName: new("aws-ebs-csi-driver")})).Addon
	lab.AssertContains(t, *driver.ConfigurationValues+c.policiesOf(path.Base(*driver.ServiceAccountRoleArn)), `"defaultStorageClass":{"enabled":true}`, "AmazonEBSCSIDriverPolicy")
}

func TestServiceAccountsGetTheirRoles(t *testing.T) {
	lab.Sample(t, 3)
	const policy = "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"
	c := newCloud(t, plainEKS)
	workload, _ := c.serveEKS()
	p, api := c.Plane(t).Build(), eks.NewFromConfig(c.config)
	plain, name := c.List(t), p.Cluster().Status.CloudName
	p.Edit(func(spec *v1alpha1.ClusterSpec) {
		spec.Provider.EKS.ServiceAccounts = []v1alpha1.EKSServiceAccount{
			{Name: "shop/web", PolicyARNs: []v1alpha1.IAMARN{policy}}, {Name: "shop/old", PolicyARNs: []v1alpha1.IAMARN{policy}, Via: "IRSA"},
		}
	}).Build().Stall()

	listed := lab.Must(api.ListPodIdentityAssociations(ctx, &eks.ListPodIdentityAssociationsInput{ClusterName: &name})).Associations
	if len(listed) != 1 || *listed[0].ServiceAccount != "web" {
		t.Fatalf("there are %d associations", len(listed))
	}
	web := lab.Must(api.DescribePodIdentityAssociation(ctx, &eks.DescribePodIdentityAssociationInput{ClusterName: &name, AssociationId: listed[0].AssociationId})).Association
	old := lab.Must(workload.CoreV1().ServiceAccounts("shop").Get(ctx, "old", metav1.GetOptions{}))
	for _, role := range []string{*web.RoleArn, old.Annotations["eks.amazonaws.com/role-arn"]} {
		lab.AssertContains(t, c.policiesOf(path.Base(role)), policy)
	}
	lab.AssertContains(t, strings.Join(c.List(t), "\n"), "eks-pod-identity-agent")

	p.Edit(func(spec *v1alpha1.ClusterSpec) { spec.Provider.EKS.ServiceAccounts = nil }).Build()
	c.AssertListing(t, plain)
}

func TestEKSLogsAndKeyCanComeLater(t *testing.T) {
	lab.Sample(t, 3)
	c := newCloud(t, plainEKS)
	c.restrict("kms:DescribeKey", "kms:CreateGrant")
	key := "arn:aws:kms:" + c.Region + ":" + c.ID + ":key/0123-4567"
	p := c.Plane(t).Build().Edit(func(spec *v1alpha1.ClusterSpec) {
		spec.Provider.EKS.KMSKey, spec.Provider.EKS.Logs = key, &v1alpha1.EKSLogs{Types: []string{"audit"}, RetentionDays: 7}
	}).Build()
	p.Stall()
	cluster := lab.Must(eks.NewFromConfig(c.config).DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &p.Cluster().Status.CloudName})).Cluster
	lab.AssertContains(t, string(lab.Must(json.Marshal(cluster))), key, `{"Enabled":true,"Types":["audit"]}`)
	groups := lab.Must(cloudwatchlogs.NewFromConfig(c.config).DescribeLogGroups(ctx, nil)).LogGroups
	if len(groups) != 1 || *groups[0].LogGroupName != "/aws/eks/"+*cluster.Name+"/cluster" || *groups[0].RetentionInDays != 7 {
		t.Errorf("the log groups are %s", lab.Must(json.Marshal(groups)))
	}
}

func TestAnEKSClusterThatRefusesSlipwaySaysSo(t *testing.T) {
	lab.Sample(t, 3)
	c := newCloud(t, plainEKS)
	_, refuses := c.serveEKS()
	p := c.Plane(t).Build()
	for _, refused := range []bool{true, false} {
		refuses.Store(refused)
		p.Skip(time.Hour)
		p.Stall()
		if says := condition(p, v1alpha1.InventoryStaleCondition); strings.Contains(says, "accessEntries") != refused {
			t.Errorf("refused is %t, and the cluster says %q", refused, says)
		}
	}
}
