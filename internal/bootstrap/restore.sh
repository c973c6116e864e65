# shellcheck shell=bash disable=SC2154
# Starts etcd from a snapshot. It follows steps.sh, and uses its variables.

in_container() { # image command...
  ctr -n k8s.io run --rm --net-host --cgroup '' --mount "type=bind,src=${state},dst=/restore,options=rbind:rw" "$1" restore "${@:2}" </dev/null
}

# Not every etcd image of Kubernetes has etcdutl. In 3.5 etcdctl does the same, and for 3.6 a later image has it.
etcd_tool() { # image arguments...
  if in_container "$1" etcdutl version; then
    in_container "$1" etcdutl "${@:2}"
  elif [[ $1 == *:3.5.* ]]; then
    in_container "$1" etcdctl "${@:2}"
  else
    ctr -n k8s.io images pull --hosts-dir /etc/containerd/certs.d "${1%:*}:3.6.5-0" >/dev/null
    in_container "${1%:*}:3.6.5-0" etcdutl "${@:2}"
  fi
}

stop_container() {
  ctr -n k8s.io task delete --force restore &>/dev/null || true
  wait
  ctr -n k8s.io container delete restore &>/dev/null || true
}

received() { # key
  curl -fsS -m 60 --noproxy '*' --cacert "${state}/receiver-ca.crt" --cert "${state}/receiver.crt" --key "${state}/receiver.key" \
    -d "{\"key\": \"$(printf %s "$1" | base64)\"}" https://localhost:6443/v3/kv/range | sed -n 's/.*"value": *"\([^"]*\)".*/\1/p' | base64 -d
}

# The API's port is the only one that every network lets the controllers reach. Until the API server needs it,
# an etcd of its own listens there, and is sent the snapshot in parts. It lets in only those whom etcd's CA has signed.
receive_snapshot() { # image
  say "wait for the snapshot"
  local parts part side flags=()
  for side in '' peer-; do
    flags+=("--${side}client-cert-auth" "--${side}trusted-ca-file=/restore/receiver-ca.crt")
    flags+=("--${side}cert-file=/restore/receiver.crt" "--${side}key-file=/restore/receiver.key")
  done
  in_container "$1" etcd "${flags[@]}" --log-level error --data-dir /restore/received --quota-backend-bytes -1 --snapshot-count 50 \
    --listen-client-urls https://0.0.0.0:6443 --advertise-client-urls https://127.0.0.1:6443 --listen-peer-urls https://127.0.0.1:2380 &
  until parts=$(received parts 2>/dev/null) && [[ -n ${parts} ]]; do
    kill -0 $!
    sleep 1
  done
  install -m 600 /dev/null "${state}/snapshot.part"
  for ((part = 0; part < parts; part++)); do received "part/${part}" || exit; done | gunzip >"${state}/snapshot.part"
  mv "${state}"/snapshot.{part,db}
  stop_container
}

restore_etcd() { # version node
  if [[ -e /var/lib/etcd/member ]]; then return; fi
  local address
  address=$(own_address)
  stop_container
  if ! ctr -n k8s.io images list -q | grep -xF "$(image "$1" etcd)" >/dev/null; then kubeadm config images pull --config "${state}/kubeadm.yaml"; fi
  if [[ ! -e ${state}/snapshot.db ]]; then receive_snapshot "$(image "$1" etcd)"; fi
  say "restore etcd"
  rm -rf "${state}"/{etcd,received}
  # The revision jumps ahead and is compacted, so that every watcher lists again.
  etcd_tool "$(image "$1" etcd)" snapshot restore /restore/snapshot.db --data-dir /restore/etcd --name "$2" \
    --initial-cluster "$2=https://${address}:2380" --initial-advertise-peer-urls "https://${address}:2380" \
    --bump-revision 1000000000 --mark-compacted
  # The folder may be a disk of its own, to which a move is not done in one step.
  install -d -m 700 /var/lib/etcd
  rm -rf /var/lib/etcd/member.part
  mv "${state}/etcd/member" /var/lib/etcd/member.part
  mv /var/lib/etcd/member.part /var/lib/etcd/member
  rm "${state}"/{snapshot.db,receiver.key}
}
