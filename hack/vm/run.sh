#!/bin/bash
# Runs a cluster in a stock Debian virtual machine, which has cgroup v2, systemd
# and a modular kernel whatever this machine has. It needs root and amd64.
set -euo pipefail
cd "$(dirname "$0")/../.."
. hack/tools.sh
version=v1.34.3

image_tools
debian_packages qemu-system-x86_64:qemu-system-x86 mke2fs:e2fsprogs
work=$(mktemp -d)
trap 'rm -rf "${work}"' EXIT
root=${work}/root
mmdebstrap --quiet --variant=apt --include=linux-image-cloud-amd64,systemd-sysv,dbus,udev,kmod,iproute2,procps,mount bookworm "${root}"

kubernetes=$(kubernetes_binaries "${version}")
node=$(node_tools)
runtime=$(container_runtime)
GOBIN=${root}/usr/local/bin go install ./cmd/slipway
SLIPWAY_CACHE=${root}/var/cache/slipway "${root}/usr/local/bin/slipway" image build --version "${version}" --from "${kubernetes}" --from "${node}" --from "${runtime}"
install "${kubernetes}/kubectl" hack/vm/guest.sh "${root}/usr/local/bin"
install -m 644 examples/machine.yaml hack/vm/cluster.yaml "${root}/root"
mke2fs -q -t ext4 -d "${root}" "${work}/disk" 12G

qemu-system-x86_64 -accel tcg -cpu Westmere -smp 2 -m 4G -nic none -display none -serial stdio -no-reboot \
  -drive "file=${work}/disk,format=raw,if=virtio,cache=unsafe" -kernel "${root}"/boot/vmlinuz-* -initrd "${root}"/boot/initrd.img-* \
  -append 'root=/dev/vda rw console=ttyS0 quiet mitigations=off panic=-1 systemd.run=/usr/local/bin/guest.sh systemd.run_success_action=poweroff-force systemd.run_failure_action=poweroff-force' \
  </dev/null | tee "${work}/console"
grep -q 'All checks passed' "${work}/console"
