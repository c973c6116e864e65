#!/bin/bash
# Installs slipway, and leaves a running local cluster named demo.
set -euo pipefail
cd "$(dirname "$0")/.."
. hack/tools.sh

[[ $(uname) == Linux ]] || fail "Local clusters need Linux. Here, try: go run ./cmd/slipway create cluster demo --provider sim"
debian_packages curl:curl
image_tools
echo "Building slipway. The first time, this takes a few minutes."
GOBIN=${tools}/bin go install ./cmd/slipway
as_root install "${tools}/bin/slipway" /usr/local/bin/slipway
slipway() { as_root /usr/local/bin/slipway "$@"; }

if ! built=$(slipway image build); then
  echo "Building the node image from binaries instead, of the newest release that can be had as such."
  kubernetes=$(kubernetes_binaries v1.34.3)
  node=$(node_tools)
  runtime=$(container_runtime)
  built=$(slipway image build --from "${kubernetes}" --from "${node}" --from "${runtime}")
fi
read -r _ _ _ _ version _ _ image_cache <<<"${built}"
if ! has kubectl; then
  as_root install "${image_cache}/kubernetes-${version}/usr/local/bin/kubectl" /usr/local/bin/kubectl
fi
slipway get cluster demo &>/dev/null || slipway create cluster demo --version "${version}" --workers 2
(umask 077 && slipway kubeconfig demo >demo.kubeconfig)
kubectl --kubeconfig demo.kubeconfig get nodes
echo "Its kubeconfig is ${PWD}/demo.kubeconfig. To delete it, as root: slipway delete cluster demo"
