//go:build linux

package aws_test

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/test/awslab"
	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/rack"
)

const apiAddress = "198.51.100.10"

func needRealNodes(t *testing.T) {
	if testing.Short() {
		t.Skip("real clusters take minutes")
	}
	if notIsolated != nil {
		lab.Missing(t, "this test cannot run here: %v", notIsolated)
	}
}

func TestRealNodesFormAClusterFromTheUserData(t *testing.T) {
	for state, isDown := range map[string]bool{"up": false, "down": true} {
		t.Run("deleted with its API "+state, func(t *testing.T) {
			lab.Sample(t, 2)
			needRealNodes(t)
			c := newCloud(t, plainAWS)
			if isDown { // It has one machine, whose kubeadm has to outlast this.
				c.Behave(awslab.Behaviour{TargetDelay: 2 * time.Minute})
			}
			user, hosts := c.user(), c.startRack()
			user.Run("create cluster shop --provider aws --wait=false %s", rack.Flags(isDown, *lab.Full))
			api := rack.Finish(t, user)
			if c.count("secret") != 0 {
				t.Error("the keys are still in Secrets Manager")
			}
			ledger, first := user.Cluster("shop").Status.Ledger, user.Machines("")[0]
			name := c.clusterTagOn(first.Status.Ledger.ID("host"))
			lab.AssertContains(t, user.Run("logs machine %s", first.Name), "slipway-bootstrap: done")

			rack.AddService(t, api, corev1.LoadBalancerIngress{Hostname: c.addClassicBalancer(name, ledger.ID("vpc"), ledger.ID("public-1"), ledger.ID("nodes-group"))})
			c.addInterface(ledger.ID("private-1"), ledger.ID("nodes-group"), "aws-K8S-i-0123456789abcdef0")
			retained := c.addVolumes(api, name)
			if isDown {
				user.Await("delete cluster shop --dry-run", "default/web", "pvc-scratch", retained+" has the reclaim policy Retain")
				hosts.PowerOff()
			}
			lab.AssertContains(t, user.Run("delete cluster shop --yes --timeout 3m"), "Kept", retained, "reclaim policy Retain")
			c.deleteVolume(retained)
		})
	}
}

const (
	// virtualType is the instance type that the rack gives a virtual machine, and secretsAddress where that finds Secrets Manager.
	virtualType    = "m5.large"
	secretsAddress = "198.51.100.30:80"
)

func (c *cloud) startRack(programs ...rack.Program) (hosts *rack.Rack) {
	c.BalancerAddress = func(name string) string {
		return map[bool]string{true: apiAddress}[strings.Contains(name, "shop-api")]
	}
	started := make(chan struct{})
	defer close(started)
	c.Listens = func(id string) bool { return hosts.Listens(id) }
	return rack.Start(c.t, rack.Cloud{Reachable: []string{strings.TrimPrefix(c.URL, "http://"), secretsAddress}, Programs: programs, Look: func() (_ string, instances []rack.Instance, _ error) {
		<-started
		running, err := c.ec2.DescribeInstances(ctx, &ec2.DescribeInstancesInput{Filters: []types.Filter{{Name: new("instance-state-name"), Values: []string{"running"}}}})
		if err != nil {
			return "", nil, err
		}
		targets := c.targets()
		for _, reservation := range running.Reservations {
			instance := reservation.Instances[0]
			id := *instance.InstanceId
			c.SetConsole(id, func() []byte { return hosts.Console(id) })
			instances = append(instances, rack.Instance{
				ID: id, Name: hostnameOf(instance), ProviderID: "aws:///" + *instance.Placement.AvailabilityZone + "/" + id,
				Address: *instance.PrivateIpAddress, Serves: slices.Contains(targets, id),
				Metadata: c.metadataOf(instance), UserData: func() []byte { return c.userData(id) }, Virtual: instance.InstanceType == virtualType,
			})
		}
		return apiAddress, instances, nil
	}})
}

func hostnameOf(instance types.Instance) string {
	return "ip-" + strings.ReplaceAll(*instance.PrivateIpAddress, ".", "-")
}

// targets returns the instances that a listener's traffic would reach. If none is healthy, a network
// load balancer sends it to the unhealthy ones, but never to one that is initial. What goes meanwhile has none.
func (c *cloud) targets() []string {
	api, byState := elbv2.NewFromConfig(c.config), map[string][]string{}
	for _, group := range lab.Must(api.DescribeTargetGroups(ctx, nil)).TargetGroups {
		health, err := api.DescribeTargetHealth(ctx, &elbv2.DescribeTargetHealthInput{TargetGroupArn: group.TargetGroupArn})
		if err != nil || len(group.LoadBalancerArns) == 0 || !strings.Contains(group.LoadBalancerArns[0], "shop-api") {
			continue
		}
		for _, target := range health.TargetHealthDescriptions {
			byState[string(target.TargetHealth.State)] = append(byState[string(target.TargetHealth.State)], *target.Target.Id)
		}
	}
	for _, classic := range lab.Must(elb.NewFromConfig(c.config).DescribeLoadBalancers(ctx, nil)).LoadBalancerDescriptions {
		for _, instance := range classic.Instances {
			if strings.Contains(*classic.LoadBalancerName, "shop-api") {
				byState["healthy"] = append(byState["healthy"], *instance.InstanceId)
			}
		}
	}
	if byState["healthy"] == nil {
		return byState["unhealthy"]
	}
	return byState["healthy"]
}

func (c *cloud) userData(id string) []byte {
	answer := lab.Must(c.ec2.DescribeInstanceAttribute(ctx, &ec2.DescribeInstanceAttributeInput{InstanceId: &id, Attribute: types.InstanceAttributeNameUserData}))
	data := lab.Must(base64.StdEncoding.DecodeString(*answer.UserData.Value))
	rack.AssertHoldsNoKey(c.t, data)
	return data
}

func TestRealNodesAreRestoredFromASnapshotOfFiveMegabytes(t *testing.T) {
	lab.Sample(t, 8)
	needRealNodes(t)
	c := newCloud(t, plainAWS)
	user := c.user()
	c.startRack()
	user.Run("create cluster shop --provider aws --wait=false --version %s --workers 0", rack.Version)
	rack.Restore(t, user, rack.Finish(t, user))
	user.Run("delete cluster shop --yes --timeout 3m")
}
