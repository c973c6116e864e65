#!/bin/bash
# Runs the race detector on the engine, the controllers and a busy embedded plane. Arguments go to go test.
set -euo pipefail
cd "$(dirname "$0")/.."
. hack/tools.sh

if [[ $(uname) == Linux ]]; then
  debian_packages gcc:gcc /usr/include/stdlib.h:libc6-dev
fi
# All that these import is compiled anew, so none may import a cloud's SDK, nor test/lab, which has them all.
# Debugging information is left out: it takes time to make, and a race's report does not use it.
CGO_ENABLED=1 exec go test -race -gcflags=all=-dwarf=false -vet=off -count 1 -timeout 20m "$@" ./internal/engine ./internal/controller/... ./test/race
