//go:build linux

package aws_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/versions"
	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/rack"
)

// stockCluster brings the pod network's one file, since flannel's image is out of reach. Its worker has the rack's virtual type.
const stockCluster = `
apiVersion: v1
kind: Secret
metadata: {name: licence}
stringData: {key: a-secret-of-the-users}
---
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata: {name: shop}
spec:
  version: ` + rack.Version + `
  provider: {aws: {region: %[1]s, iam: {pullFromECR: true}}}
  clusterNetwork: {cni: none%[3]s}
  controlPlane:
    bootstrap: {preKubeadmCommands: ["install -D /bin/true /usr/local/libexec/credential-providers/ecr-credential-provider"]}
  workers:
    - name: stock
      replicas: 1
      failureDomain: %[1]sb
      provider: {aws: {instanceType: ` + virtualType + `}}
      healthCheck: {nodeStartupTimeoutSeconds: 0, nodeNotReadyTimeoutSeconds: 0}
      bootstrap:
        downloadMirror: ` + rack.MirrorURL + `
        registryMirrors: [{registry: registry.k8s.io, endpoints: ["%[2]s"]}, {registry: slipway.local, endpoints: ["%[2]s"]}]
        files:
          - {path: /etc/licence, contentFrom: {secret: {name: licence, key: key}}}
          - path: /etc/cni/net.d/10-bridge.conflist
            content: '{"cniVersion": "1.0.0", "name": "bridge", "plugins": [{"type": "bridge", "isDefaultGateway": true, "ipam": {"type": "host-local", "subnet": "10.244.200.0/24"}}]}'
        postKubeadmCommands:
          - 'echo "facts: $(stat -fc %%T /sys/fs/cgroup) $(stat -c %%a /etc/licence) $(wc -c </etc/licence)"'
`

// guarded has a server that only pods with a label may reach.
const guarded = `
{apiVersion: v1, kind: Pod, metadata: {name: server, labels: {app: server}}, spec: {containers: [
  {name: server, image: slipway.local/busybox, command: [sh, -c, "echo hello >/tmp/index.html && exec httpd -f -p 8080 -h /tmp"]}]}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: server}
spec: {podSelector: {matchLabels: {app: server}}, ingress: [{from: [{podSelector: {matchLabels: {run: friend}}}]}]}
`

func TestAStockVirtualMachineBecomesANodeFromTheUserDataAlone(t *testing.T) {
	rack.StockImage(t)
	needRealNodes(t)
	c := newCloud(t, plainAWS)
	t.Setenv("AWS_ENDPOINT_URL_SECRETS_MANAGER", "http://"+secretsAddress)
	user, hosts := c.user(), c.startRack(rack.Program{Image: versions.Of(rack.Version).Image("networking/kube-network-policies"), Binary: "netpol"})
	hosts.Serve(secretsAddress, httputil.NewSingleHostReverseProxy(lab.Must(url.Parse(c.URL))))
	hosts.ServeMirror(map[string]string{
		"/artifacts.k8s.io/binaries/cloud-provider-aws/v1.37.0/linux/amd64/ecr-credential-provider-linux-amd64": rack.Programs(t) + "/ecr-credential-provider",
	})
	user.Apply(fmt.Sprintf(stockCluster, c.Region, hosts.Registry(), ""), "--wait=false")
	user.Await("why cluster shop", "until the cloud controller has found its host")
	path, config := user.SaveKubeconfig("kubeconfig shop")
	api, run := kubernetes.NewForConfigOrDie(config), lab.Kubectl(t, path)
	kubectl := func(commandLine string) string {
		t.Helper()
		output, err := run("", strings.Fields(commandLine)...)
		if err != nil {
			t.Log(run("", "get", "events,pods", "-A", "-o", "wide"))
			t.Fatal(err)
		}
		return output
	}
	// An emulated processor is slow.
	for deadline := time.Now().Add(20 * time.Minute); !v1alpha1.IsReady(user.Cluster("shop")); time.Sleep(5 * time.Second) {
		_ = rack.InitializeNodes(t, api, map[string]string{}) // It is tried again.
		if why := user.Run("why cluster shop"); time.Now().After(deadline) || strings.Contains(why, "script failed") {
			t.Fatal(why)
		}
	}
	worker := user.Machines("-l !" + v1alpha1.ControlPlaneLabel)[0]
	kubectl("wait node/" + worker.Name + " --for=condition=Ready --timeout=3m")
	node := lab.Must(api.CoreV1().Nodes().Get(ctx, worker.Name, metav1.GetOptions{}))
	if info := node.Status.NodeInfo; !strings.HasSuffix(info.KernelVersion, "-cloud-amd64") || !strings.HasPrefix(info.ContainerRuntimeVersion, "containerd://2.") {
		t.Errorf("it runs %s and %s", info.KernelVersion, info.ContainerRuntimeVersion)
	}
	lab.AssertContains(t, user.Run("logs machine %s", worker.Name), "install packages", "download containerd", "download the CNI plugins", "facts: cgroup2fs 600 21")
	script := lab.Must(io.ReadAll(lab.Must(gzip.NewReader(bytes.NewReader(c.userData(worker.Status.Ledger.ID("host")))))))
	if bytes.Contains(script, []byte("a-secret-of-the-users")) || c.count("secret") != 0 {
		t.Errorf("the Secret's value is in the user data, or %d secrets are left", c.count("secret"))
	}

	// The rack's own kernel cannot pass packets to a program, so this is where policies are seen to be enforced.
	user.Apply(fmt.Sprintf(stockCluster, c.Region, hosts.Registry(), ", networkPolicy: true"), "--timeout=3m")
	lab.Must(run(guarded, "apply", "-f", "-"))
	kubectl("wait -n kube-system pod -l k8s-app=network-policies --field-selector spec.nodeName=" + worker.Name + " --for=condition=Ready --timeout=8m")
	kubectl("wait pod/server --for=condition=Ready --timeout=5m")
	fetch := "timeout 5 wget -qO - http://" + kubectl("get pod server -o jsonpath={.status.podIP}") + ":8080"
	// The stranger waits for the policy to take hold, and the friend then shows that the server still answers.
	for _, visit := range [][2]string{{"stranger", "while " + fetch + "; do sleep 2; done"}, {"friend", "until " + fetch + "; do sleep 2; done"}, {"late-stranger", "! " + fetch}} {
		lab.Must(run("", "run", visit[0], "--image=slipway.local/busybox", "--restart=Never", "--", "sh", "-c", visit[1]))
		kubectl("wait pod/" + visit[0] + " --for=jsonpath={.status.phase}=Succeeded --timeout=4m")
	}
	user.Run("delete cluster shop --yes --timeout 5m")
}
