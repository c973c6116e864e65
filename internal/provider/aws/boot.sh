#!/bin/bash
# Runs first on an EC2 instance: learns which one this is, and fetches what is kept out of user data.
set -euo pipefail
umask 022
trap 'echo "slipway-bootstrap: failed with status $? at: ask AWS for the identity and files of this instance"' EXIT

# call gives curl its options on standard input, where no other process can read them.
call() { # options url...
  printf '%s\n' "$1" | curl -fsS --config - --retry 60 --retry-delay 2 --retry-all-errors --max-time 20 "${@:2}"
}

metadata() { # path
  local root=http://169.254.169.254/latest token
  token=$(call 'header = "X-aws-ec2-metadata-token-ttl-seconds: 300"' --noproxy '*' -X PUT "${root}/api/token")
  call "header = \"X-aws-ec2-metadata-token: ${token}\"" --noproxy '*' "${root}/meta-data/$1"
}

field() { # name, of the JSON on standard input
  sed -n "s/.*\"$1\" *: *\"\([^\"]*\)\".*/\1/p" | tr -d '\134'
}

fetch_files() { # url region secret...
  if [[ -e /var/lib/slipway/fetched ]]; then return; fi
  local keys options name
  keys=$(metadata "iam/security-credentials/$(metadata iam/security-credentials/)")
  options="user = \"$(printf %s "${keys}" | field AccessKeyId):$(printf %s "${keys}" | field SecretAccessKey)\"
header = \"X-Amz-Security-Token: $(printf %s "${keys}" | field Token)\""
  for name in "${@:3}"; do
    call "${options}" --aws-sigv4 "aws:amz:$2:secretsmanager" -H 'X-Amz-Target: secretsmanager.GetSecretValue' \
      -H 'Content-Type: application/x-amz-json-1.1' -d "{\"SecretId\": \"${name}\"}" "$1" | field SecretBinary | base64 -d
  done | tar -xzpC /
  install -D /dev/null /var/lib/slipway/fetched
}

# await_notice tells the cluster that a spot instance has two minutes left. Until then, its metadata has no such path.
await_notice() { # node annotation
  until metadata spot/instance-action &>/dev/null; do sleep 1; done
  until kubectl --kubeconfig /etc/kubernetes/kubelet.conf annotate --overwrite node "$1" "$2=true"; do sleep 2; done
}

watch_for_notice() { # node annotation
  { declare -f call metadata await_notice && echo "await_notice ${*@Q}"; } | install -D /dev/stdin /var/lib/slipway/spot-notice.sh
  printf '%s\n' '[Service]' 'ExecStart=/bin/bash /var/lib/slipway/spot-notice.sh' '[Install]' 'WantedBy=multi-user.target' \
    >/etc/systemd/system/spot-notice.service
  systemctl enable --quiet --now --no-block spot-notice
}

zone=$(metadata placement/availability-zone)
instance=$(metadata instance-id)
export provider_id=aws:///${zone}/${instance}
