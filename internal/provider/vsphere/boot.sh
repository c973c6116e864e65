#!/bin/bash
# Runs first on a vSphere guest: takes its files from guestinfo, and publishes the bootstrap script's output there.
set -euo pipefail
umask 022
state=/var/lib/slipway
mkdir -p "${state}"
log=${state}/bootstrap.log
touch "${log}"

publish() { vmtoolsd --cmd "info-set guestinfo.slipway.log $(tail -c 24000 "${log}" | base64 -w 0)" >/dev/null || true; }

trap 'echo "slipway-bootstrap: failed with status $? at: read guestinfo" >>"${log}" && publish' EXIT

take_files() {
  local files
  files=$(vmtoolsd --cmd 'info-get guestinfo.slipway.files' 2>/dev/null) || return 0
  if [[ ${files} != *[[:alnum:]]* ]]; then return; fi
  printf %s "${files}" | base64 -d | tar -xzpC /
  # No pod runs yet. A guest cannot remove a key, or give it an empty value.
  vmtoolsd --cmd 'info-set guestinfo.slipway.files -' >/dev/null || true
}

# vmxnet3 spoils the checksums of packets in a tunnel that it does not know.
mkdir -p /etc/systemd/network
printf '%s\n' '[Match]' 'OriginalName=flannel.*' '[Link]' 'TransmitChecksumOffload=false' >/etc/systemd/network/10-flannel.link

add_virtual_ip() { # address lease functions
  cat >"${state}/virtual-ip.sh" <<END
$3
has() { command -v "\$1" >/dev/null; }
load_settings() {
  virtual_ip=$1 lease=$2
  # The kubelet's address is the host's own, whichever others it has by now.
  until node_address=\$(grep -soP -m 1 -e '--node-ip=\\K[0-9.]+' /var/lib/kubelet/kubeadm-flags.env); do sleep 1; done
}
"\$1"
END
  printf '%s\n' '[Unit]' 'Wants=network-online.target' 'After=network-online.target' '[Service]' \
    "ExecStart=/bin/bash ${state}/virtual-ip.sh keep_virtual_ip" "ExecStopPost=/bin/bash ${state}/virtual-ip.sh yield_virtual_ip" \
    Restart=always RestartSec=2 '[Install]' 'WantedBy=multi-user.target' >/etc/systemd/system/slipway-vip.service
  systemctl enable --quiet slipway-vip
  systemctl start --no-block slipway-vip
}

run_and_publish() { # script
  local status=0
  take_files
  provider_id=$(vmtoolsd --cmd 'info-get guestinfo.slipway.provider-id')
  export provider_id
  trap - EXIT
  # The script has a join token, so it is in no file and no argument.
  bash <(printf %s "$1") >>"${log}" 2>&1 &
  while kill -0 $! 2>/dev/null; do publish && sleep 2; done
  wait $! || status=$?
  publish
  cat "${log}"
  return "${status}"
}

