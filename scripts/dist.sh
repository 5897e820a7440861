#!/bin/sh
# Builds an archive of fpgactl for each platform into build/dist, with their checksums.
set -eu
cd "$(dirname "$0")/.."

out=build/dist
rm -rf $out
mkdir -p $out
for arch in amd64 arm64; do
	stage=$out/stage
	mkdir $stage
	CGO_ENABLED=0 GOOS=linux GOARCH=$arch go build -trimpath -buildvcs=auto -ldflags=-s -o $stage/ ./cmd/fpgactl
	version=$(go version -m $stage/fpgactl | awk '$1 == "mod" { gsub(/[()]/, "", $3); print $3 }')
	name=sluice_${version}_linux_$arch
	cp -R LICENSE README.md docs $stage
	mv $stage "$out/$name"
	tar -C $out --owner=0 --group=0 --sort=name -czf "$out/$name.tar.gz" "$name"
	rm -r "${out:?}/$name"
done
cd $out
sha256sum -- *.tar.gz | tee SHA256SUMS
