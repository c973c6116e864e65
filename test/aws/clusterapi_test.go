//go:build linux

package aws_test

import (
	"encoding/base64"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"slipway.dev/slipway/test/awslab"
	"slipway.dev/slipway/test/capilab"
	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/rack"
)

// These run the real controllers of Cluster API and its AWS provider against the bed.

var record = flag.Bool("record", false, "write what the real Cluster API makes to testdata/clusterapi, for the tests that play it")

// clusterAPI is a management cluster whose controllers use an account.
type clusterAPI struct {
	*capilab.Management
	c        *cloud
	recorder *awslab.Recorder
	user     *lab.User
}

// addStockProfiles makes those that clusterawsadm would, with its right to bootstrap secrets.
func (c *cloud) addStockProfiles() {
	api := iam.NewFromConfig(c.config)
	for _, name := range []string{"control-plane.cluster-api-provider-aws.sigs.k8s.io", "nodes.cluster-api-provider-aws.sigs.k8s.io"} {
		c.addRole(name)
		lab.Must(api.PutRolePolicy(ctx, &iam.PutRolePolicyInput{RoleName: &name, PolicyName: new("stock"), PolicyDocument: new(`{"Version": "2012-10-17", "Statement": [
			{"Effect": "Allow", "Action": ["secretsmanager:GetSecretValue"], "Resource": ["arn:*:secretsmanager:*:*:secret:aws.cluster.x-k8s.io/*"]}]}`)}))
		lab.Must(api.CreateInstanceProfile(ctx, &iam.CreateInstanceProfileInput{InstanceProfileName: &name}))
		lab.Must(api.AddRoleToInstanceProfile(ctx, &iam.AddRoleToInstanceProfileInput{InstanceProfileName: &name, RoleName: &name}))
		c.t.Cleanup(func() {
			lab.Must(api.RemoveRoleFromInstanceProfile(ctx, &iam.RemoveRoleFromInstanceProfileInput{InstanceProfileName: &name, RoleName: &name}))
			lab.Must(api.DeleteInstanceProfile(ctx, &iam.DeleteInstanceProfileInput{InstanceProfileName: &name}))
			lab.Must(api.DeleteRolePolicy(ctx, &iam.DeleteRolePolicyInput{RoleName: &name, PolicyName: new("stock")}))
		})
	}
}

func startClusterAPI(t *testing.T) *clusterAPI {
	if !*lab.Full {
		t.Skip("building Cluster API takes minutes: -full runs it")
	}
	needRealNodes(t)
	c := newCloud(t, plainAWS)
	c.addStockProfiles()
	c.restrict("iam:PassRole")
	m := &clusterAPI{c: c, user: c.user(), Management: capilab.Start(t), recorder: c.Record(t)}
	m.RunControllers([]string{"AWS_ENDPOINT_URL=" + m.recorder.URL, "AWS_ACCESS_KEY_ID=cluster-api"})
	return m
}

func (m *clusterAPI) create(balancer string, replace ...string) {
	image := lab.Must(m.c.ec2.DescribeImages(ctx, nil)).Images[0].ImageId
	manifests := string(lab.Must(os.ReadFile("testdata/clusterapi/shop.yaml")))
	m.Apply(strings.NewReplacer(append(replace, "BALANCER", balancer, "IMAGE", *image)...).Replace(manifests))
}

func (m *clusterAPI) adopt(flags string) string {
	m.c.t.Helper()
	return m.user.Run("adopt shop --from-cluster-api %s --timeout 3m %s", m.Kubeconfig, flags)
}

func (m *clusterAPI) save(name string) {
	if *record {
		lab.Check(m.c.t, os.WriteFile("testdata/clusterapi/"+name+".calls", []byte(m.recorder.String()), 0o600))
		lab.Check(m.c.t, os.WriteFile("testdata/clusterapi/"+name+".objects", []byte(m.Record()), 0o600))
	}
}

// connect returns the cluster's API by Cluster API's own kubeconfig, and stands in for its cloud controller from then on.
func (m *clusterAPI) connect() kubernetes.Interface {
	t := m.c.t
	m.await("get secrets -o name", "shop-kubeconfig")
	text := lab.Must(base64.StdEncoding.DecodeString(m.Kubectl("get secret shop-kubeconfig -o jsonpath={.data.value}")))
	config := lab.Must(clientcmd.RESTConfigFromKubeConfig(text))
	config.Timeout = 10 * time.Second
	api := kubernetes.NewForConfigOrDie(config)
	var controller sync.WaitGroup
	controller.Go(func() {
		for ; t.Context().Err() == nil; time.Sleep(time.Second) {
			_ = rack.InitializeNodes(t, api, map[string]string{}) // The API is not always up.
		}
	})
	t.Cleanup(controller.Wait)
	return api
}

