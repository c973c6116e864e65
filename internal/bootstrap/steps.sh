#!/bin/bash
# Turns a Debian or Ubuntu host into a Kubernetes node. It is safe to run again.
set -euo pipefail
umask 022
export PATH="/usr/local/sbin:/usr/local/bin:${PATH}:/usr/sbin:/sbin"
state=/var/lib/slipway
step=start
download_mirror='' image_repository='' etcd_tag=''

# A host that must be given back as it was has its own will_change, which keeps a record.
if ! declare -F will_change >/dev/null; then will_change() { :; }; fi

say() {
  step=$1
  echo "slipway-bootstrap: ${step}"
}

report_failure() { # status
  local failing
  if [[ ${step} == *containerd ]]; then failing=containerd; elif [[ ${step} == kubeadm* ]]; then failing=$(stopped_component); fi
  if [[ -n ${failing:-} ]]; then component_log "${failing}" 5 2>&1 | cut -c -280 | sed "s/^/${failing}: /" || true; fi
  echo "slipway-bootstrap: failed with status $1 at: ${step}"
}

begin() {
  if [[ -e ${state}/done ]]; then exit 0; fi
  mkdir -p "${state}/patches"
  trap 'report_failure $?' EXIT
  say "write files"
}

finish() {
  touch "${state}/done"
  trap - EXIT
  say "done"
}

write_file() { # path mode content
  will_change "$1"
  install -D -m "$2" /dev/null "$1"
  printf %s "$3" >"$1"
}

write_encoded_file() { # path mode base64
  will_change "$1"
  install -D -m "$2" /dev/null "$1"
  printf %s "$3" | base64 -d >"$1"
}

own_address() {
  if [[ -n ${node_address:-} ]]; then echo "${node_address}" && return; fi
  local device
  device=$(ip -4 route show default | sed -n '1s/.* dev \([^ ]*\).*/\1/p')
  ip -4 -o address show dev "${device}" | sed -n '1s/.* inet \([0-9.]*\).*/\1/p'
}

name_node() {
  sed -i "s|@provider_id@|${provider_id:?}|; s|@node_ip@|$(own_address)|g" "${state}/kubeadm.yaml"
}

load_proxy() {
  if [[ -e ${state}/proxy.env ]]; then
    set -a
    # shellcheck source=/dev/null
    . "${state}/proxy.env"
    set +a
  fi
}

run_command() {
  say "run a command from the spec"
  (set +u && eval "$1")
}

use_sources() { download_mirror=$1 image_repository=$2 etcd_tag=$3; }

has() { command -v "$1" >/dev/null; }

apt_install() { # package...
  apt-get -o Acquire::Retries=5 update -q &&
    DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 -o Acquire::Retries=5 install -qy "$@"
}

