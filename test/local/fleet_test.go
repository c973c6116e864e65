//go:build linux

package local_test

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/test/lab"
)

// closeEtcdPort keeps this machine, and so the controllers, from reaching port 2379 of any host.
func closeEtcdPort(t *testing.T, user *lab.User) {
	address := user.Machines(controlPlanes)[0].Status.Addresses[0].Address + ":2379"
	dial := func() error {
		conn, err := (&net.Dialer{Timeout: 2 * time.Second}).DialContext(context.Background(), "tcp", address)
		if err == nil {
			conn.Close()
		}
		return err
	}
	lab.Check(t, dial())
	_, err := run("nft", "add table ip lab; add chain ip lab out { type filter hook output priority 0; }; add rule ip lab out tcp dport 2379 drop")
	lab.Check(t, err)
	t.Cleanup(func() {
		_, err := run("nft", "delete table ip lab")
		lab.Check(t, err)
	})
	if dial() == nil {
		t.Fatal("etcd's port is still open")
	}
}

const budget = `
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {minAvailable: %d, selector: {matchLabels: {app: web}}}
`

func awaitReplacement(t *testing.T, user *lab.User, of v1alpha1.Machine) {
	lab.Eventually(t, func() error {
		if slices.ContainsFunc(user.Machines(""), func(m v1alpha1.Machine) bool { return m.UID == of.UID }) {
			return fmt.Errorf("machine %s is still there:\n%s", of.Name, user.Run("why cluster shop"))
		}
		return nil
	})
	user.Await("why cluster shop", "It waits for nothing")
}

func TestScaleHealAndUpgradeUnderLoad(t *testing.T) {
	lab.Sample(t, 5)
	user := newUser(t)
	user.Run("create cluster shop --version %s --timeout 5m", oldVersion)
	closeEtcdPort(t, user)
	shop := connect(t, user, "shop")
	shop.startWeb()
	shop.apply(fmt.Sprintf(budget, 1))
	oldDNS := shop.kubectl("get deployment coredns -n kube-system -o jsonpath={..image}")
	writer, visitor := startWriter(t, user, "shop"), startVisitor(t, user.Machines("")[0].Status.Addresses[0].Address)
	step := func(name string, do func()) {
		started := time.Now()
		do()
		t.Logf("%s: %.0f s; longest wait of a write %.1f s, of a visit %.1f s", name, time.Since(started).Seconds(), writer.lap(), visitor.lap())
	}

	step("1 to 3 control planes", func() { user.Run("scale cluster shop --control-planes 3 --timeout 10m") })
	step("1 to 3 workers", func() {
		user.Run("scale cluster shop --workers 3 --timeout 5m")
		shop.await(nodeReadiness, strings.Repeat("True ", 6))
	})
	step("a killed worker", func() {
		shop.kubectl("scale deployment/web --replicas 4")
		shop.kubectl("rollout status deployment/web --timeout=3m")
		victim := user.Machines(workers)[0]
		killHost(t, victim)
		awaitReplacement(t, user, victim)
	})
	step("3 to 1 workers", func() { user.Run("scale cluster shop --workers 1 --timeout 10m") })
	step("upgrade", func() { user.Run("upgrade cluster shop --version %s --timeout 20m", newVersion) })
	if *lab.Full {
		step("a deleted control plane", func() {
			victim := user.Machines(controlPlanes)[0]
			user.Run("delete machine %s --yes --timeout 5m", victim.Name)
			awaitReplacement(t, user, victim)
		})
		step("a killed control plane", func() {
			victim := user.Machines(controlPlanes)[0]
			killHost(t, victim)
			awaitReplacement(t, user, victim)
		})
		step("3 to 1 control planes", func() { user.Run("scale cluster shop --control-planes 1 --timeout 10m") })
	}

	visitor.stop(t, 5*time.Second)
	writer.stop(t, 15*time.Second)
	writer.assertStored(t, shop)
	t.Logf("%d visits", visitor.successes)
	shop.await("get nodes -o jsonpath={.items[*].status.nodeInfo.kubeletVersion}", strings.Repeat(newVersion+" ", len(user.Machines(""))))
	lab.AssertContains(t, shop.kubectl("get daemonset kube-proxy -n kube-system -o jsonpath={..image}"), ":"+newVersion)
	if shop.kubectl("get deployment coredns -n kube-system -o jsonpath={..image}") == oldDNS {
		t.Errorf("CoreDNS is still %s", oldDNS)
	}
	// Later patch releases put the API server's kubelet certificate in no group.
	shop.kubectl("auth can-i create nodes --subresource proxy --as kube-apiserver-kubelet-client")
	shop.kubectl("rollout status deployment/coredns -n kube-system --timeout=3m")
	user.Run("delete cluster shop --yes --timeout 2m")
}

