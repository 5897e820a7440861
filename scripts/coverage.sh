#!/bin/sh
# Runs every test once with counters in the RTL and in Go, and reports the coverage of both.
# With arguments for go test, it runs only those tests, and adds to the counters of the last run.
set -eu
cd "$(dirname "$0")/.."

out=$PWD/build/coverage
[ $# -gt 0 ] || rm -rf "$out"
mkdir -p "$out/rtl" "$out/go" "$out/children"

# GOFLAGS also reaches the programs that tests build. Those that tests start write to GOCOVERDIR.
status=0
count() {
  CGO_ENABLED=0 GOFLAGS="-cover -coverpkg=$(go list -m)/..." SLUICE_COVERAGE=$out/rtl \
    go test -count=1 -vet=off -timeout 60m -coverprofile "$(mktemp "$out/go/XXXXXX")" \
    -exec "env 'GOCOVERDIR=$out/children'" "$@" || status=1
}
if [ $# -gt 0 ]; then
  count "$@"
else
  count ./...
  count ./interop -guest
fi

go tool covdata textfmt -i "$out/children" -o "$out/go/children"
go run ./internal/coverage "$out" || status=1
exit $status
