package lab

// PlainNode is a script that gives a host of the labs what kubeadm's packages and its guide would: a runtime and a kubelet unit.
// Its one argument is the registry that has Kubernetes' images.
const PlainNode = `
mkdir -p /etc/containerd/certs.d/registry.k8s.io /etc/containerd/certs.d/slipway.local
for registry in registry.k8s.io slipway.local; do printf 'server = "%[1]s"\n[host."%[1]s"]\n' >/etc/containerd/certs.d/${registry}/hosts.toml; done
cat >/etc/containerd/config.toml <<END
version = 2
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "$(/usr/local/bin/kubeadm config images list --kubernetes-version "$(/usr/local/bin/kubeadm version -o short)" | grep /pause:)"
  restrict_oom_score_adj = true
  registry.config_path = "/etc/containerd/certs.d"
  containerd.runtimes.runc = {runtime_type = "io.containerd.runc.v2", options = {SystemdCgroup = true}}
END
unit() { printf '[Unit]\nStartLimitIntervalSec=0\n[Service]\n%%b\nRestart=always\nRestartSec=1\n[Install]\nWantedBy=multi-user.target\n' "$2" >"/etc/systemd/system/$1.service"; }
unit containerd 'ExecStart=/usr/local/bin/containerd\nType=notify\nDelegate=yes\nKillMode=process'
unit kubelet 'EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env\nExecStart=/usr/local/bin/kubelet --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --kubeconfig=/etc/kubernetes/kubelet.conf --config=/var/lib/kubelet/config.yaml $KUBELET_KUBEADM_ARGS'
systemctl daemon-reload
systemctl enable --quiet containerd kubelet
systemctl restart containerd
`

// SharedKernel follows an InitConfiguration, on a host that is no machine of its own.
const SharedKernel = `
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
`