func TestOnlyControlPlaneIsReplacedThenDestroyedThenRestored(t *testing.T) {
	lab.Sample(t, 5)
	user := newUser(t)
	user.Run("create cluster shop --timeout 5m")
	closeEtcdPort(t, user)
	shop := connect(t, user, "shop")
	shop.kubectl("create configmap saved")

	first := user.Machines(controlPlanes)[0]
	user.Run("delete machine %s --yes --timeout 5m", first.Name)
	awaitReplacement(t, user, first)
	snapshot := filepath.Join(t.TempDir(), "shop.db")
	user.Run("etcd snapshot shop %s", snapshot)
	shop.kubectl("create configmap later")

	second, worker := user.Machines(controlPlanes)[0], user.Machines(workers)[0]
	killHost(t, second)
	user.Await("why cluster shop", "etcd has lost its quorum", "slipway etcd restore shop")
	if now := user.Machines(controlPlanes); len(now) != 1 || now[0].UID != second.UID {
		t.Fatal("a control plane was started with no quorum")
	}

	user.Run("etcd restore shop %s --timeout 5m", snapshot)
	shop.await("get configmaps -o name", "configmap/kube-root-ca.crt configmap/saved")
	shop.await(nodeReadiness, "True True")
	shop.startWeb()
	if user.Machines(workers)[0].UID != worker.UID {
		t.Error("the worker was replaced while the API was away")
	}
	user.Run("delete cluster shop --yes --timeout 2m")
}

func TestDrainSaysWhatItWaitsFor(t *testing.T) {
	lab.Sample(t, 5)
	user := newUser(t)
	user.Run("create cluster shop --timeout 5m")
	shop, worker := connect(t, user, "shop"), user.Machines(workers)[0]
	shop.startWeb()
	shop.apply(fmt.Sprintf(budget, 2))
	shop.apply(`{"apiVersion": "storage.k8s.io/v1", "kind": "VolumeAttachment", "metadata": {"name": "data"},
		"spec": {"attacher": "disks.test", "nodeName": "` + worker.Name + `", "source": {"persistentVolumeName": "pv-data"}}}`)

	user.Run("delete machine %s --yes --wait=false", worker.Name)
	user.Await("why cluster shop", "Blocked: machine "+worker.Name, "default/web-", "disruption budget web")
	shop.kubectl("delete poddisruptionbudget web")
	user.Await("why machine "+worker.Name, "PersistentVolume pv-data must detach")
	shop.kubectl("delete volumeattachment data")
	awaitReplacement(t, user, worker)

	// With its kubelet dead, the evicted pods never end.
	worker = user.Machines(workers)[0]
	shop.kubectl("rollout status deployment/web --timeout=3m")
	_, err := onHost(t, worker, "systemctl stop kubelet")
	lab.Check(t, err)
	user.Run("delete machine %s --yes --timeout 4m", worker.Name)
	user.Await("why cluster shop", "It waits for nothing")
	shop.await(nodeReadiness, "True True")

	// A whole cluster goes whatever its budgets say.
	shop.apply(fmt.Sprintf(budget, 2))
	user.Run("delete cluster shop --yes --timeout 2m")
}
