//go:build linux

package local_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"slipway.dev/slipway/internal/process"
	"slipway.dev/slipway/internal/versions"
	"slipway.dev/slipway/test/lab"
)

func TestClusterServesAcrossNodesAndOutlivesItsPlane(t *testing.T) {
	user := newUser(t)
	before := survey(t, user)
	user.Run("create cluster demo --workers 2 --timeout 5m")
	assertSurveySees(t, before, survey(t, user))
	demo := connect(t, user, "demo")
	if ready := demo.kubectl(nodeReadiness); ready != "True True True" {
		t.Fatalf("the nodes' readiness is %q when create returns", ready)
	}

	runtime := "containerd://" + strings.TrimPrefix(versions.Of(newVersion).Runtime.Containerd, "v") + " "
	demo.await("get nodes -o jsonpath={.items[*].status.nodeInfo.containerRuntimeVersion}", strings.Repeat(runtime, 3))

	user.KillPlane()
	demo.startWeb()
	pod, node, _ := strings.Cut(demo.kubectl("get pods -o jsonpath={.items[0].metadata.name},{.items[0].spec.nodeName}"), ",")
	lab.Eventually(t, func() error {
		answer, err := demo.try("exec %s -- wget -qO- http://web.default.svc.cluster.local", pod)
		if answer = strings.TrimSpace(answer); err == nil && (answer == node || !strings.HasPrefix(answer, "demo-workers-")) {
			return fmt.Errorf("a pod on %s is answered only by %q", node, answer)
		}
		return err
	})

	log := user.Run("logs machine %s", user.Machines(controlPlanes)[0].Name)
	lab.AssertContains(t, log, "Your Kubernetes control-plane has initialized successfully")
	if tokens := demo.kubectl("get secrets -n kube-system --field-selector type=bootstrap.kubernetes.io/token -o name"); tokens != "" {
		t.Errorf("join tokens outlive their use: %s", tokens)
	}
	user.Run("delete cluster demo --yes --timeout 2m")
}

func TestTwoClustersRunSideBySide(t *testing.T) {
	lab.Sample(t, 5)
	user := newUser(t)
	outside := startOutside(t)
	user.Run("create cluster closed --isolated --wait=false")
	user.Run("create cluster open --timeout 5m")
	user.Await("get cluster closed", "Ready  ")
	open, closed := connect(t, user, "open"), connect(t, user, "closed")
	open.startWeb()
	closed.startWeb()

	// The name is resolved by this machine's resolver, which is on loopback.
	open.await("exec deployment/web -- wget -qO- http://"+outside.name, outside.greeting)
	if _, err := onHost(t, user.Machines("--cluster open")[0], "curl -sS -m 5 http://"+outside.address); err != nil {
		t.Errorf("a host cannot reach the outside: %v", err)
	}
	if answer, err := onHost(t, user.Machines("--cluster closed")[0], "curl -sS -m 5 http://"+outside.address); err == nil {
		t.Errorf("an isolated host got %q from the outside", answer)
	}

	user.Run("delete cluster open --yes --timeout 2m")
	lab.AssertContains(t, closed.kubectl("exec deployment/web -- wget -qO- http://web.default.svc.cluster.local"), "closed-workers-")
	user.Run("delete cluster closed --yes --timeout 2m")
}

func TestKubeadmFailureShowsInWhy(t *testing.T) {
	lab.Sample(t, 5)
	user := newUser(t)
	user.Apply(`
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata: {name: broken}
spec:
  version: v1.34.3
  provider: {local: {}}
  controlPlane: {clusterConfiguration: {apiServer: {certSANs: ["not a name"]}}}
  workers: [{name: idle}]
`, "--wait=false")
	user.Await("why cluster broken", "Blocked: machine broken-cp-", `apiServer.certSANs: Invalid value: "not a name"`, "failed with status", "slipway logs machine")
	user.Run("delete cluster broken --yes --timeout 2m")
}

