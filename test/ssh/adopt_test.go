//go:build linux

package ssh_test

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"slipway.dev/slipway/test/lab"
)

// ownPodNetwork stands for the DaemonSet of the user's pod network, which serves each host.
const ownPodNetwork = `mkdir -p /etc/cni/net.d && echo '{"cniVersion": "1.0.0", "name": "own", "plugins": [{"type": "bridge", "bridge": "own0", "isDefaultGateway": true, "ipMasq": true,
  "ipam": {"type": "host-local", "subnet": "10.244.%d.0/24"}}]}' >/etc/cni/net.d/10-own.conflist`

// runKubeadm makes a cluster of some hosts as kubeadm's guide does, behind a balancer over all hosts.
func (r *room) runKubeadm(first *server, workers ...*server) kubernetes.Interface {
	endpoint := netip.AddrPortFrom(r.subnet.Gateway(), 8443).String()
	listener := lab.Must(r.network.Listen(r.t.Context(), endpoint))
	r.t.Cleanup(func() { listener.Close() })
	go lab.Forward(r.t.Context(), listener, func() []string {
		return strings.Split(strings.ReplaceAll(addresses(r.hosts...), ",", ":6443,")+":6443", ",")
	})
	for i, s := range r.hosts {
		s.run(fmt.Sprintf(ownPodNetwork, i))
	}
	const lenient = " --ignore-preflight-errors=SystemVerification,Swap,NumCPU"
	prepare := fmt.Sprintf(lab.PlainNode, r.registry()) + "echo 1 >/proc/sys/net/ipv4/ip_forward\n"
	first.run(prepare + fmt.Sprintf(`cat >/root/kubeadm.yaml <<END
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: %s
controlPlaneEndpoint: %s
networking: {podSubnet: 10.244.0.0/16}
etcd: {local: {dataDir: /srv/etcd}}
apiServer: {extraArgs: [{name: event-ttl, value: 2h}]}%s
END
kubeadm init --config /root/kubeadm.yaml`, oldVersion, endpoint, lab.SharedKernel) + lenient)
	join := strings.TrimSpace(first.run("kubeadm token create --print-join-command"))
	for _, s := range workers {
		s.run(prepare + join + lenient)
	}
	config := lab.Must(clientcmd.RESTConfigFromKubeConfig([]byte(first.run("cat /etc/kubernetes/admin.conf"))))
	config.Timeout = 10 * time.Second
	return kubernetes.NewForConfigOrDie(config)
}

func TestAClusterOfPlainKubeadmIsAdoptedUpgradedAndDeleted(t *testing.T) {
	lab.Sample(t, 6)
	r := newRoom(t, withOldKubernetes, withOldKubernetes, withOldKubernetes, bare)
	api := r.runKubeadm(r.hosts[0], r.hosts[1:3]...)
	lab.AwaitPods(t, api)
	adopt := func(hosts ...*server) string {
		return fmt.Sprintf("adopt rack --provider ssh --hosts %s --ssh-key %s --timeout 3m", addresses(hosts...), r.keyFile)
	}
	_, err := r.Try("%s", adopt(r.hosts[:2]...))
	lab.AssertContains(t, fmt.Sprint(err), "none of the hosts is Node host-2")

	lives, stop := lab.Lives(t, api), lab.KeepWriting(t, api)
	t.Log(r.Run("%s --dry-run", adopt(r.hosts...)))
	r.Run("%s", adopt(r.hosts...))
	r.Run("adopt rack --undo")
	for _, s := range r.hosts {
		s.run("! ls -d /var/lib/slipway-claim*")
	}
	r.Run("%s", adopt(r.hosts...))
	if diff := cmp.Diff(lives, lab.Lives(t, api)); diff != "" || stop() > 0 {
		t.Errorf("the adoption has disturbed the cluster: %s", diff)
	}

	stop = lab.KeepWriting(t, api)
	r.Run("upgrade cluster rack --version %s --timeout 15m", newVersion)
	stop()
	nodes := lab.Must(api.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})).Items
	for _, node := range nodes {
		if node.Status.NodeInfo.KubeletVersion != newVersion || len(nodes) != 3 {
			t.Errorf("Node %s, one of %d, runs %s", node.Name, len(nodes), node.Status.NodeInfo.KubeletVersion)
		}
	}
	servers := lab.Must(api.CoreV1().Pods(metav1.NamespaceSystem).List(t.Context(), metav1.ListOptions{LabelSelector: "component=kube-apiserver"})).Items
	lab.AssertContains(t, fmt.Sprint(servers[0].Spec.Containers[0].Command), "--event-ttl=2h")

	lab.AssertContains(t, r.Run("delete cluster rack --yes --timeout 4m"), "Kept", "packages")
	for _, s := range r.hosts {
		if left := s.run(`find /etc/kubernetes /var/lib/etcd /srv/etcd /var/lib/slipway-claim -type f 2>/dev/null; cat /proc/[0-9]*/comm | grep -E 'kube|etcd|pause|coredns'; true`); left != "" {
			t.Errorf("%s still has:\n%s", s.name, left)
		}
	}
}
