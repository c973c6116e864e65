#!/bin/bash
# Builds a release in dist/VERSION: an archive for each target, the controller image, the install manifests and checksums.
set -euo pipefail
cd "$(dirname "$0")/.."
. hack/tools.sh

all=(linux/amd64 linux/arm64 darwin/amd64 darwin/arm64)
[[ ${1:-} =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]] ||
  fail "Usage: [SLIPWAY_IMAGE=REPOSITORY] hack/release.sh VERSION [TARGET]...
VERSION is such as v0.1.0. The targets are by default: ${all[*]}"
version=$1
shift
(($#)) || set -- "${all[@]}"
for target; do
  [[ " ${all[*]} " == *" ${target} "* ]] || fail "There is no target ${target}. Choose from: ${all[*]}"
done
image=${SLIPWAY_IMAGE:-slipway}:${version}

tar=$(command -v gtar || command -v tar)
[[ $("${tar}" --version) == *GNU* ]] || fail "This needs GNU tar, as tar or gtar."
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct)} || fail "Outside a clone, set SOURCE_DATE_EPOCH."
export SOURCE_DATE_EPOCH LC_ALL=C

mkdir -p dist
work=$(mktemp -d "${PWD}/dist/.work.XXXXXX")
trap 'rm -rf "${work}"' EXIT
mkdir "${work}/out"

name_of() { echo "slipway-${version}-${1/\//-}"; }

# binary TARGET builds it once, and prints its path.
binary() {
  local path
  path=${work}/$(name_of "$1")/slipway
  if [[ ! -e ${path} ]]; then
    echo "Building for $1." >&2
    GOOS=${1%/*} GOARCH=${1#*/} GOAMD64=v1 GOARM64=v8.0 go build -trimpath -buildvcs=false \
      -ldflags "-s -w -X slipway.dev/slipway/internal/build.release=${version}" -o "${path}" ./cmd/slipway || return
  fi
  echo "${path}"
}

# archive TARGET leaves out all that differs between two builds: times, owners, order and the umask.
archive() {
  local name
  name=$(name_of "$1")
  cp LICENSE README.md CONTRIBUTING.md "${work}/${name}"
  cp -R docs examples "${work}/${name}"
  ln -sf slipway "${work}/${name}/kubectl-slipway"
  "${tar}" --create --directory "${work}" --format=gnu --sort=name --mtime="@${SOURCE_DATE_EPOCH}" \
    --owner=0 --group=0 --numeric-owner --mode=u=rwX,go=rX,a-s "${name}" | gzip --no-name >"${work}/out/${name}.tar.gz"
}

# slipway runs this machine's own build.
slipway() {
  local own
  own=$(binary "$(go env GOHOSTOS)/$(go env GOHOSTARCH)")
  "${own}" "$@"
}

in_image=()
for target; do
  path=$(binary "${target}")
  archive "${target}"
  [[ ${target} != linux/* ]] || in_image+=(--binary "${path}")
done
if ((${#in_image[@]})); then
  slipway image controller "${in_image[@]}" --tag "${image}" --output "${work}/out/slipway-${version}-image.tar" >&2
fi
slipway install --dry-run --image "${image}" >"${work}/out/slipway-${version}-install.yaml"

sum=(sha256sum)
has sha256sum || sum=(shasum -a 256)
(cd "${work}/out" && "${sum[@]}" slipway-* >SHA256SUMS)

# A build that fails leaves the last one whole.
rm -rf "dist/${version}"
mv "${work}/out" "dist/${version}"
ls "dist/${version}"/*
