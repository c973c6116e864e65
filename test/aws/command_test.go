//go:build linux

package aws_test

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"slipway.dev/slipway/test/awslab"
	"slipway.dev/slipway/test/lab"
)

const firstMachineWaits = "kubeadm is starting the control plane"

func TestDeleteFinishesThoughAServiceIsNeverGranted(t *testing.T) {
	for _, c := range []struct{ provider, service string }{
		{"aws", "elasticloadbalancing"}, {"aws", "ec2"}, {"aws", "iam"}, {"aws", "secretsmanager"}, {"aws", "sts"},
		{"eks", "eks"}, {"eks", "ec2"}, {"eks", "iam"},
	} {
		t.Run(c.provider+" without "+c.service, func(t *testing.T) {
			cloud, flags := newCloud(t, plainAWS), ""
			if c.service == "sts" {
				flags = "--role-arn " + string(cloud.addRole("platform"))
			}
			user := cloud.user()
			cloud.deny(c.service + ":*")
			user.Run("create cluster shop --provider %s --wait=false %s", c.provider, flags)
			user.Await("why cluster shop", "Blocked: ", "AWS denied "+c.service+":", "Fix: grant that action")
			if c.service != "ec2" && c.service != "sts" {
				user.Await("describe cluster shop", "nat-gateway shop-nat-1", " nat-")
			}
			user.Run("delete cluster shop --yes --timeout 2m")
		})
	}
}

func TestOnlyWhatADeniedBalancerNeedsIsHeldBack(t *testing.T) {
	c := newCloud(t, plainAWS)
	before, user := c.List(t), c.user()
	user.Run("create cluster shop --provider aws --wait=false")
	user.Await("why cluster shop", firstMachineWaits)
	c.deny("elasticloadbalancing:DeleteLoadBalancer")
	user.Run("delete cluster shop --yes --wait=false")

	why := user.Await("why cluster shop", "with 8 resources left", "Blocked: load-balancer shop-api-", "AWS denied elasticloadbalancing:DeleteLoadBalancer")
	holdsBack := regexp.MustCompile(`Holds back: target-group \S+, security-group shop-api-group\S+, (subnet shop-public-\d, ){3}internet-gateway shop, vpc shop\n`)
	if strings.Count(why, "Blocked:")+strings.Count(why, "Waiting:") != 1 || !holdsBack.MatchString(why) {
		t.Errorf("why does not name the one blocker and what it holds back:\n%s", why)
	}
	for resourceType, left := range map[string]int{"instance": 0, "nat-gateway": 0, "role": 0, "secret": 0, "subnet": 3, "vpc": 1} {
		if count := c.count(resourceType, before...); count != left {
			t.Errorf("%d of type %s are left, not %d", count, resourceType, left)
		}
	}
	c.deny()
	user.AwaitNoClusters()
}

func TestSweepClearsAClusterWhoseStateIsLost(t *testing.T) {
	lab.Sample(t, 3)
	for provider, built := range map[string]string{"aws": firstMachineWaits, "eks": "It waits for nothing"} {
		t.Run(provider, func(t *testing.T) {
			c := newCloud(t, provider+": {region: REGION}")
			c.Behave(awslab.Behaviour{PageSize: 2})
			c.Plane(t).Build() // Another plane's, which stays.
			user := c.user()
			user.Run("create cluster shop --provider %s --wait=false", provider)
			user.Await("why cluster shop", built)
			ledger := user.Cluster("shop").Status.Ledger
			name := c.clusterTagOn(ledger.ID("public-1"))
			c.addNetworkBalancer(name, ledger.ID("vpc"), ledger.ID("public-1"))
			volume := c.addVolume(name, "pvc-1")
			if list := user.Run("sweep --provider %s", provider); strings.Contains(list, ledger.Owner) {
				t.Errorf("a cluster that the plane knows is listed:\n%s", list)
			}
			user.Run("plane stop")
			lab.Check(t, os.RemoveAll(user.State))

			lab.AssertContains(t, user.Run("sweep --provider %s", provider), ledger.Owner, ledger.ID("vpc"), "iam-role")
			c.deny("iam:ListRoles")
			if _, err := user.Try("sweep --provider %s", provider); err == nil || !strings.Contains(err.Error(), "iam:ListRoles") {
				t.Errorf("with a type that cannot be listed: %v", err)
			}
			c.deny()
			lab.AssertContains(t, user.Run("sweep --provider %s --delete %s --timeout 2m", provider, ledger.Owner), "Kept", volume)
			c.deleteVolume(volume)
		})
	}
}

func TestCredentialsForAnotherAccountMakeNothingLookGone(t *testing.T) {
	lab.Sample(t, 3)
	c := newCloud(t, plainAWS)
	user := c.user()
	useKey := func(key string) {
		user.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {AWS_ACCESS_KEY_ID: "` + key + `\n", AWS_SECRET_ACCESS_KEY: hunter2}}`)
	}
	user.Run("create cluster shop --provider aws --secret keys --wait=false")
	user.Await("why cluster shop", "no Secret keys")
	useKey(awslab.InvalidKey)
	user.Await("why cluster shop", "AWS does not accept the credentials", "Secret keys")
	useKey("right")
	user.Await("why cluster shop", firstMachineWaits)

	useKey(awslab.OtherAccountKey)
	user.Run("delete cluster shop --yes --wait=false")
	user.Await("why cluster shop", "credentials are for account "+awslab.OtherAccountID+", but the resources are in account "+c.ID)
	if shown := user.Run("get clusters -o json") + user.Run("describe cluster shop") + user.Run("plane logs"); strings.Contains(shown, "hunter2") {
		t.Error("the secret key is shown")
	}
	useKey("right")
	user.AwaitNoClusters()
}

func TestAClusterGoesToTheAccountOfTheShellThatCreatesIt(t *testing.T) {
	lab.Sample(t, 3)
	c := newCloud(t, plainAWS)
	user := c.user()
	user.Run("get clusters")
	user.Env = []string{"AWS_ACCESS_KEY_ID=" + awslab.OtherAccountKey}
	user.Run("create cluster shop --provider aws --wait=false")
	user.Await("get clusters -o json", `"account": "account `+awslab.OtherAccountID)

	// No other shell takes the plane's variables from it.
	for key, says := range map[string]string{"first": "needs its own for cluster default/shop", awslab.InvalidKey: "do not work"} {
		user.Env = []string{"AWS_ACCESS_KEY_ID=" + key}
		if _, err := user.Try("create cluster second --provider aws --wait=false"); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("with the key %s: %v", key, err)
		}
	}
	user.Env = []string{"AWS_ACCESS_KEY_ID=" + awslab.InvalidKey}
	user.Run("delete cluster shop --yes --timeout 2m")
}

func TestDoctorNamesWhatIsDeniedAndPrintsThePolicy(t *testing.T) {
	lab.Sample(t, 3)
	c := newCloud(t, plainAWS)
	user := c.user()
	var policy struct{ Statement []struct{ Action []string } }
	lab.Check(t, json.Unmarshal([]byte(user.Run("doctor --provider aws")), &policy))
	if actions := policy.Statement[0].Action; !slices.Contains(actions, "ec2:CreateVpc") || slices.Contains(actions, "eks:CreateCluster") || slices.Contains(actions, "iam:PassRole") {
		t.Errorf("on any resource, it allows %v", actions)
	}
	c.deny("eks:*")
	user.Run("doctor --provider aws")
	if _, err := user.Try("doctor --provider eks"); err == nil || !strings.Contains(err.Error(), "AWS denied eks:ListClusters") {
		t.Errorf("doctor says: %v", err)
	}
}
