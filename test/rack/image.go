//go:build linux

package rack

import (
	"cmp"
	"fmt"
	"net/netip"

	"slipway.dev/slipway/internal/host"
	"slipway.dev/slipway/internal/image"
	"slipway.dev/slipway/internal/provider/local/lan"
)

// kubeadm comes before the real one on the PATH. The user data is written for a
// machine with a kernel of its own and one address. This adds what a shared kernel
// needs, and has etcd and the kubelet use the cloud's address, by which Slipway and the cloud controller know the host.
const kubeadm = `#!/bin/bash
if [[ $1 == init || $1 == join ]]; then
  sed -i 's/restrict_oom_score_adj = false/restrict_oom_score_adj = true/' /etc/containerd/config.toml
  systemctl restart containerd
  address=$(</etc/cloud-address)
  ip -o address | grep -qF " ${address}/" || ip address add "${address}/16" dev eth0
  endpoint="\"localAPIEndpoint\":{\"advertiseAddress\":\"${address}\"}"
  sed -i "s/\"kind\":\"InitConfiguration\"/&,${endpoint}/; s/\"controlPlane\":{}/\"controlPlane\":{${endpoint}}/" /var/lib/slipway/kubeadm.yaml
  sed -i "s/\(\"node-ip\",\"value\":\"\)[0-9.]*/\1${address}/" /var/lib/slipway/kubeadm.yaml
  set -- "$@" --ignore-preflight-errors=SystemVerification,Swap,NumCPU
fi
if [[ $1 == init ]]; then
  cat >>/var/lib/slipway/kubeadm.yaml <<END

---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
failSwapOn: false
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: "0%", nodefs.inodesFree: "0%", imagefs.available: "0%"}
---
apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
conntrack: {maxPerCore: 0}
END
fi
exec /usr/local/bin/kubeadm "$@"
`

// podNetwork stands in for the one that Slipway installs, whose image is out of reach.
const podNetwork = `{"cniVersion": "1.0.0", "name": "rack", "plugins": [
  {"type": "ptp", "ipam": {"type": "host-local", "dataDir": "/run/cni", "ranges": [[{"subnet": "%s"}]], "routes": [{"dst": "0.0.0.0/0"}]}}
]}`

// prepareImage turns a local node's disk into what a cloud's image would be to the user data.
func (r *Rack) prepareImage(disk host.Disk, instance Instance, address netip.Addr) (err error) {
	mirror := fmt.Sprintf("server = %q\n[host.%[1]q]\n", r.Registry())
	for name, script := range instance.Programs {
		err = cmp.Or(err, disk.WriteFile("/usr/local/bin/"+name, 0o755, []byte(script)))
	}
	const nothing = "#!/bin/sh\n"
	for path, content := range map[string]string{
		"/etc/hosts":         fmt.Sprintf("127.0.0.1 localhost\n%s %s\n", address, instance.Name),
		"/etc/cloud-address": instance.Address,
		"/etc/resolv.conf":   fmt.Sprintf("nameserver %s\n", r.subnet.Gateway()),
		"/etc/containerd/certs.d/registry.k8s.io/hosts.toml":                               mirror,
		"/etc/containerd/certs.d/" + image.Busybox.Context().RegistryStr() + "/hosts.toml": mirror,
		"/etc/cni/net.d/00-rack.conflist":                                                  fmt.Sprintf(podNetwork, lan.PodRange(pods, address)),
		"/usr/local/sbin/kubeadm":                                                          kubeadm,
		// These would act on the kernel that the host shares.
		"/usr/local/sbin/modprobe": nothing, "/usr/local/sbin/swapoff": nothing, "/usr/local/sbin/sysctl": nothing,
	} {
		err = cmp.Or(err, disk.WriteFile(path, 0o755, []byte(content)))
	}
	return err
}
