#!/bin/bash
# For a host that kubeadm made a node before Slipway came. There is no journal of that.

print_file() { cat "$1"; }

# describe_node prints facts, as survey does.
describe_node() {
  local path
  survey
  if systemd-detect-virt --quiet --container; then echo shared-kernel; fi
  for path in /etc/kubernetes/manifests/*; do
    if [[ -e ${path} ]]; then echo "static-pod ${path##*/}"; fi
  done
}

adopt_node() { # owner tags
  take_turn
  if [[ ! -e ${claim}/owner ]]; then
    install -d -m 700 "${claim}"
    touch "${claim}"/{adopted,supplied,started}
  fi
  exec 9<&-
  take "$1" "$2"
}

# disown_node leaves the node as it is.
disown_node() { # owner
  take_turn
  if is_owner "$1" && [[ -e ${claim}/adopted ]]; then
    mv "${claim}" "${claim}.gone"
  fi
  rm -rf "${claim}.gone"
}

# reset_adopted has kubeadm undo its own work. Its etcd member is Slipway's to remove, and may be the last.
reset_adopted() {
  local manifest=/etc/kubernetes/manifests/etcd.yaml data
  # The reset removes the manifest, and this may be run again.
  if [[ -e ${manifest} ]]; then sed -n 's/^ *- --data-dir=//p' "${manifest}" >"${claim}/etcd-data"; fi
  stop_units kubelet
  timeout 120 kubeadm reset --force --skip-phases remove-etcd-member
  find /var/lib/etcd/ -mindepth 1 -maxdepth 1 ! -name lost+found -exec rm -rf --one-file-system {} + 2>/dev/null || true
  if [[ -e ${claim}/etcd-data ]]; then
    while read -r data; do rm -rf --one-file-system -- "${data:?}/member"; done <"${claim}/etcd-data"
  fi
  # Some runtimes leave a pod's sandbox running, and a pool takes no host that runs containers.
  if has ctr; then
    ctr -n k8s.io tasks list -q | xargs -r ctr -n k8s.io tasks delete --force || true
    ctr -n k8s.io containers list -q | xargs -r ctr -n k8s.io containers delete || true
  fi
  systemctl disable --quiet kubelet || true
  : >"${claim}/chains"
  if has nft; then nft list tables | grep -v ' kube-proxy$' || true; fi >"${claim}/tables"
  if has nft; then list_chains >>"${claim}/tables"; fi
  remove_rules
}
