#!/bin/bash
# Keeps the virtual IP on one control-plane host whose API is ready. The cluster's own etcd says which.
# The kernel drops the address before its lease can pass to another host, so no two ever have it.
# The caller defines has, and a load_settings that sets node_address, virtual_ip and lease.

lease_seconds=21
address_seconds=14
call_seconds=3

device_of() { ip -4 -o address show to "$1" | sed -n '1s/^[0-9]*: \([^ @]*\).*/\1/p'; }

ask_etcd() { # path json
  local pki=/etc/kubernetes/pki/etcd
  curl -s -m "${call_seconds}" --noproxy '*' --cacert "${pki}/ca.crt" --cert "${pki}/healthcheck-client.crt" \
    --key "${pki}/healthcheck-client.key" -d "$2" "https://127.0.0.1:2379/v3/$1"
}

# An API server that turns away anonymous callers can say no more than that it is up.
api_is_ready() {
  [[ $(curl -sk -m "${call_seconds}" --noproxy '*' -o /dev/null -w '%{http_code}' "https://${node_address:?}:6443/readyz") =~ ^(200|401)$ ]]
}

holds_lease() {
  local key
  key=$(printf /slipway/virtual-ip | base64)
  [[ $(ask_etcd lease/keepalive "{\"ID\":${lease:?}}") == *'"TTL"'* ||
    $(ask_etcd lease/grant "{\"ID\":${lease},\"TTL\":${lease_seconds}}") == *'"TTL"'* ]] || return
  [[ $(ask_etcd kv/txn "{\"compare\":[{\"key\":\"${key}\",\"target\":\"CREATE\",\"create_revision\":0}],
    \"success\":[{\"request_put\":{\"key\":\"${key}\",\"lease\":${lease}}},{\"request_range\":{\"key\":\"${key}\"}}],
    \"failure\":[{\"request_range\":{\"key\":\"${key}\"}}]}") == *"\"lease\":\"${lease}\""* ]]
}

# announce tells the link where the address is now. Any ARP request from it does that.
announce() { # device
  if has arping && arping -q -U -c 1 -I "$1" "${virtual_ip:?}" 2>/dev/null; then return; fi
  local neighbour
  neighbour=$({ ip -4 route show default dev "$1" | cut -d ' ' -f 3 && ip -4 neighbour show dev "$1" | cut -d ' ' -f 1; } | sed -n 1p)
  ip neighbour delete "${neighbour}" dev "$1" 2>/dev/null || true
  curl -s -m 0.2 --noproxy '*' --interface "${virtual_ip}" -o /dev/null "http://${neighbour}:9" || true
}

keep_virtual_ip() {
  local device rounds=0
  load_settings
  device=$(device_of "${node_address}")
  while sleep 2; do
    if api_is_ready && holds_lease; then
      ip address replace "${virtual_ip}/32" dev "${device}" valid_lft "${address_seconds}" preferred_lft "${address_seconds}"
      if ((rounds++ < 3)); then announce "${device}"; fi
    else
      rounds=0
    fi
  done
}

yield_virtual_ip() {
  load_settings
  ip address delete "${virtual_ip}/32" dev "$(device_of "${node_address}")" 2>/dev/null || true
  ask_etcd lease/revoke "{\"ID\":${lease}}" >/dev/null || true
}
