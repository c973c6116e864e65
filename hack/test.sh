#!/bin/bash
# Installs what the suites need, and runs them. Arguments go to go test, in place of ./...
set -euo pipefail
cd "$(dirname "$0")/.."
. hack/tools.sh

if [[ $(uname) == Linux ]]; then
  debian_packages curl:curl
  kubernetes=$(kubernetes_binaries v1.34.3)
  node=$(node_tools)
  moto=$(moto_server_folder)
  promtool=$(promtool_folder)
  seaweedfs=$(seaweedfs_folder)
  export PATH=${kubernetes}:${node}:${moto}:${promtool}:${PATH}:/usr/sbin:${seaweedfs}
  if ((EUID == 0)); then
    image_tools
    debian_packages nft:nftables ip:iproute2 nsenter:util-linux
    export SLIPWAY_OPENSTACK_ROOT=${tools}/openstack
    hack/openstack/build.sh "${SLIPWAY_OPENSTACK_ROOT}" & # It keeps only one processor busy.
    # The suites' images are made from binaries, and are kept apart from those that you use.
    export SLIPWAY_CACHE=${tools}/images
    GOBIN=${tools}/bin go install ./cmd/slipway
    runtime=$(container_runtime)
    for version in v1.33.4 v1.34.3; do
      from=$(kubernetes_binaries "${version}")
      "${tools}/bin/slipway" image build --from "${from}" --from "${node}" --from "${runtime}"
    done
    if [[ " $* " == *" -full "* ]]; then
      SLIPWAY_CLUSTER_PROGRAMS=$(cluster_programs)
      SLIPWAY_STOCK_IMAGE=$(stock_image)
      SLIPWAY_LATER_CACHE=$(later_images "${node}" "${runtime}")
      SLIPWAY_CLUSTER_API=$(cluster_api)
      export SLIPWAY_CLUSTER_API SLIPWAY_CLUSTER_PROGRAMS SLIPWAY_STOCK_IMAGE SLIPWAY_LATER_CACHE
    fi
    SLIPWAY_SSH_HOST_ROOT=$(ssh_host_root)
    export SLIPWAY_SSH_HOST_ROOT
    wait $!
  else
    echo "Without root, the suites that run real nodes or OpenStack are skipped."
  fi
fi
# Each commit gets another sample of the slow tests, and other schedules. Outside a checkout the seed is 1.
commit=$(git rev-parse HEAD 2>/dev/null) || commit=1
export SLIPWAY_TEST_SEED=${SLIPWAY_TEST_SEED:-$((16#${commit:0:7}))}
repeat="The seed is ${SLIPWAY_TEST_SEED}. To repeat it, put SLIPWAY_TEST_SEED=${SLIPWAY_TEST_SEED} before hack/test.sh or go test."
echo "${repeat}"
# One package at a time: the real clusters need the processors to themselves. Vet is run by lint.sh.
go test -vet=off -p 1 -count 1 -timeout 60m "${@:-./...}" || fail "${repeat}"