# download starts again when a transfer breaks or stalls, which curl's own retry does not do in every release.
download() { # url file
  local url=$1 try
  if [[ -n ${download_mirror} ]]; then url=${download_mirror}/${1#*://}; fi
  for try in 1 2 3 4 5; do
    if curl -fsSL --connect-timeout 20 --speed-limit 1024 --speed-time "${stall_seconds:-30}" -o "$2" "${url}"; then return; fi
    if ((try < 5)); then sleep $((2 * try)); fi
  done
  echo "cannot download $1"
  return 1
}

# download_checked ends the script at a wrong checksum, which no caller may take for a network that is down.
download_checked() { # url checksums-url file
  download "$2" "$3.sums" && download "$1" "$3" || return
  if ! grep -qF "$(sha256sum <"$3" | cut -d ' ' -f 1)" "$3.sums"; then
    echo "$1 does not match its published checksum"
    rm "$3" "$3.sums"
    exit 1
  fi
  rm "$3.sums"
}

install_program() { # url path
  if [[ -x $2 ]]; then return; fi
  say "download ${2##*/}"
  local url=${1//@arch@/$(dpkg --print-architecture)}
  download_checked "${url}" "${url}.sha256" "${state}/program"
  install -D "${state}/program" "$2"
  rm "${state}/program"
}

install_tools() {
  if has curl && has iptables && has conntrack; then return; fi
  say "install packages"
  apt_install curl ca-certificates iptables conntrack
}

has_containerd() { # oldest
  has containerd && containerd --version | cut -d ' ' -f 3 | sed "s/^v//; i $1" | sort -CV
}

install_runtime() { # site containerd runc oldest old-will-do
  if has_containerd "$4"; then return; fi
  say "download containerd $2"
  local arch archive runc=$1/opencontainers/runc/releases/download/$3/runc
  arch=$(dpkg --print-architecture)
  archive=$1/containerd/containerd/releases/download/$2/containerd-static-${2#v}-linux-${arch}.tar.gz
  if download_checked "${runc}.${arch}" "${runc}.sha256sum" "${state}/runc" &&
    download_checked "${archive}" "${archive}.sha256sum" "${state}/containerd.tar.gz"; then
    mkdir -p "${state}/runtime"
    tar -xzf "${state}/containerd.tar.gz" -C "${state}/runtime"
    # containerd comes last, so that its presence proves the rest.
    install -t /usr/local/bin "${state}/runc" "${state}"/runtime/bin/{ctr,containerd-shim-runc-v2,containerd}
    rm -r "${state}"/{runc,runtime,containerd.tar.gz}
    hash -r
  elif [[ $5 == true ]]; then
    say "use the distribution's containerd, which is past its support"
    has containerd || apt_install containerd runc
  else
    return 1
  fi
}

install_network_plugins() { # site version
  if [[ -x /opt/cni/bin/loopback && -x /opt/cni/bin/bridge && -x /opt/cni/bin/portmap ]]; then return; fi
  say "download the CNI plugins $2"
  local archive
  archive=$1/containernetworking/plugins/releases/download/$2/cni-plugins-linux-$(dpkg --print-architecture)-$2.tgz
  mkdir -p /opt/cni/bin
  if download_checked "${archive}" "${archive}.sha256" "${state}/plugins.tgz"; then
    tar -xzf "${state}/plugins.tgz" --no-same-owner -C /opt/cni/bin
    rm "${state}/plugins.tgz"
  else
    apt_install containernetworking-plugins
    install -t /opt/cni/bin /usr/lib/cni/*
  fi
}

install_kubernetes() { # version release-url folder
  if [[ -x $3/kubeadm && $("$3/kubeadm" version -o short) == "$1" ]]; then return; fi
  say "download Kubernetes $1"
  local name url
  # kubeadm comes last, so that its presence proves the rest.
  for name in kubelet kubectl kubeadm; do
    url=$2/$1/bin/linux/$(dpkg --print-architecture)/${name}
    download_checked "${url}" "${url}.sha256" "$3/${name}.part"
    chmod 755 "$3/${name}.part"
    mv "$3/${name}.part" "$3/${name}"
  done
}

prepare_kernel() {
  say "prepare the kernel"
  write_file /etc/modules-load.d/kubernetes.conf 644 $'overlay\nbr_netfilter\n'
  write_file /etc/sysctl.d/90-kubernetes.conf 644 $'net.ipv4.ip_forward = 1\nnet.bridge.bridge-nf-call-iptables = 1\n'
  grep -qw overlay /proc/filesystems || modprobe overlay
  [[ -e /proc/sys/net/bridge/bridge-nf-call-iptables ]] || modprobe br_netfilter
  sysctl -q -p /etc/sysctl.d/90-kubernetes.conf
  swapoff -a
}

# The cluster's kubelet configuration names the resolver file of its first host, which this one may not have.
choose_resolver() {
  local file=/etc/resolv.conf
  if systemctl is-active --quiet systemd-resolved; then file=/run/systemd/resolve/resolv.conf; fi
  write_file "${state}/patches/kubeletconfiguration0+merge.json" 600 "{\"resolvConf\": \"${file}\"}"
}

image() { # version name
  local found
  found=$(kubeadm config images list --kubernetes-version "$1" ${image_repository:+--image-repository "${image_repository}"} | grep "/$2:") || return
  if [[ $2 == etcd && -n ${etcd_tag} ]]; then found=${found%:*}:${etcd_tag}; fi
  echo "${found}"
}

# A distribution's unit would start the distribution's containerd.
add_runtime_unit() {
  if ! systemctl cat containerd &>/dev/null; then
    write_file /etc/systemd/system/containerd.service 644 "[Unit]
After=network.target
[Service]
ExecStart=$(command -v containerd)
Type=notify
Delegate=yes
KillMode=process
Restart=always
TasksMax=infinity
LimitNOFILE=1048576
[Install]
WantedBy=multi-user.target
"
  elif [[ -x /usr/local/bin/containerd ]]; then
    write_file /etc/systemd/system/containerd.service.d/slipway.conf 644 $'[Service]\nExecStart=\nExecStart=/usr/local/bin/containerd\n'
  fi
}

start_runtime() { # version shared-kernel mirror
  say "start containerd"
  local pause hosts
  pause=$(image "$1" pause)
  hosts=/etc/containerd/certs.d/${pause%%/*}/hosts.toml
  # The provider's mirror goes before any of the user's.
  if [[ -n $3 ]] && ! grep -qsF "\"$3\"" "${hosts}"; then
    write_file "${hosts}" 644 "[host.\"$3\"]"$'\n  capabilities = ["pull", "resolve"]\n'"$(cat "${hosts}" 2>/dev/null)"$'\n'
  fi
  write_file /etc/containerd/config.toml 644 "version = 2
root = \"${containerd_root:-/var/lib/containerd}\"
[plugins.\"io.containerd.grpc.v1.cri\"]
  sandbox_image = \"${pause}\"
  restrict_oom_score_adj = $2
  [plugins.\"io.containerd.grpc.v1.cri\".cni]
    bin_dir = \"/opt/cni/bin\"
  [plugins.\"io.containerd.grpc.v1.cri\".registry]
    config_path = \"/etc/containerd/certs.d\"
  [plugins.\"io.containerd.grpc.v1.cri\".containerd.runtimes.runc]
    runtime_type = \"io.containerd.runc.v2\"
    options = { SystemdCgroup = true }
"
  # shellcheck disable=SC2016 # systemd expands the variable.
  write_file /etc/systemd/system/kubelet.service 644 '[Unit]
After=containerd.service
StartLimitIntervalSec=0
[Service]
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
ExecStart=/usr/local/bin/kubelet --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --kubeconfig=/etc/kubernetes/kubelet.conf --config=/var/lib/kubelet/config.yaml $KUBELET_KUBEADM_ARGS
Restart=always
RestartSec=1
[Install]
WantedBy=multi-user.target
'
  # The drop-in of kubeadm's package would start that package's kubelet, of whatever version.
  write_file /etc/systemd/system/kubelet.service.d/10-kubeadm.conf 644 ''
  add_runtime_unit
  systemctl daemon-reload
  systemctl enable --quiet containerd kubelet
  systemctl restart containerd
}

import_images() { # folder
  local archive
  for archive in "$1"/*.tar; do
    if [[ ! -e ${archive} ]]; then return; fi
    say "import images"
    ctr -n k8s.io images import "${archive}" >/dev/null
    rm "${archive}"
  done
  # The kubelet must not collect an image that no registry has.
  ctr -n k8s.io images list -q 'name~=^slipway.local/' | xargs -r -I{} ctr -n k8s.io images label {} io.cri-containerd.pinned=pinned >/dev/null
}

add_folder() { will_change "$1" && install -d -m 700 "$1"; }

# In a rotation, the API server also sends the word of the other CA, so that those who know only that one accept it.
bridge_authorities() { # arguments by which kubeadm makes its certificate
  if [[ ! -e ${state}/cross-signed.crt ]]; then return; fi
  say "make the API server's certificate"
  local kubelet=/var/lib/kubelet/pki
  install -D -m 600 "${state}/kubelet-client.pem" "${kubelet}/kubelet-client-first.pem"
  ln -sf "${kubelet}"/kubelet-client-{first,current}.pem
  kubeadm "$@" --config "${state}/kubeadm.yaml"
  cat "${state}/cross-signed.crt" >>/etc/kubernetes/pki/apiserver.crt
  rm "${state}"/{cross-signed.crt,kubelet-client.pem}
}

run_kubeadm() { # init|join flags...
  if [[ -e ${state}/kubeadm-done ]]; then return; fi
  say "kubeadm $1"
  # After an interrupted run, kubeadm goes on from what is there. A reset could erase etcd.
  if [[ -e ${state}/kubeadm-started ]]; then
    sed -i 's/,"ignorePreflightErrors":\[[^]]*\]//' "${state}/kubeadm.yaml"
    set -- "$@" --ignore-preflight-errors=all
  fi
  touch "${state}/kubeadm-started"
  kubeadm "$@" --config "${state}/kubeadm.yaml" || return
  touch "${state}/kubeadm-done"
}

# If the API answers on this host, only the way to it through the endpoint was slow, and init can go on from there.
init_cluster() {
  local _
  for _ in 1 2 3; do
    if run_kubeadm init --skip-token-print; then return; fi
    curl -sk -m 10 --noproxy '*' -o /dev/null https://127.0.0.1:6443/livez || break
  done
  return 1
}

publish_coredns_image() { # version node annotation
  say "annotate the node"
  local image _
  image=$(image "$1" coredns)
  for _ in {1..30}; do
    if kubectl --kubeconfig /etc/kubernetes/admin.conf annotate --overwrite node "$2" "$3=${image}"; then return; fi
    sleep 2
  done
  return 1
}
