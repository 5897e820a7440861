#!/bin/sh
# Checks the two ways to get fpgactl without a checkout: the archives in build/dist, and go install
# of the last commit. The module comes from a repository in a scratch folder, never from the network.
set -eu
cd "$(dirname "$0")/.."

dist=$PWD/build/dist
module=$(go list -m)
go=$(go env GOROOT)/bin/go
modules=$(go env GOMODCACHE)/cache/download
go mod download
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 1' INT TERM
mkdir "$scratch/repo"
git archive HEAD | tar -x -C "$scratch/repo"
cd "$scratch"

fail() { echo "check-install: $*" >&2 && exit 1; }

(cd "$dist" && sha256sum --check --quiet SHA256SUMS)
for arch in amd64 arm64; do
	mkdir $arch
	tar -xzf "$dist"/*_linux_$arch.tar.gz -C $arch --strip-components=1
	for file in LICENSE README.md docs/fpgactl.md; do
		[ -s $arch/$file ] || fail "the archive for $arch has no $file"
	done
	for setting in GOARCH=$arch CGO_ENABLED=0; do
		"$go" version -m $arch/fpgactl | grep -q $setting || fail "the fpgactl for $arch was not built with $setting"
	done
done
"$("$go" env GOHOSTARCH)/fpgactl" version

export GIT_CONFIG_GLOBAL="$scratch/gitconfig" GIT_CONFIG_NOSYSTEM=1 GIT_ALLOW_PROTOCOL=file
git config --global "url.file://$scratch/repo.insteadOf" "https://$module"
git -C repo init -q -b main
git -C repo add -f .
git -C repo -c user.name=check -c user.email=check@example.invalid commit -qm check
commit=$(git -C repo rev-parse --short=12 HEAD)

# The dependencies come from the user's module cache, which is only read. -trimpath reuses what
# dist.sh compiled.
CGO_ENABLED=0 GOBIN=$scratch/bin GOMODCACHE=$scratch/modules GOFLAGS='-modcacherw -trimpath' GOTOOLCHAIN=local \
	GOPRIVATE=$module GONOPROXY=$module GOPROXY=file://$modules GOSUMDB=off "$go" install "$module/cmd/fpgactl@latest"
rm -rf repo modules

bin/fpgactl version | grep -q "commit .*$commit" || fail "the installed fpgactl does not know its commit, $commit"
bin/fpgactl demo --frames 2 --frame-size 64K
echo "check-install: passed"