func (m *clusterAPI) await(commandLine, phrase string) {
	m.c.t.Helper()
	lab.Eventually(m.c.t, func() error {
		if m.c.t.Failed() {
			m.c.t.FailNow()
		}
		if time.Sleep(time.Second); strings.Contains(m.Kubectl("%s", commandLine), phrase) {
			return nil
		}
		return fmt.Errorf("kubectl %s does not say %q:\n%s", commandLine, phrase, m.Kubectl("get clusters,awsclusters,machines -o jsonpath={..conditions[*].message}"))
	})
}

func (m *clusterAPI) awaitMachines(count int) {
	m.await("get clusters -o jsonpath={.items[0].status.controlPlane.readyReplicas}", "1")
	m.await("get clusters -o jsonpath={.items[0].status.workers.readyReplicas}", fmt.Sprint(count-1))
}

// finish removes Cluster API's objects, and checks that none is left.
func (m *clusterAPI) finish() {
	m.adopt("--finish --yes")
	lab.Eventually(m.c.t, func() error {
		if left := m.Objects(); len(left) > 0 {
			return fmt.Errorf("%s %s is left", left[0].GetKind(), left[0].GetName())
		} else if left := m.Kubectl("get secrets -o name"); left != "" {
			return errors.New(left + " is left")
		}
		return nil
	})
}

func TestRealClusterAPIsClusterIsAdoptedScaledUpgradedAndDeleted(t *testing.T) {
	for _, balancer := range []string{"classic", "nlb"} {
		t.Run(balancer, func(t *testing.T) {
			m := startClusterAPI(t)
			c, user := m.c, m.user
			c.startRack()
			m.create(balancer)
			api := m.connect()
			m.awaitMachines(2)
			lab.AwaitPods(t, api)
			m.save(balancer)

			listing, lives, stop := c.List(t), lab.Lives(t, api), lab.KeepWriting(t, api)
			t.Log(m.adopt("--dry-run"))
			m.adopt("")
			time.Sleep(20 * time.Second) // Any controller that meant to act has by then.
			if diff := cmp.Diff(lives, lab.Lives(t, api)); diff != "" || stop() > 0 || c.count("instance") != 2 {
				t.Errorf("the adoption has disturbed the cluster: %s", diff)
			}

			m.adopt("--undo")
			c.AssertListing(t, listing)
			m.Kubectl("scale machinedeployment shop-md-0 --replicas 2")
			m.awaitMachines(3)
			m.Kubectl("scale machinedeployment shop-md-0 --replicas 1")
			m.await("get machines -o go-template=[{{.items|len}}]", "[2]")
			m.awaitMachines(2)

			stop = lab.KeepWriting(t, api)
			m.adopt("")
			if balancer == "classic" {
				m.finish()
			}
			user.Run("scale cluster shop --workers 2 --timeout 5m")
			user.Run("upgrade cluster shop --version %s --timeout 12m", rack.Version)
			stop()
			for _, node := range lab.Must(api.CoreV1().Nodes().List(ctx, metav1.ListOptions{})).Items {
				if node.Status.NodeInfo.KubeletVersion != rack.Version {
					t.Errorf("Node %s runs %s", node.Name, node.Status.NodeInfo.KubeletVersion)
				}
			}
			user.Run("delete cluster shop --yes --timeout 5m")
			if balancer != "classic" {
				m.finish()
			}
		})
	}
}

// TestRealClusterAPIsDeleteAndSlipwaysWithAServiceDenied logs the table in docs/adopting.md.
func TestRealClusterAPIsDeleteAndSlipwaysWithAServiceDenied(t *testing.T) {
	for _, service := range []string{"elasticloadbalancing", "ec2", "secretsmanager", "iam", "sts"} {
		t.Run(service, func(t *testing.T) {
			m := startClusterAPI(t)
			c, before := m.c, m.c.List(t)
			left := func() (types []string) {
				for _, line := range c.List(t) {
					if resourceType, _, _ := strings.Cut(line, " "); !slices.Contains(before, line) {
						types = append(types, resourceType)
					}
				}
				return slices.Compact(types)
			}
			c.deny(service + ":*")
			m.create("classic", "insecureSkipSecretsManager: true", "secureSecretsBackend: secrets-manager", "uncompressedUserData: false", "")
			time.Sleep(time.Minute) // It makes what it can in half of that.
			made := left()
			m.Kubectl("delete cluster shop --wait=false")
			for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline) && m.Kubectl("get clusters -o name") != ""; {
				time.Sleep(time.Second)
			}
			if m.Kubectl("get clusters -o name") == "" {
				t.Logf("Cluster API made %v, finished, and left %v", made, left())
				return
			}
			t.Logf("Cluster API made %v, hangs, and has left %v", made, left())
			if service == "elasticloadbalancing" {
				m.save("denied")
			}
			t.Log(m.adopt("--dry-run"))
			m.adopt("")
			t.Logf("Slipway says %q, and leaves %v", m.user.Run("delete cluster shop --yes --timeout 2m"), left())
			m.finish()
		})
	}
}
