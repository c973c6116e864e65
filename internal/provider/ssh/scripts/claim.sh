#!/bin/bash
# What Slipway asks of a host. Each call is sent with all the functions of this folder.
set -euo pipefail
umask 022
export PATH="/usr/local/sbin:/usr/local/bin:${PATH}:/usr/sbin:/sbin" LC_ALL=C

# All that Slipway knows of a host is in this folder, which is made first and removed last.
claim=/var/lib/slipway-claim

has() { command -v "$1" >/dev/null; }

refuse() { echo "$1" >&2 && exit 1; }

# take_turn keeps other calls out until this one ends. It locks a folder that is there already, so it leaves no file.
take_turn() {
  exec 9</var/lib
  flock -w 20 9 || refuse "another call has been at work for too long"
}

is_owner() { [[ -e ${claim}/owner && $(<"${claim}/owner") == "$1" ]]; }

own() { # owner
  take_turn
  is_owner "$1" || refuse "the host is no longer this machine's"
}

# print_claim prints the facts that say whose the host is. It needs no turn, since it reads only files that are whole.
print_claim() {
  local name text
  if [[ ! -e ${claim}/owner ]]; then return; fi
  for name in tags mark; do
    if text=$(cat "${claim}/${name}" 2>/dev/null); then echo "${name} ${text}"; fi
  done
}

put_mark() { # owner text
  take_turn
  if is_owner "$1"; then
    printf %s "$2" >"${claim}/mark.part"
    sync "${claim}/mark.part"
    mv "${claim}/mark.part" "${claim}/mark"
  fi
  print_claim
}

# survey prints facts, one on each line: a name, a space and the value.
survey() {
  local tool mark address
  read -r _ _ address _ <<<"${ssh_connection:-}"
  echo "arch $(uname -m)"
  for tool in systemctl systemd-run ip tar gzip find findmnt flock curl; do has "${tool}" || echo "missing ${tool}"; done
  has nft || has iptables || echo "missing nft"
  [[ -d /run/systemd/system ]] || echo "missing systemd"
  has containerd && echo "runtime $(containerd --version | cut -d ' ' -f 3)"
  grep -qw overlay /proc/filesystems || modprobe -qn overlay 2>/dev/null || echo "missing-module overlay"
  [[ -e /proc/sys/net/bridge/bridge-nf-call-iptables ]] || modprobe -qn br_netfilter 2>/dev/null || echo "missing-module br_netfilter"
  [[ -e /sys/fs/cgroup/cgroup.controllers ]] || echo cgroup-v1
  [[ -x /opt/cni/bin/loopback && -x /opt/cni/bin/ptp ]] && echo plugins
  { ip -4 -o address show to "${address}" 2>/dev/null || true; } | sed -n '1s/.* inet \([0-9./]*\).*/address \1/p'
  [[ -e /etc/kubernetes/kubelet.conf || -n $(find /var/lib/etcd/ -mindepth 1 -maxdepth 1 ! -name lost+found 2>/dev/null) ]] && echo node
  grep -qsxE 'containerd-shim|conmon' /proc/[0-9]*/comm && echo containers
  if [[ ! -e ${claim}/owner ]]; then return 0; fi
  take_turn
  systemctl is-active --quiet slipway-reset && echo resetting
  print_claim
  for mark in supplied started member; do [[ -e ${claim}/${mark} ]] && echo "${mark}"; done
  [[ -e ${claim}/reset.log ]] && echo "reset-log $(tail -n 1 "${claim}/reset.log")"
  return 0
}

# answers prints "yes" if something on the host's link has an address.
answers() { # address
  curl -s -m 1 --noproxy '*' -o /dev/null "http://$1:6443" || true
  if ip neighbour show to "$1" | grep -q REACHABLE || [[ -n $(ip -o address show to "$1") ]]; then echo yes; fi
}

take() { # owner tags
  take_turn
  if [[ ! -e ${claim}/owner ]]; then
    install -d -m 700 "${claim}"
    printf %s "$2" >"${claim}/tags"
    printf %s "$1" >"${claim}/owner.part"
    sync "${claim}"/*
    mv "${claim}/owner.part" "${claim}/owner"
  fi
  survey
}

release() { # owner
  take_turn
  if ! is_owner "$1"; then return; fi
  if [[ -e ${claim}/started ]]; then refuse "the host has not been reset"; fi
  end_upload
  find "${claim}" -mindepth 1 ! -path "${claim}/owner" ! -path "${claim}/tags" -delete
  rm "${claim}/owner" "${claim}/tags"
  rmdir "${claim}"
}

# end_upload stops any other, whose sender may have died without a word, and keeps new ones out.
end_upload() {
  exec 8<"${claim}"
  if flock -n 8; then return; fi
  if [[ -e ${claim}/receiver ]]; then kill "$(<"${claim}/receiver")" || true; fi
  flock -w 10 8 || refuse "an upload will not end"
}

# receive runs the program that reads an upload, and lets other calls in meanwhile.
receive() { # owner command...
  own "$1"
  end_upload
  mkdir -p "${claim}/root" "${claim}/images"
  "${@:2}" <&0 9<&- &
  echo $! >"${claim}/receiver"
  exec 9<&-
  local status=0
  wait $! || status=$?
  rm "${claim}/receiver"
  return "${status}"
}

receive_programs() { receive "$1" tar -x -m -C "${claim}/root"; }

receive_images() { # owner name
  receive "$1" dd bs=1M status=none of="${claim}/images/$2.part"
  mv "${claim}/images/$2.part" "${claim}/images/$2.tar"
}

# add_image puts an image on a host that is a node already.
add_image() { own "$1" && exec 9<&- && ctr -n k8s.io images import - && ctr -n k8s.io images label "$2" io.cri-containerd.pinned=pinned; }

installed_version() { if [[ -x /usr/local/bin/kubelet && -x /usr/local/bin/kubectl ]]; then /usr/local/bin/kubeadm version -o short 2>/dev/null || true; fi; }

list_images() { # version repository
  PATH=${claim}/root/usr/local/bin:${PATH} kubeadm config images list --kubernetes-version "$1" ${2:+--image-repository "$2"}
}

mark_supplied() { own "$1" && sync -f "${claim}" && touch "${claim}/supplied"; }

print_log() { own "$1" && if [[ -e ${claim}/log ]]; then tail -c 1000000 "${claim}/log"; fi; }

run_script() { own "$1" && eval "$2"; }

# save_script writes a script that makes a call, for a unit to run when the connection is long gone.
save_script() { # name call
  printf '%s\n%s\n' "${library:?}" "$2" >"${claim}/$1.part"
  mv "${claim}/$1.part" "${claim}/$1"
}
