//go:build linux

package local_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/test/lab"
)

// flagged is a cluster with some API-server flags. Its kubeadm waits 40 seconds for a kubelet, in place of minutes.
const flagged = `
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata: {name: shop}
spec:
  version: ` + newVersion + `
  provider: {local: {}}
  controlPlane:
    clusterConfiguration: {apiServer: {extraArgs: [%s]}}
    bootstrap:
      preKubeadmCommands:
        - |
          sed -i 's/"kind":"JoinConfiguration"/&,"timeouts":{"tlsBootstrap":"40s"}/' /var/lib/slipway/kubeadm.yaml
`

func TestBadAPIServerFlagIsExplainedAndTakenBack(t *testing.T) {
	lab.Sample(t, 5)
	user := newUser(t)
	apply := func(flags, options string) {
		path := filepath.Join(t.TempDir(), "shop.yaml")
		lab.Check(t, os.WriteFile(path, fmt.Appendf(nil, flagged, flags), 0o600))
		user.Run("apply -f %s %s", path, options)
	}
	apply("", "--timeout 5m")
	closeEtcdPort(t, user)
	shop, first := connect(t, user, "shop"), user.Machines(controlPlanes)[0]
	members := func() string {
		output, err := run("nsenter", "--net", fmt.Sprint("--target=", initOf(t, first)), "curl", "-fsS", "--noproxy", "*", "-d", "{}",
			"--cacert", etcdFile(t, first, "ca.crt"), "--cert", etcdFile(t, first, "healthcheck-client.crt"), "--key", etcdFile(t, first, "healthcheck-client.key"),
			"https://127.0.0.1:2379/v3/cluster/member/list")
		lab.Check(t, err)
		return output
	}

	apply("{name: audit-policy-file, value: /etc/kubernetes/missing.yaml}", "--wait=false")
	user.Await("why cluster shop", "Its bootstrap script failed", "error execution phase", "| kube-apiserver: ", "missing.yaml", "slipway logs machine")
	shop.await("get nodes -o name", "node/"+first.Name)
	if list := members(); strings.Count(list, "peerURLs") != 2 || strings.Contains(list, "isLearner") {
		t.Fatalf("etcd does not have two voters: %s", list)
	}

	apply("", "--timeout 3m")
	if now := user.Machines(controlPlanes); len(now) != 1 || now[0].UID != first.UID {
		t.Error("the first machine is not the only one left")
	}
	if list := members(); strings.Count(list, "peerURLs") != 1 {
		t.Errorf("etcd does not have one member: %s", list)
	}
	shop.kubectl("create configmap written")
	user.Run("delete cluster shop --yes --timeout 2m")
}

func etcdFile(t *testing.T, machine v1alpha1.Machine, name string) string {
	return fmt.Sprintf("/proc/%d/root/etc/kubernetes/pki/etcd/%s", initOf(t, machine), name)
}

func TestNodesAgreeWithMachinesAfterARestoreFromBeforeARollout(t *testing.T) {
	lab.Sample(t, 5)
	user := newUser(t)
	user.Run("create cluster shop --timeout 5m")
	shop, old := connect(t, user, "shop"), user.Machines(workers)[0]
	shop.startWeb()
	shop.apply(`{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "the-users-own"}, "spec": {"providerID": "metal://7"}}`)
	snapshot := filepath.Join(t.TempDir(), "shop.db")
	user.Run("etcd snapshot shop %s", snapshot)
	user.Run("delete machine %s --yes --timeout 5m", old.Name)
	awaitReplacement(t, user, old)
	worker := user.Machines(workers)[0]

	user.Run("etcd restore shop %s --yes --timeout 5m", snapshot)
	// The command has said that the cluster is ready, so nothing here is waited for.
	wanted := []string{"node/the-users-own", "node/" + worker.Name, "node/" + user.Machines(controlPlanes)[0].Name}
	if nodes := strings.Fields(shop.kubectl("get nodes -o name")); !slices.Equal(nodes, slices.Sorted(slices.Values(wanted))) {
		t.Errorf("the Nodes are %s, not %s", nodes, wanted)
	}
	lab.AssertContains(t, shop.kubectl(`get node %s -o jsonpath={.status.conditions[?(@.type=="Ready")].status},{.metadata.labels.kubernetes\.io/os}`, worker.Name), "True,linux")

	// The ghost's pods start on the worker, where they can be reached.
	shop.await("get pods -l app=web -o jsonpath={.items[*].spec.nodeName}", worker.Name+" "+worker.Name)
	shop.kubectl("wait pods -l app=web --for=condition=Ready --timeout=3m")
	shop.await("exec deployment/web -- wget -qO- http://web.default.svc.cluster.local", worker.Name)
	if user.Machines(workers)[0].UID != worker.UID {
		t.Error("the worker was replaced")
	}
	user.Run("delete cluster shop --yes --timeout 2m")
}
