#!/bin/bash
# Gives a host back as it was. A reset that is cut short can be run again.

# begin_reset runs the reset in a unit, so that it outlives the connection, and waits a little for it.
begin_reset() { # owner
  own "$1"
  if [[ ! -e ${claim}/started ]]; then return; fi
  if ! systemctl is-active --quiet slipway-reset; then
    save_script reset.sh reset_host
    systemd-run --quiet --collect --unit slipway-reset -p RuntimeMaxSec=600 -p "StandardOutput=append:${claim}/reset.log" /bin/bash "${claim}/reset.sh" 9<&-
  fi
  exec 9<&-
  for _ in {1..25}; do
    if ! systemctl is-active --quiet slipway-reset; then return; fi
    sleep 0.2
  done
}

stop_units() { # unit...
  local unit
  for unit; do
    if [[ $(systemctl is-active "${unit}") != inactive ]]; then systemctl stop "${unit}" || true; fi
    systemctl reset-failed "${unit}" 2>/dev/null || true
  done
}

stop_pods() {
  local namespace
  stop_units slipway-node slipway-vip kubelet
  # The shims stay in containerd's unit, which is set to spare them when it stops.
  systemctl kill --signal KILL kubepods.slice 2>/dev/null || true
  systemctl kill --signal KILL containerd 2>/dev/null || true
  stop_units containerd kubepods.slice
  systemctl revert --quiet kubepods{,-besteffort,-burstable}.slice 2>/dev/null || true
  for namespace in /run/netns/cni-*; do
    if [[ -e ${namespace} ]]; then
      # A connection that is still closing keeps its namespace alive, and with it the pod's link.
      ip -n "${namespace##*/}" link delete eth0 || true
      ip netns delete "${namespace##*/}"
    fi
  done
}

chains='(KUBE|CNI|SLIPWAY)-'

# is_new_chain tells Kubernetes' chains from the host's own, even from those of a like name.
is_new_chain() { [[ $1 =~ ^${chains} && $'\n'${old_chains}$'\n' != *$'\n'$1$'\n'* ]]; }

# chain_removals reads nft's rule set, and prints the commands that remove the new chains and the jumps to them.
chain_removals() {
  local line table chain='' handle last=()
  while read -r line; do
    if [[ ${line} =~ ^table\ ([^ ]+\ [^ ]+) ]]; then
      table=${BASH_REMATCH[1]}
    elif [[ ${line} =~ ^chain\ ([^ ]+) ]]; then
      chain=${BASH_REMATCH[1]}
      if is_new_chain "${chain}"; then echo "flush chain ${table} ${chain}" && last+=("delete chain ${table} ${chain}"); fi
    elif ! is_new_chain "${chain}" && [[ ${line} =~ (jump|goto)\ ([^ ]+).*\ handle\ ([0-9]+)$ ]]; then
      handle=${BASH_REMATCH[3]}
      if is_new_chain "${BASH_REMATCH[2]}"; then echo "delete rule ${table} ${chain} handle ${handle}"; fi
    fi
  done
  printf '%s\n' "${last[@]}"
}

# without_new_chains does the same to what iptables-save prints.
without_new_chains() {
  local line
  while IFS= read -r line; do
    if [[ ${line} =~ ^(:|-A\ )([^ ]+) ]] && is_new_chain "${BASH_REMATCH[2]}"; then continue; fi
    if [[ ${line} =~ \ -[jg]\ ([^ ]+) ]] && is_new_chain "${BASH_REMATCH[1]}"; then continue; fi
    printf '%s\n' "${line}"
  done
}

list_chains() {
  local word name rest table
  nft list chains | while read -r word name rest; do
    if [[ ${word} == table ]]; then table="${name} ${rest% *}"; fi
    if [[ ${word} == chain ]]; then echo "chain ${table} ${name}"; fi
  done
}

# is_empty is true of a table, or a built-in chain, that has no rule and lets all through.
is_empty() {
  local listing
  listing=$(nft "list $1" 2>/dev/null)
  [[ $1 == table* || ${listing} == *'policy accept;'* ]] && ! grep -vE '^\s*(table |chain |type .*policy accept;$|}|$)' <<<"${listing}" >/dev/null
}

remove_rules() {
  local tool rules kind family table chain old_chains
  old_chains=$(<"${claim}/chains")
  if has nft; then
    nft -a list ruleset 2>/dev/null | chain_removals | nft -f -
    { list_chains && nft list tables; } | { grep -vxFf "${claim}/tables" || true; } | while read -r kind family table chain; do
      # What iptables has made on the way goes too, unless it has a rule by now, which is somebody else's.
      if [[ ${kind} == table && ${table} =~ ^(slipway|kube-proxy|cni_.*)$ ]] ||
        { [[ ${table} =~ ^(filter|nat|mangle|raw)$ ]] && is_empty "${kind} ${family} ${table} ${chain}"; }; then
        nft "delete ${kind} ${family} ${table} ${chain}"
      fi
    done
  fi
  for tool in iptables{,-legacy,-nft} ip6tables{,-legacy,-nft}; do
    if rules=$("${tool}-save" 2>/dev/null) && [[ $(without_new_chains <<<"${rules}") != "${rules}" ]]; then
      without_new_chains <<<"${rules}" | "${tool}-restore"
    fi
  done
}

restore_state() {
  local setting value device unit
  while read -r setting value; do
    if [[ ${shared_kernel:?} == true && ${setting} != net/ipv4/* ]]; then continue; fi
    if [[ $(<"/proc/sys/${setting}") != "${value}" ]]; then echo "${value}" >"/proc/sys/${setting}"; fi
  done <"${claim}/kernel"
  if [[ ${shared_kernel} == false ]]; then
    while read -r device; do swapon "${device}" || true; done <"${claim}/swaps"
  fi
  systemctl daemon-reload
  while read -r unit; do systemctl start --no-block "${unit}"; done <"${claim}/units"
}

reset_host() {
  if [[ -e ${claim}/adopted ]]; then
    reset_adopted
  else
    load_settings
    stop_pods
    ip route flush proto "${route_protocol}" || true
    remove_rules
    put_all_back
    restore_state
  fi
  sync -f "${claim}"
  rm -f "${claim}/member" "${claim}/started"
}
