#!/bin/bash
# Makes a claimed host a node.

# Where Kubernetes and containerd write, which the bootstrap script does not say.
node_paths=(
  /etc/kubernetes /etc/cni/net.d /opt/cni/bin /opt/containerd /usr/libexec/kubernetes
  /var/lib/slipway /var/lib/kubelet /var/lib/etcd /var/lib/cni /var/log/pods /var/log/containers
  /run/cni /run/xtables.lock /etc/systemd/system/multi-user.target.wants/{containerd,kubelet}.service
  # These folders may be made empty, and what others put in them must stay. So only a name in each is recorded.
  {/lib/modules,/run/netns,/etc/ssl/certs}/.slipway
)
kernel_settings=(
  net/ipv4/ip_forward net/ipv4/conf/all/route_localnet net/bridge/bridge-nf-call-iptables net/netfilter/nf_conntrack_max
  vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops kernel/keys/root_maxkeys kernel/keys/root_maxbytes
)
# The pods' routes carry this number, by which they are found again.
route_protocol=211

remember_state() {
  local setting unit
  mount_points >"${claim}/mounts"
  for setting in "${kernel_settings[@]}"; do
    if [[ -w /proc/sys/${setting} ]]; then echo "${setting} $(<"/proc/sys/${setting}")"; fi
  done >"${claim}/kernel"
  for unit in containerd kubelet; do
    if [[ $(systemctl is-active "${unit}") == activ* ]]; then echo "${unit}"; fi
  done >"${claim}/units"
  sed '1d; s/ .*//' /proc/swaps >"${claim}/swaps" || true
  if has nft; then nft list tables && list_chains; fi >"${claim}/tables"
  { nft list chains; iptables-save; iptables-legacy-save; } 2>/dev/null | grep -oE "${chains}[^ ]*" | sort -u >"${claim}/chains" || true
}

add_unit() { # name script stop-script
  local unit=/etc/systemd/system/$1.service
  will_change "${unit}" "/etc/systemd/system/multi-user.target.wants/$1.service"
  printf '%s\n' '[Unit]' 'Wants=network-online.target' 'After=network-online.target' '[Service]' \
    "ExecStart=/bin/bash ${claim}/$2" "${@:3}" '[Install]' 'WantedBy=multi-user.target' >"${unit}"
  systemctl enable --quiet "$1"
  systemctl start --no-block "$1" 9<&-
}

# start reads an archive with the machine's settings, user-data and private.tar.gz.
start() { # owner
  own "$1"
  if [[ ! -e ${claim}/started ]]; then
    tar -xz -m -C "${claim}"
    save_script node.sh run_node
    remember_state
    sync -f "${claim}"
    touch "${claim}/started"
    add_unit slipway-node node.sh "StandardOutput=append:${claim}/log" Environment=HOME=/var/lib/slipway
  fi
  survey
}

install_supplies() {
  local file
  if [[ -e ${claim}/installed ]]; then return; fi
  will_change "${node_paths[@]}"
  # A containerd that was here keeps its own folders, and what is in them.
  will_change "${containerd_root:?}" /run/containerd /run/nri
  mkdir -p "${claim}/root" "${claim}/images" # A host that has all that it needs was sent nothing.
  tar -xzf "${claim}/private.tar.gz" -C "${claim}/root"
  while IFS= read -r -d '' file; do
    will_change "/${file}"
    mkdir -p "/${file%/*}"
    mv -fT "${claim}/root/${file}" "/${file}"
    if has restorecon; then restorecon "/${file}"; fi
  done < <(find "${claim}/root" -type f -printf '%P\0')
  touch "${claim}/installed"
  rm "${claim}/private.tar.gz"
}

# route_pods reaches the other hosts' pods directly, and lets this host's out under its address.
route_pods() {
  if [[ -z ${pods:-} ]]; then return; fi
  local device
  device=$(device_of "${node_address:?}")
  echo 1 >/proc/sys/net/ipv4/ip_forward
  # No route can go by way of this host's other addresses, or of its link's broadcast.
  grep -vwFf <(ip -4 route show table local | cut -d ' ' -f 2 | sed 's/^/via /') "${claim}/routes" |
    sed "s/.*/route replace & dev ${device} onlink proto ${route_protocol}/" | ip -force -batch -
  if has nft; then
    nft list table ip slipway &>/dev/null ||
      nft "add table ip slipway; add chain ip slipway out { type nat hook postrouting priority 101; }; add rule ip slipway out ip saddr ${pods} ip daddr != ${pods} masquerade"
  elif iptables -w -t nat -N SLIPWAY-MASQUERADE 2>/dev/null; then
    iptables -w -t nat -A SLIPWAY-MASQUERADE -s "${pods}" ! -d "${pods}" -j MASQUERADE
    iptables -w -t nat -A POSTROUTING -j SLIPWAY-MASQUERADE
  fi
}

load_settings() {
  set -a
  # shellcheck source=/dev/null
  . "${claim}/settings"
  set +a
}

# run_node runs at each boot. The bootstrap script does its work only once.
run_node() {
  trap 'echo "slipway-bootstrap: failed with status $? at: prepare the host"' EXIT
  load_settings
  install_supplies
  until [[ -n $(device_of "${node_address}") ]]; do sleep 1; done # DHCP may be later than the target.
  route_pods
  if [[ ${shared_kernel:?} == false ]]; then swapoff -a; fi
  trap - EXIT
  export -f will_change
  bash "${claim}/user-data"
  # A network manager or a firewall that reloads drops what it does not know.
  while [[ -n ${pods:-} ]] && sleep 30; do route_pods || true; done
}
