# shellcheck shell=bash
# Builds other projects' programs from their Go modules. It is sourced by tools.sh.

# in_module MODULE@VERSION COMMAND... runs a command in a throwaway module that requires that one, and has its
# replacements. Kubernetes replaces its libraries by folders, and publishes each as v0.MINOR.PATCH.
in_module() (
  local module=$1 work manifest library target version
  work=$(mktemp -d)
  trap 'rm -rf "${work}"' EXIT
  cd "${work}" || exit
  go mod init programs 2>/dev/null
  manifest=$(go list -m -f '{{.GoMod}}' "${module}") || exit
  go mod edit -require "${module}"
  while read -r library target version; do
    if [[ ${target} != .* ]]; then
      go mod edit -replace "${library}=${target}@${version}"
    elif [[ ${module} == k8s.io/kubernetes@* ]]; then
      go mod edit -replace "${library}=${library}@v0${module#*@v1}"
    fi
  done < <(sed -nE 's/^(replace)?\s+(\S+) => (.*)/\2 \3/p' "${manifest}")
  GOFLAGS='-mod=mod -buildvcs=false' "${@:2}"
)

# go_programs NAME MODULE@VERSION ARGUMENTS... prints a folder that go build has filled. It is built once.
go_programs() {
  local folder=${tools:?}/$1 module=$2
  if [[ ! -d ${folder} ]]; then
    echo "Building ${module}." >&2
    rm -rf "${folder}.partial"
    in_module "${module}" go build -o "${folder}.partial/" -gcflags=all=-dwarf=false -ldflags '-s -w' "${@:3}" >&2 || fail "${module} could not be built."
    mv "${folder}.partial" "${folder}"
  fi
  echo "${folder}"
}

# built_kubernetes VERSION prints a folder with the binaries of a release that cannot be had otherwise.
built_kubernetes() {
  local stamp=k8s.io/component-base/version minor=${1#v1.}
  go_programs "kubernetes-$1/bin" "k8s.io/kubernetes@$1" -ldflags "-s -w -X ${stamp}.gitVersion=$1 -X ${stamp}.gitMajor=1 -X ${stamp}.gitMinor=${minor%.*}" \
    k8s.io/kubernetes/cmd/{kubeadm,kubelet,kubectl,kube-apiserver,kube-controller-manager,kube-scheduler,kube-proxy}
}

# pinned NAME prints a version of the container runtime, as the product has it.
pinned() { sed -n "s/^ *$1: \(v[0-9.]*\)$/\1/p" internal/versions/minors.yaml; }

# container_runtime prints a folder that has containerd, runc and the CNI plugins.
container_runtime() {
  local containerd=github.com/containerd/containerd/v2 runc=github.com/opencontainers/runc plugins=github.com/containernetworking/plugins
  local all=${tools}/runtime version folders=()
  version=$(pinned containerd)
  folders+=("$(go_programs "containerd-${version}" "${containerd}@${version}" -tags no_btrfs,no_devmapper,no_zfs \
    -ldflags "-s -w -X ${containerd}/version.Version=${version}" "${containerd}"/cmd/{containerd,containerd-shim-runc-v2,ctr})") || exit
  debian_packages gcc:gcc pkg-config:pkg-config /usr/include/seccomp.h:libseccomp-dev
  version=$(pinned runc)
  folders+=("$(CGO_ENABLED=1 go_programs "runc-${version}" "${runc}@${version}" -tags seccomp,netgo,osusergo \
    -ldflags '-s -w -linkmode external -extldflags -static' "${runc}")") || exit
  version=$(pinned cniPlugins)
  folders+=("$(go_programs "cni-plugins-${version}" "${plugins}@${version}" \
    "${plugins}"/plugins/{main/loopback,main/ptp,main/bridge,ipam/host-local,meta/portmap,meta/bandwidth})") || exit
  mkdir -p "${all}"
  find "${folders[@]}" -type f -exec ln -f -t "${all}" {} +
  echo "${all}"
}

# built_etcd VERSION prints a folder that has etcd and etcdutl.
built_etcd() {
  local folder
  folder=$(go_programs "etcd-$1" "go.etcd.io/etcd/etcdutl/v3@$1" go.etcd.io/etcd/{etcdutl,server}/v3) || exit
  ln -sf server "${folder}/etcd"
  echo "${folder}"
}

# cluster_programs prints a folder that has what Slipway installs inside a cluster, as far as that is published as Go modules.
cluster_programs() {
  local aws=k8s.io/cloud-provider-aws ebs=github.com/kubernetes-sigs/aws-ebs-csi-driver
  local provisioner=github.com/kubernetes-csi/external-provisioner/v6 policies=sigs.k8s.io/kube-network-policies
  local all=${tools}/cluster-programs folder
  mkdir -p "${all}"
  folder=$(go_programs aws-cloud-controller-v1.34.3 "${aws}@v1.34.3" "${aws}"/cmd/{aws-cloud-controller-manager,ecr-credential-provider}) || exit
  ln -f "${folder}"/* "${all}"
  folder=$(go_programs ebs-driver-v1.63.0 "${ebs}@v1.63.0" "${ebs}/cmd") || exit
  ln -f "${folder}/cmd" "${all}/aws-ebs-csi-driver"
  folder=$(go_programs csi-provisioner-v6.3.0 "${provisioner}@v6.3.0" "${provisioner}/cmd/csi-provisioner") || exit
  ln -f "${folder}"/* "${all}"
  folder=$(go_programs network-policies-v0.8.0 "${policies}@v0.8.0" "${policies}/cmd") || exit
  ln -f "${folder}/cmd" "${all}/netpol"
  echo "${all}"
}

# later_images NODE-TOOLS RUNTIME prints a copy of the image cache that has the later releases too. Beside the
# others, they would change which release a cluster gets by default. The last needs an etcd of its own.
later_images() {
  local cache=${tools}/images-later version kubernetes etcd
  [[ -d ${cache} ]] || cp -al "${SLIPWAY_CACHE}" "${cache}"
  for version in v1.35.11 v1.36.7 v1.37.2; do
    kubernetes=$(built_kubernetes "${version}") etcd=$1
    if [[ ${version} == v1.37.* ]]; then etcd=$(built_etcd v3.7.0); fi
    SLIPWAY_CACHE=${cache} "${tools}/bin/slipway" image build --from "${kubernetes}" --from "${etcd}" --from "$1" --from "$2" >&2 || exit
  done
  echo "${cache}"
}

# cluster_api prints a folder with one for each controller of Cluster API and its AWS provider: its program, CRDs and webhooks.
cluster_api() {
  local core=sigs.k8s.io/cluster-api aws=sigs.k8s.io/cluster-api-provider-aws/v2 version=v2.13.0
  local all=${tools}/cluster-api part folder source
  for part in "core=${core}" "bootstrap=${core}/bootstrap/kubeadm" "control-plane=${core}/controlplane/kubeadm" "aws=${aws}"; do
    folder=${all}/${part%=*}
    if [[ -x ${folder}/manager ]]; then continue; fi
    source=$(in_module "${aws}@${version}" go list -f '{{.Dir}}' "${part#*=}") || fail "Cluster API could not be downloaded."
    install -D -m 644 -t "${folder}" "${source}"/config/{crd/bases/*.yaml,webhook/manifests.yaml}
    ln -f "$(go_programs "cluster-api-${version}-${part%=*}" "${aws}@${version}" "${part#*=}")"/* "${folder}/manager" || exit
  done
  echo "${all}"
}
