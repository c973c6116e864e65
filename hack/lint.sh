#!/bin/bash
# Runs the linters and the type checks, and fails if a generated file is stale.
set -euo pipefail
cd "$(dirname "$0")/.."
. hack/tools.sh

debian_packages shellcheck:shellcheck
export PATH=${PATH}:${tools}/lint/bin
if ! has golangci-lint && has micromamba; then
  micromamba create -qy -p "${tools}/lint" -c conda-forge golangci-lint=2.12.2
elif ! has golangci-lint; then
  GOBIN=${tools}/lint/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
fi

# A cached finding keeps the path of the checkout that it was made in, whose nolint comments may be gone.
GOLANGCI_LINT_CACHE=${tools}/lint-cache/$(pwd -P | cksum | cut -d ' ' -f 1)
export GOLANGCI_LINT_CACHE

generated() { cat api/v1alpha1/zz_* internal/definitions/crds/* docs/reference/* docs/schema/* | cksum; }
before=$(generated)
go generate ./...
[[ $(generated) == "${before}" ]] || fail "Generated files were stale. They are current now: commit them."

shellcheck --external-sources .ci/run hack/*.sh hack/*/*.sh internal/bootstrap/*.sh internal/provider/*/boot.sh
cat internal/provider/ssh/scripts/*.sh internal/provider/virtualip/*.sh | shellcheck -
go mod tidy -diff
go vet ./...
golangci-lint run ./...
# This module is a list of imports. The slow linters would spend minutes on what it imports.
(cd hack/nodetools && go mod tidy -diff && go vet ./... && golangci-lint run --fast-only ./...)
go run ./hack/typecheck darwin/arm64 ./...
