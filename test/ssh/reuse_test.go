//go:build linux

package ssh_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/test/lab"
)

// owned is what a host's owner has put where Kubernetes writes too.
const owned = `
mkdir -p /etc/cni/net.d /etc/containerd /var/lib/etcd/lost+found /srv/data
echo mine >/etc/cni/net.d/README
echo 'version = 2 # mine' >/etc/containerd/config.toml
systemctl restart containerd
echo precious >/srv/data/file
iptables -t nat -A POSTROUTING -s 192.0.2.0/24 -j MASQUERADE
iptables -N CNI-ADMIN
iptables -A FORWARD -j CNI-ADMIN
ip route add blackhole 192.0.2.0/24
`

func TestHostsBecomeOneClusterAndThenAnother(t *testing.T) {
	r := newRoom(t, bare, withContainerd, withKubernetes)
	first, second, third := r.hosts[0], r.hosts[1], r.hosts[2]
	if _, err := first.try("command -v containerd kubeadm runc iptables"); err == nil {
		t.Fatal("the bare host is not bare")
	}
	second.run(owned)
	third.run("ip address add " + r.virtualIP(2) + "/24 dev eth0") // No route can go by way of a second address.
	assertAsBefore := r.remember()

	r.Run("create cluster one --provider ssh --hosts %s --ssh-key %s --virtual-ip %s --shared-kernel --workers 2 --timeout 8m",
		addresses(r.hosts...), r.keyFile, r.virtualIP(0))
	assertPodsReachEachOther(t, r)
	// A volume that is still mounted at the delete keeps its data.
	second.run("mkdir -p /var/lib/kubelet/pods/x/volume && mount --bind /srv/data /var/lib/kubelet/pods/x/volume")
	r.Run("delete cluster one --yes --timeout 4m")
	assertAsBefore()

	// Now in other roles, of an older release than one has, as a user with sudo, and through a jump host.
	r.Run("create cluster two --provider ssh --hosts %s --ssh-key %s --virtual-ip %s --shared-kernel --workers 2 --timeout 8m --version %s --ssh-user admin --jump-host guest@%s",
		addresses(third, first, second), r.keyFile, r.virtualIP(1), oldVersion, second.address)
	versions := lab.Must(kubectlOf(t, r.User, "two")("get nodes -o jsonpath={.items[*].status.nodeInfo.kubeletVersion}"))
	if strings.Count(versions, oldVersion) != 3 {
		t.Errorf("the nodes are of %s", versions)
	}
	r.Run("etcd snapshot two %s/snapshot", r.dir) // Its port-forward has to find the way too.
	r.Run("etcd restore two %s/snapshot --yes --timeout 6m", r.dir)
	restored := r.Machines("-l " + v1alpha1.ControlPlaneLabel + " --cluster two")[0].Name
	lab.AssertContains(t, r.Run("logs machine %s --of kubelet", restored), restored)
	r.Run("delete cluster two --yes --timeout 4m")
	assertAsBefore()
}

func assertPodsReachEachOther(t *testing.T, r *room) {
	for _, s := range r.hosts {
		s.run(fmt.Sprintf("ctr -n k8s.io images pull --plain-http %[1]s/busybox:latest && ctr -n k8s.io images tag %[1]s/busybox:latest slipway.local/busybox:latest",
			strings.TrimPrefix(r.registry(), "http://")))
	}
	kubectl, machines := kubectlOf(t, r.User, "one"), r.Machines("")
	run := func(format string, args ...any) string {
		output, err := kubectl(fmt.Sprintf(format, args...))
		lab.Check(t, err)
		return output
	}
	run("wait --for=create serviceaccount/default --timeout=3m")
	for i, name := range []string{"client", "server"} {
		run(`run %s --image=slipway.local/busybox --image-pull-policy=Never --port 80 --expose --overrides={"spec":{"nodeName":%q,"terminationGracePeriodSeconds":0}} -- httpd -f -h /etc`,
			name, machines[i].Name)
	}
	run("wait --for=condition=Ready pod --all --timeout=3m")
	lab.Eventually(t, func() error {
		time.Sleep(time.Second)
		_, err := kubectl("exec client -- wget -qO- http://server.default.svc.cluster.local/protocols")
		return err
	})
	run("exec server -- wget -qO- %s/v2/", r.registry()) // The gateway has no route to pods.
}
