//go:build linux

package local_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"slipway.dev/slipway/internal/versions"
	"slipway.dev/slipway/test/lab"
)

func TestUpgradeThroughEveryLaterMinorLosesNoWrite(t *testing.T) {
	if !*lab.Full {
		t.Skip("the later releases are built from source: use -full")
	}
	later := os.Getenv("SLIPWAY_LATER_CACHE")
	if later == "" {
		lab.Missing(t, "SLIPWAY_LATER_CACHE is not set; hack/test.sh -full builds the later releases")
	}
	t.Setenv("SLIPWAY_CACHE", later)
	user := newUser(t)
	user.Run("create cluster shop --version %s --timeout 5m", newVersion)
	shop := connect(t, user, "shop")
	shop.startWeb()
	writer := startWriter(t, user, "shop")

	for _, minor := range versions.All() {
		if minor.Minor <= versions.Of(newVersion).Minor {
			continue
		}
		started := time.Now()
		user.Run("upgrade cluster shop --version %s --timeout 15m", minor.Patch)
		t.Logf("to %s: %.0f s; longest wait of a write %.1f s", minor.Patch, time.Since(started).Seconds(), writer.lap())
		node := string(minor.Patch) + " containerd://" + strings.TrimPrefix(minor.Runtime.Containerd, "v") + " "
		shop.await(`get nodes --no-headers -o custom-columns=A:.status.nodeInfo.kubeletVersion,B:.status.nodeInfo.containerRuntimeVersion`, strings.Repeat(node, 2))
		// These images were named by the release's own kubeadm, which so checks the table.
		shop.await("get deployment coredns -n kube-system -o jsonpath={..image}", "registry.k8s.io/coredns/coredns:"+minor.CoreDNS)
		shop.await("get pods -n kube-system -l component=etcd -o jsonpath={.items[*].spec.containers[0].image}", "registry.k8s.io/etcd:"+minor.Etcd)
		shop.kubectl("rollout status deployment/coredns -n kube-system --timeout=3m")
	}

	writer.stop(t, 30*time.Second)
	writer.assertStored(t, shop)
	user.Run("check cluster shop")
	user.Run("delete cluster shop --yes --timeout 2m")
}

func TestAnEtcdDowngradeIsHeldBack(t *testing.T) {
	lab.Sample(t, 5)
	user := newUser(t)
	const cluster = `{apiVersion: slipway.dev/v1alpha1, kind: Cluster, metadata: {name: shop},
  spec: {version: ` + newVersion + `, provider: {local: {}}, controlPlane: {clusterConfiguration: {%s}}}}`
	user.Apply(fmt.Sprintf(cluster, ""), "--timeout=5m")
	user.Apply(fmt.Sprintf(cluster, "etcd: {imageTag: 3.5.24-0}"), "--wait=false")
	user.Await("why cluster shop", "runs 3.6.", "one of 3.5.24-0 may not join it")
	if machines := user.Machines(""); len(machines) != 1 {
		t.Errorf("there are %d machines", len(machines))
	}
	user.Run("delete cluster shop --yes --timeout 2m")
}
