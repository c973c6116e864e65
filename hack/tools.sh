# shellcheck shell=bash
# Finds or installs what the other scripts need. It is sourced from the repository's root.

tools=${SLIPWAY_TOOLS:-${XDG_CACHE_HOME:-${HOME}/.cache}/slipway-tools}
mkdir -p "${tools}"
export CGO_ENABLED=0

has() { command -v "$1" >/dev/null; }

fail() {
  echo "$*" >&2
  exit 1
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif has sudo; then
    sudo --preserve-env=http_proxy,https_proxy,no_proxy,SLIPWAY_RELEASE_URL,SLIPWAY_RUNTIME_URL,SLIPWAY_IMAGE_REGISTRY,SLIPWAY_DEBIAN_MIRROR "$@"
  else
    fail "This needs root, and there is no sudo: $*"
  fi
}

# debian_packages NEED:PACKAGE... installs each package whose need, a program or a file, is missing.
debian_packages() {
  local pair missing=()
  for pair in "$@"; do
    [[ ${pair} == /* && -e ${pair%:*} ]] || PATH=${PATH}:/usr/sbin has "${pair%:*}" || missing+=("${pair#*:}")
  done
  ((${#missing[@]})) || return 0
  has apt-get || fail "Install these packages, and run this again: ${missing[*]}"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends "${missing[@]}" >/dev/null
}

image_tools() { debian_packages mmdebstrap:mmdebstrap /usr/share/keyrings/debian-archive-keyring.gpg:debian-archive-keyring gpg:gpg; }

. hack/programs.sh

# kubernetes_binaries VERSION prints a folder that has all binaries of that release.
kubernetes_binaries() {
  local version=$1 prefix=${tools}/kubernetes-$1 name url
  local names=(kubelet kubectl kube-apiserver kube-controller-manager kube-scheduler kube-proxy kubeadm)
  if has kubeadm && [[ $(kubeadm version -o short) == "${version}" ]]; then
    local found
    found=$(dirname "$(command -v kubeadm)")
    if (cd "${found}" && ls "${names[@]}" &>/dev/null); then
      echo "${found}"
      return
    fi
  fi
  if [[ ! -x ${prefix}/bin/kubeadm ]] && has micromamba; then
    rm -rf "${prefix}" # It refuses the remains of an earlier try.
    micromamba create -qy -p "${prefix}" -c conda-forge kubernetes-{server,node,client}="${version#v}" >&2 || rm -rf "${prefix}"
  fi
  if [[ ! -x ${prefix}/bin/kubeadm ]]; then
    mkdir -p "${prefix}/bin"
    for name in "${names[@]}"; do
      url=${SLIPWAY_RELEASE_URL:-https://dl.k8s.io/release}/${version}/bin/linux/$(go env GOARCH)/${name}
      curl -fsSL -o "${prefix}/part" "${url}" ||
        fail "Kubernetes ${version} cannot be downloaded. Install micromamba, or put these in one folder on the PATH: ${names[*]}"
      echo "$(curl -fsSL "${url}.sha256")  ${prefix}/part" | sha256sum --check --quiet >&2 || fail "${name} does not match its checksum."
      install "${prefix}/part" "${prefix}/bin/${name}"
    done
  fi
  echo "${prefix}/bin"
}

# node_tools prints a folder that has etcd, etcdutl and coredns, built from their Go modules.
node_tools() {
  echo "Building etcd and CoreDNS." >&2
  go build -C hack/nodetools -o "${tools}/node/" tool ./coredns >&2 || fail "etcd and CoreDNS could not be built."
  ln -sf server "${tools}/node/etcd"
  echo "${tools}/node"
}

# moto_server_folder prints a folder that has moto_server, the AWS emulator.
moto_server_folder() {
  local prefix=${tools}/moto version=5.1.22
  if [[ ! -x ${prefix}/bin/moto_server ]]; then
    rm -rf "${prefix}"
    if has micromamba; then
      micromamba create -qy -p "${prefix}" -c conda-forge "moto=${version}" flask flask-cors >&2
    else
      debian_packages /usr/share/doc/python3-venv:python3-venv
      python3 -m venv "${prefix}" && "${prefix}/bin/pip" install -q "moto[server]==${version}" >&2
    fi || fail "Moto could not be installed. It needs micromamba, or Python's venv and pip."
  fi
  # Alone in its folder it can go ahead of any other Moto, and hide no Python.
  mkdir -p "${prefix}/alone"
  ln -sf ../bin/moto_server "${prefix}/alone/moto_server"
  echo "${prefix}/alone"
}

# seaweedfs_folder prints a folder that has weed, an S3 server. With no micromamba, it has to be on the PATH.
seaweedfs_folder() {
  local prefix=${tools}/seaweedfs
  if [[ ! -x ${prefix}/bin/weed ]] && has micromamba; then
    rm -rf "${prefix}"
    micromamba create -qy -p "${prefix}" -c conda-forge seaweedfs=4.18 >&2 || fail "SeaweedFS could not be installed."
  fi
  echo "${prefix}/bin"
}

# promtool_folder prints a folder that has Prometheus's own checker of rules. Its package is only unpacked, since that would start a server.
promtool_folder() {
  local folder=${tools}/promtool
  if [[ ! -x ${folder}/promtool ]] && has apt-get; then
    rm -rf "${folder}" && mkdir -p "${folder}/package"
    as_root apt-get update -qq >&2
    # Debian 13 has it in a package of its own.
    (cd "${folder}/package" && { apt-get download -qq promtool || apt-get download -qq prometheus; } && dpkg-deb -x ./*.deb .) &>/dev/null
    mv "${folder}/package/usr/bin/promtool" "${folder}" || fail "promtool could not be installed."
    rm -rf "${folder}/package"
  fi
  echo "${folder}"
}

# debian_root FOLDER MMDEBSTRAP-OPTIONS... installs a small Debian 12. It needs root.
debian_root() {
  unshare --mount --pid --fork --kill-child mmdebstrap --quiet --mode=root --variant=apt --dpkgopt=force-unsafe-io "${@:2}" \
    bookworm "$1" ${SLIPWAY_DEBIAN_MIRROR:+-} >&2 \
    <<<"deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] ${SLIPWAY_DEBIAN_MIRROR:-} bookworm main"
}

# ssh_host_root prints a root file system of Debian with OpenSSH's server, and with nothing for containers. It needs root.
ssh_host_root() {
  local root=${tools}/ssh-host-1
  if [[ ! -d ${root} ]]; then
    rm -rf "${root}.partial"
    debian_root "${root}.partial" --include=systemd,systemd-sysv,dbus,openssh-server,sudo,iproute2,nftables,curl,mount,netbase ||
      fail "The SSH hosts' file system could not be built."
    rm "${root}.partial"/etc/ssh/ssh_host_*
    mv "${root}.partial" "${root}"
  fi
  echo "${root}"
}

# stock_image prints a folder with the disk, kernel and initrd of a Debian that has only what its cloud images have, and with
# the packages that a node installs on top. Its apt looks for those where test/rack serves them. It needs root.
stock_image() {
  local image=${tools}/stock-image-1 work=${tools}/stock-image.partial
  if [[ ! -d ${image} ]]; then
    debian_packages qemu-system-x86_64:qemu-system-x86 mke2fs:e2fsprogs dpkg-scanpackages:dpkg-dev
    rm -rf "${work}" && mkdir -p "${work}/debian"
    # shellcheck disable=SC2016 # mmdebstrap's hooks get the root as $1.
    debian_root "${work}/root" \
      --include=linux-image-cloud-amd64,cloud-init,netplan.io,systemd-resolved,e2fsprogs,systemd-sysv,dbus,udev,kmod,iproute2,procps,mount,netbase,curl,ca-certificates \
      --customize-hook='rm -f "$1"/var/cache/apt/archives/*.deb && APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get install -qqy --download-only iptables conntrack' \
      --customize-hook='mv "$1"/var/cache/apt/archives/*.deb "$1/../debian"' || fail "The stock image could not be built."
    (cd "${work}/debian" && dpkg-scanpackages . >Packages 2>/dev/null)
    rm -f "${work}"/root/etc/apt/sources.list.d/*
    echo 'deb [trusted=yes] http://198.51.100.20/debian ./' >"${work}/root/etc/apt/sources.list"
    echo 'apt: {preserve_sources_list: true}' >"${work}/root/etc/cloud/cloud.cfg.d/90-mirror.cfg"
    cp "${work}"/root/boot/vmlinuz-* "${work}/kernel"
    cp "${work}"/root/boot/initrd.img-* "${work}/initrd"
    mke2fs -q -t ext4 -d "${work}/root" "${work}/disk" 20G >&2
    rm -rf "${work}/root"
    mv "${work}" "${image}"
  fi
  echo "${image}"
}
