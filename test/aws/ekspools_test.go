//go:build linux

package aws_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/test/conformance"
	"slipway.dev/slipway/test/lab"
)

// onlyGroup returns the node group of a cluster that has one.
func (c *cloud) onlyGroup(p *conformance.Plane) *types.Nodegroup {
	c.t.Helper()
	groups := c.nodeGroups(p.Cluster().Status.CloudName)
	if len(groups) != 1 {
		c.t.Fatalf("there are %d node groups", len(groups))
	}
	return groups[0]
}

// templateOf returns a group's launch template, and its user data.
func (c *cloud) templateOf(group *types.Nodegroup) (*ec2types.ResponseLaunchTemplateData, string) {
	data := lab.Must(c.ec2.DescribeLaunchTemplateVersions(ctx, &ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateId: group.LaunchTemplate.Id})).LaunchTemplateVersions[0].LaunchTemplateData
	return data, string(lab.Must(base64.StdEncoding.DecodeString(ptr.Deref(data.UserData, ""))))
}

func withNodes(nodes v1alpha1.EKSNodes) func(*v1alpha1.ClusterSpec) {
	return func(spec *v1alpha1.ClusterSpec) { spec.Workers[0].Provider = &v1alpha1.MachineProvider{EKS: &nodes} }
}

func TestAnEKSPoolAutoscalesAndItsReplacementKeepsItsSize(t *testing.T) {
	lab.Sample(t, 3)
	c := newCloud(t, plainEKS)
	c.Cluster.Spec.Workers = []v1alpha1.WorkerPool{{Name: "web", Autoscaling: &v1alpha1.Autoscaling{MinReplicas: 2, MaxReplicas: 20}}}
	p := c.Plane(t).Build()
	assertSizes := func(want string) {
		t.Helper()
		if sizes := c.onlyGroup(p).ScalingConfig; fmt.Sprint(*sizes.MinSize, *sizes.DesiredSize, *sizes.MaxSize) != want {
			t.Errorf("the sizes are %d %d %d, not %s", *sizes.MinSize, *sizes.DesiredSize, *sizes.MaxSize, want)
		}
	}
	assertSizes("2 2 20")
	first := c.onlyGroup(p)
	lab.Must(eks.NewFromConfig(c.config).UpdateNodegroupConfig(ctx, &eks.UpdateNodegroupConfigInput{
		ClusterName: first.ClusterName, NodegroupName: first.NodegroupName, ScalingConfig: &types.NodegroupScalingConfig{DesiredSize: new(int32(12))},
	}))
	p.Edit(withNodes(v1alpha1.EKSNodes{Spot: true, InstanceTypes: []v1alpha1.AWSInstanceType{"m5.large", "m5a.large"}})).Build()
	assertSizes("2 12 20")
	if group := c.onlyGroup(p); group.CapacityType != types.CapacityTypesSpot || len(group.InstanceTypes) != 2 {
		t.Errorf("the group is %s, of %v", group.CapacityType, group.InstanceTypes)
	}
	p.Edit(func(spec *v1alpha1.ClusterSpec) { spec.Workers[0].Autoscaling.MaxReplicas = 8 }).Build()
	assertSizes("2 8 8")
}

