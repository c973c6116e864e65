#!/bin/bash
# Installs slipway, and leaves a running local cluster named demo.
set -euo pipefail
cd "$(dirname "$0")/.."
. hack/tools.sh
version=v1.34.3

[[ $(uname) == Linux ]] || fail "Local clusters need Linux. Here, try: go run ./cmd/slipway create cluster demo --provider sim"
debian_packages curl:curl
image_tools
echo "Building slipway. The first time, this takes a few minutes."
GOBIN=${tools}/bin go install ./cmd/slipway
as_root install "${tools}/bin/slipway" /usr/local/bin/slipway
slipway() { as_root /usr/local/bin/slipway "$@"; }

if ! slipway image build --version "${version}"; then
  echo "Building the node image from binaries instead."
  kubernetes=$(kubernetes_binaries "${version}")
  node=$(node_tools)
  slipway image build --version "${version}" --from "${kubernetes}" --from "${node}"
fi
if ! has kubectl; then
  image_cache=$(slipway image build --version "${version}")
  as_root install "${image_cache##* is in }/kubernetes-${version}/usr/local/bin/kubectl" /usr/local/bin/kubectl
fi

slipway get cluster demo &>/dev/null || slipway create cluster demo --version "${version}" --workers 2
(umask 077 && slipway kubeconfig demo >demo.kubeconfig)
kubectl --kubeconfig demo.kubeconfig get nodes
echo "Its kubeconfig is ${PWD}/demo.kubeconfig. To delete it, as root: slipway delete cluster demo"
