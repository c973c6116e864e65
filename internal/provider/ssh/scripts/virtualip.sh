#!/bin/bash
# Makes a control-plane host a candidate for the virtual IP.

add_member() { # owner
  own "$1"
  save_script virtualip.sh keep_virtual_ip
  save_script yield.sh yield_virtual_ip
  touch "${claim}/member"
  add_unit slipway-vip virtualip.sh "ExecStopPost=/bin/bash ${claim}/yield.sh" Restart=always RestartSec=2
  survey
}

remove_member() { # owner
  own "$1"
  systemctl disable --quiet slipway-vip 2>/dev/null || true
  stop_units slipway-vip
  rm -f "${claim}/member"
}