func TestEKSNodesAreAsTheirSettingsAsk(t *testing.T) {
	lab.Sample(t, 3)
	c := newCloud(t, "eks: {region: REGION, tags: {team: shop}}")
	p := c.Plane(t).Build()
	data, _ := c.templateOf(c.onlyGroup(p))
	lab.AssertContains(t, string(lab.Must(json.Marshal(data))), `"Encrypted":true`, `"HttpTokens":"required"`, `{"Key":"team","Value":"shop"}`)

	first := *c.onlyGroup(p).NodegroupName
	p.Edit(withNodes(v1alpha1.EKSNodes{ReleaseVersion: "1.34.2-20261104"})).Build()
	if group := c.onlyGroup(p); *group.NodegroupName != first || *group.ReleaseVersion != "1.34.2-20261104" {
		t.Errorf("group %s has the release %s", *group.NodegroupName, *group.ReleaseVersion)
	}

	const script = "#!/bin/sh\necho '--boundary' \"$HOME\""
	image := *lab.Must(c.ec2.DescribeImages(ctx, &ec2.DescribeImagesInput{Owners: []string{"amazon"}})).Images[0].ImageId
	p.Edit(withNodes(v1alpha1.EKSNodes{Image: v1alpha1.EC2ID(image), UserData: script, MetadataHopLimit: 1})).Build()
	data, userData := c.templateOf(c.onlyGroup(p))
	lab.AssertContains(t, userData, script, "kind: NodeConfig", p.Cluster().Status.CloudName, v1alpha1.PoolLabel+"=web")
	if *data.ImageId != image || *data.MetadataOptions.HttpPutResponseHopLimit != 1 || c.count("launch-template") != 1 {
		t.Errorf("of %d templates, the group's has %s", c.count("launch-template"), lab.Must(json.Marshal(data)))
	}
}

func TestAnEKSPoolOfTwoArchitecturesIsRefusedFirst(t *testing.T) {
	lab.Sample(t, 3)
	c := newCloud(t, plainEKS)
	p := c.Plane(t)
	for says, nodes := range map[string]v1alpha1.EKSNodes{
		"t4g.medium is arm64, and m5.large is not":               {InstanceTypes: []v1alpha1.AWSInstanceType{"m5.large", "t4g.medium"}},
		"t4g.medium is arm64, and AL2023_x86_64_STANDARD is not": {InstanceType: "t4g.medium", AMIType: "AL2023_x86_64_STANDARD"},
	} {
		lab.AssertContains(t, p.Edit(withNodes(nodes)).Stall(), says, "Nothing has been made")
	}
}

func TestAnEKSPoolStartsAtAnOlderVersion(t *testing.T) {
	lab.Sample(t, 3)
	c := newCloud(t, plainEKS)
	c.Cluster.Spec.Workers[0].Version = "v1.33.4"
	p := c.Plane(t).Build()
	data, _ := c.templateOf(c.onlyGroup(p))
	lab.AssertContains(t, *lab.Must(c.ec2.DescribeImages(ctx, &ec2.DescribeImagesInput{ImageIds: []string{*data.ImageId}})).Images[0].Name, "-1.33-v")

	p.Edit(func(spec *v1alpha1.ClusterSpec) { spec.Workers[0].Version = "" }).Build()
	if group := c.onlyGroup(p); *group.Version != "1.34" || group.AmiType == types.AMITypesCustom {
		t.Errorf("the group has %s, on %s", *group.Version, group.AmiType)
	}
}

func TestAPinnedEKSPoolThatIsLostIsNotUpgradedInSilence(t *testing.T) {
	lab.Sample(t, 3)
	c := newCloud(t, plainEKS)
	c.Cluster.Spec.Version, c.Cluster.Spec.Workers[0].Version = "v1.33.4", "v1.33.4"
	p := c.Plane(t).Build().Edit(func(spec *v1alpha1.ClusterSpec) { spec.Version = "v1.34.3" }).Build()
	p.RemoveByHand("node-group-" + *c.onlyGroup(p).NodegroupName)
	p.Skip(time.Hour)
	p.Stall()
	for _, group := range c.nodeGroups(p.Cluster().Status.CloudName) {
		if group.AmiType != types.AMITypesCustom {
			t.Errorf("it has come back at %s", *group.Version)
		}
	}
}

func TestEKSComesUpAndGoesWithNoRightToLaunchTemplates(t *testing.T) {
	lab.Sample(t, 3)
	c := newCloud(t, plainEKS)
	c.deny("ec2:*LaunchTemplate*", "ec2:RunInstances*", "logs:*", "servicequotas:*", "eks:*PodIdentity*")
	p := c.Plane(t)
	if !p.Run(func() bool {
		return strings.Contains(condition(p, v1alpha1.ResourcesLeftOutCondition), "does without launch-template")
	}) {
		t.Errorf("it gives no warning: %s", p)
	}
	p.Build().Delete().Finish()
}