func TestUsersSettingsReachTheNodes(t *testing.T) {
	lab.Sample(t, 5)
	user := newUser(t)
	const text = `it's $(not) run; "nor" ` + "`this`"
	user.Apply(`
{apiVersion: v1, kind: Secret, metadata: {name: licence}, stringData: {key: hunter2}}
---
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata: {name: tuned}
spec:
  version: v1.34.3
  provider: {local: {}}
  clusterNetwork: {pods: {cidrBlocks: [172.20.0.0/20]}, services: {cidrBlocks: [172.21.0.0/24]}, serviceDomain: tuned.test, kubeProxy: nftables}
  controlPlane:
    taints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]
    clusterConfiguration:
      apiServer: {certSANs: [api.tuned.test], extraArgs: [{name: event-ttl, value: 7h}]}
  workers:
    - name: special
      nodeLabels: {tier: gold}
      taints: [{key: special, effect: PreferNoSchedule}]
      bootstrap:
        kubeletConfiguration: {maxPods: 42}
        kubeletExtraArgs: [{name: node-labels, value: from=flag}]
        proxy: {httpsProxy: "http://192.0.2.9:3128"}
        registryMirrors: [{registry: images.test, endpoints: ["https://mirror.test"]}]
        startupTaints: [{key: starting, effect: PreferNoSchedule}]
        files:
          - {path: /etc/a note, permissions: "0600", content: '`+strings.ReplaceAll(text, "'", "''")+`'}
          - {path: /etc/licence, contentFrom: {secret: {name: licence, key: key}}}
        preKubeadmCommands: ["test ! -e /etc/kubernetes/kubelet.conf && echo before > /order"]
        postKubeadmCommands: ["test -e /etc/kubernetes/kubelet.conf && echo after >> /order"]
`, "--timeout=5m")
	tuned, worker := connect(t, user, "tuned"), user.Machines(workers)[0]
	lab.AssertContains(t, tuned.kubectl("get node %s -o yaml", worker.Name), `pods: "42"`, "tier: gold", "from: flag", "key: special")
	lab.AssertContains(t, tuned.kubectl("get pods -n kube-system -l component=kube-apiserver -o yaml"), "--event-ttl=7h")
	tuned.kubectl("version --tls-server-name api.tuned.test")
	lab.AssertContains(t, readOnHost(t, worker, "/etc/a note"), text)
	lab.AssertContains(t, lab.Must(onHost(t, worker, "stat -c %a /etc/licence && cat /etc/licence")), "600\nhunter2")
	tuned.kubectl("taint node %s starting-", worker.Name) // It fails if the taint is not there.
	lab.AssertContains(t, readOnHost(t, worker, "/order"), "before\nafter\n")
	lab.AssertContains(t, readOnHost(t, worker, "/etc/containerd/certs.d/images.test/hosts.toml"), "https://mirror.test")
	environment, err := onHost(t, worker, "cat /proc/$(pidof containerd)/environ")
	lab.Check(t, err)
	lab.AssertContains(t, environment, "https_proxy=http://192.0.2.9:3128", "172.21.0.0/24")

	tuned.startWeb()
	lab.AssertContains(t, tuned.kubectl("get pods -o jsonpath={.items[*].status.podIP}"), "172.20.")
	tuned.await("exec deployment/web -- wget -qO- http://web.default.svc.tuned.test", worker.Name)
	lab.AssertContains(t, tuned.kubectl("logs -n kube-system daemonset/kube-proxy"), "Using nftables Proxier")
	tuned.await("get node "+worker.Name+" -o jsonpath={.spec.taints[*].key}", "special")
	user.Run("delete cluster tuned --yes --timeout 2m")
}

func TestMachineWithNoClusterRunsItsOwnUserData(t *testing.T) {
	lab.Sample(t, 5)
	user := newUser(t)
	user.Apply(`
apiVersion: v1
kind: Secret
metadata: {name: script}
stringData: {value: "echo I am $(hostname), and process 1 is $(cat /proc/1/comm)"}
---
apiVersion: slipway.dev/v1alpha1
kind: Machine
metadata: {name: alone}
spec: {provider: {local: {}}, bootstrap: {dataSecretName: script}}
`, "--timeout=2m")
	user.Await("logs machine alone", "I am alone, and process 1 is systemd")
	user.Run("delete machine alone --yes --timeout 2m")
}

// A reboot ends every process, drops every mount, and changes the boot ID.
func TestClusterComesBackAfterAReboot(t *testing.T) {
	lab.Sample(t, 5)
	user := newUser(t)
	user.Run("create cluster demo --timeout 5m")
	demo := connect(t, user, "demo")
	demo.kubectl("create configmap kept")
	machines := user.Run("get machines -o name")

	user.KillPlane()
	resources, _ := filepath.Glob(user.ByProvider["local"] + "/*")
	for _, dir := range resources {
		lab.Check(t, process.Kill(t.Context(), dir))
		switch {
		case strings.HasSuffix(dir, "-host"):
			lab.Check(t, os.WriteFile(dir+"/booted", []byte("an earlier boot"), 0o600))
		case strings.HasSuffix(dir, "-network"):
			lab.Check(t, syscall.Unmount(dir+"/namespace", syscall.MNT_DETACH))
		}
	}
	if _, err := demo.try("get configmap kept --request-timeout=2s"); err == nil {
		t.Fatal("the cluster answers with nothing running")
	}

	user.Run("get clusters")
	demo.await("get configmap kept -o name --request-timeout=5s", "configmap/kept")
	demo.startWeb()
	if now := user.Run("get machines -o name"); now != machines {
		t.Errorf("the machines were replaced: %s became %s", machines, now)
	}
	user.Run("delete cluster demo --yes --timeout 2m")
}
