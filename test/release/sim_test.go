//go:build linux

package release_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/test/lab"
)

// shop has each kind of setting whose hash decides whether a machine is up to date.
const shop = `
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata: {name: shop}
spec:
  version: v1.34.3
  provider: {sim: {}}
  controlPlane:
    replicas: 1
    clusterConfiguration: {apiServer: {certSANs: [shop.example.com], extraArgs: [{name: v, value: "2"}]}}
  workers:
    - name: web
      replicas: 2
      nodeLabels: {tier: web}
      taints: [{key: tier, value: web, effect: NoSchedule}]
      bootstrap:
        kubeletConfiguration: {maxPods: 60}
        kubeletExtraArgs: [{name: v, value: "2"}]
        proxy: {httpsProxy: "http://proxy.example.com:3128"}
        registryMirrors: [{registry: example.com, endpoints: ["https://mirror.example.com"]}]
        files: [{path: /etc/motd, content: hello}]
        preKubeadmCommands: ["true"]
`

// simListing asks the simulated cloud what it has. Tags are left out, since a later release may add some.
func simListing(user *lab.User) (lines []string) {
	user.T.Helper()
	var resources []struct{ Type, ID string }
	lab.Check(user.T, json.Unmarshal([]byte(user.Run("sim ls -o json")), &resources))
	for _, resource := range resources {
		lines = append(lines, resource.Type+" "+resource.ID)
	}
	return lines
}

func assertDeletesCleanly(t *testing.T, user *lab.User, namespaces ...string) {
	t.Helper()
	for _, namespace := range namespaces {
		user.Run("delete cluster --all -n %s --yes --timeout 4m", namespace)
	}
	if left := simListing(user); left != nil {
		t.Errorf("the cloud still has %v", left)
	}
}

// backUpAndLose saves a plane's clusters, and then loses that plane.
func backUpAndLose(user *lab.User, flags string) (file string) {
	file = filepath.Join(user.T.TempDir(), "backup")
	user.Run("backup %s %s", file, flags)
	user.Run("plane stop")
	lab.Check(user.T, os.RemoveAll(user.State))
	return file
}

func TestClustersInEveryStateAreTakenOver(t *testing.T) {
	t.Parallel()
	then, now := users(t)
	then.Run("create cluster restored --provider sim")
	then.Run("restore %s", backUpAndLose(then, ""))
	then.Apply(shop)
	then.Run("create cluster shop -n dev --provider sim --control-planes 3")
	then.Run("create cluster paused --provider sim")
	then.Run("pause cluster paused")

	then.Run("create cluster deleting --provider sim")
	then.Run("sim fault deny gateway:delete")
	then.Run("delete cluster deleting --yes --wait=false")
	then.Await("why cluster deleting", "with 2 resources left", "Blocked: gateway deleting")
	then.Run("sim fault deny instance:create")
	then.Run("create cluster blocked --provider sim --wait=false")
	then.Await("why cluster blocked", "Blocked: instance blocked-cp-")

	before, kubeconfig := simListing(then), then.Run("kubeconfig shop")
	assertTakesOver(t, then, now)
	if now.Run("kubeconfig shop") != kubeconfig {
		t.Error("the kubeconfig has changed")
	}
	now.Await("why cluster deleting", "Blocked: gateway deleting")
	now.Await("why cluster blocked", "Blocked: instance blocked-cp-")
	for _, name := range []string{"paused", "restored"} {
		if !now.Cluster(name).Spec.Paused {
			t.Errorf("cluster %s is no longer paused", name)
		}
	}
	assertNoneReplaced(t, before, simListing(now), 0)

	ledger := now.Cluster("deleting").Status.Ledger
	before = without(before, []string{"gateway " + ledger.ID("gateway"), "network " + ledger.ID("network")})
	now.Run("sim fault clear")
	now.Run("delete cluster deleting --yes --timeout 4m")
	now.Await("why cluster blocked", "It waits for nothing")
	now.Run("resume cluster paused")
	now.Run("resume cluster restored")
	// A scale is not through until the pool's or the control plane's machines all count as up to date.
	now.Run("scale cluster shop --workers 3 --control-planes 3 --timeout 4m")
	now.Run("scale cluster shop -n dev --workers 2 --timeout 4m")
	const ofBlocked, ofShop, ofDev = 2, 3, 1
	assertNoneReplaced(t, before, simListing(now), ofBlocked+ofShop+ofDev)
	assertDeletesCleanly(t, now, "default", "dev")
}

func TestBackupsAreRestored(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string]string{"plain": "", "encrypted": "--encrypt"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			then, now := users(t, "SLIPWAY_PASSPHRASE=correct horse")
			then.Apply(shop)
			before, objects, kubeconfig := simListing(then), stored(then), then.Run("kubeconfig shop")
			now.Run("restore %s", backUpAndLose(then, flags))
			now.Run("resume cluster shop")
			assertKept(t, objects, stored(now))
			if now.Run("kubeconfig shop") != kubeconfig {
				t.Error("the kubeconfig has changed")
			}
			now.Run("scale cluster shop --workers 3 --timeout 4m")
			assertNoneReplaced(t, before, simListing(now), 1)
			assertDeletesCleanly(t, now, "default")
		})
	}
}

func TestAClusterThatWouldNowBeRefusedIsStillHealedScaledAndDeleted(t *testing.T) {
	t.Parallel()
	then, now := users(t)
	manifest := strings.NewReplacer("maxPods: 60", "maxPods: lots", "replicas: 1", "replicas: 1\n    bootstrap: {kubeletConfiguration: {maxPods: lots}}").Replace(shop)
	then.Apply(manifest)
	assertTakesOver(t, then, now)

	lost := now.Machines("-l slipway.dev/pool=web")[0]
	now.Run("sim rm %s", lost.Status.Ledger.ID(provider.HostKey))
	before := slices.DeleteFunc(simListing(now), func(line string) bool { return strings.HasPrefix(line, "volume ") })
	now.Await("describe cluster shop", "Replacing machine "+lost.Name)
	now.Run("scale cluster shop --workers 3 --control-planes 3 --timeout 4m")
	const healed, scaled = 1, 3
	assertNoneReplaced(t, before, simListing(now), healed+scaled)

	file := filepath.Join(t.TempDir(), "shop.yaml")
	lab.Check(t, os.WriteFile(file, []byte(manifest), 0o600))
	now.Run("delete -f %s --yes --timeout 4m", file)
	assertDeletesCleanly(t, now)
}
