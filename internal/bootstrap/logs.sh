# shellcheck shell=bash
# Reads the logs of a node's components, on its host.

component_log() { # component lines
  local newest
  case $1 in
  kubelet | containerd) journalctl --no-pager -q -o cat -n "$2" -u "$1" ;;
  audit) tail -n "$2" /var/log/kubernetes/audit/audit.log ;;
  *)
    # shellcheck disable=SC2012 # The kubelet makes these names.
    newest=$(ls -tr /var/log/pods/kube-system_"$1"-*/"$1"/*.log 2>/dev/null | tail -n 1) || true
    tail -n "$2" "${newest:?no such pod has run on this machine}" | cut -d ' ' -f 4-
    ;;
  esac
}

# stopped_component names the first static pod that has started and does not run, or else the kubelet.
stopped_component() {
  local name
  for name in etcd kube-apiserver kube-controller-manager kube-scheduler; do
    if compgen -G "/var/log/pods/kube-system_${name}-*/*/*.log" >/dev/null && ! grep -qsx "${name:0:15}" /proc/[0-9]*/comm; then
      echo "${name}" && return 0 # In a trap, a bare return has the status that sprang it.
    fi
  done
  echo kubelet
}
