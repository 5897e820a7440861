#!/bin/bash
# Builds a guest's kernel and initramfs from Debian's packages, unless they are cached, and prints
# their folder. Its standard input is the guest's first program.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

packages="qemu-system-x86 busybox-static cpio kmod xz-utils zstd iproute2 gcc libc6-dev
	ibverbs-providers ibverbs-utils rdmacm-utils perftest libibverbs-dev librdmacm-dev"
modules="virtio_pci virtio_net virtio_console 8021q dummy crc32_generic rdma_rxe rdma_ucm"
programs="ip rdma rping rdma_server ucmatose ibv_devinfo ib_write_bw"

say() { echo "$*" >&2; }
die() { say "$*" && exit 1; }
as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi >&2; }

install_packages() {
	local name missing=()
	for name in $packages; do
		[[ $(dpkg-query -Wf '${db:Status-Status}' "$name" 2>/dev/null) == installed ]] || missing+=("$name")
	done
	((${#missing[@]})) || return 0
	say "Installing ${missing[*]} with apt, through sudo unless you are root."
	as_root apt-get update -qq &&
		as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" ||
		die "Could not install them. Run this, then try again: sudo apt-get install ${missing[*]}"
}

kernel_package() {
	local meta
	for meta in linux-image-6.12-amd64 linux-image-amd64; do
		apt-cache depends $meta 2>/dev/null | grep -oP 'Depends: \Klinux-image-\S+' && return
	done
	return 1
}

download_kernel() {
	package=$(kernel_package) && say "Downloading $package for the guest." &&
		apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$package" >&2
}

# The kernel is only unpacked, never installed.
add_kernel() {
	local package release sectors offset length file
	download_kernel || { say "Updating apt's lists." && as_root apt-get update -qq && download_kernel; } ||
		die "apt could not download a Debian kernel: run this on Debian, or in a Debian container."
	release=${package#linux-image-}
	dpkg -x "$package"_*.deb kernel
	[[ -d kernel/lib ]] || ln -s usr/lib kernel/lib

	# An emulated CPU would take seconds to decompress it. The offsets are the x86 boot protocol's.
	file=kernel/boot/vmlinuz-$release
	sectors=$(od -An -tu1 -j $((0x1f1)) -N1 "$file")
	read -r offset length < <(od -An -tu4 -j $((0x248)) -N8 "$file")
	dd if="$file" of=packed bs=1M status=none iflag=skip_bytes,count_bytes \
		skip=$(((sectors + 1) * 512 + offset)) count=$((length - 4))
	xz -dc packed >image/vmlinux 2>/dev/null || zstd -dc packed >image/vmlinux

	depmod -b kernel "$release"
	modprobe -C /dev/null -d kernel -S "$release" --show-depends -a $modules | awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
		while read -r file; do
			xz -dcf "$file" >"root/modules/$(basename "$file" .xz)"
			basename "$file" .xz >>root/modules/order
		done
}

add_programs() {
	local name loaded
	cp "$(command -v busybox)" root/bin/
	for name in $programs; do cp "$(command -v "$name")" root/usr/bin/; done
	loaded=$(dpkg -L ibverbs-providers libgcc-s1 libc6 | grep -E '/(librxe-rdmav.*\.so|lib(gcc_s|dl|pthread|resolv)\.so\.[0-9])$')
	{ echo "$loaded" && ldd root/usr/bin/* $loaded | grep -oP '\s\K/\S+'; } | sort -u | xargs cp -L --parents -t root
	echo "driver rxe" >root/etc/libibverbs.d/rxe.driver
	install -m 755 <(echo "$init") root/init
}

init=$(cat)
[[ $(dpkg --print-architecture 2>/dev/null) == amd64 ]] || die "The guest needs Debian on amd64. A container will do."
install_packages

cache=${XDG_CACHE_HOME:-$HOME/.cache}/sluice/guest
image=$cache/$({ echo "$init $modules $programs" && declare -f && dpkg-query -W $packages; } | sha256sum | cut -c-16)
if [[ ! -d $image ]]; then
	umask 022
	mkdir -p "$cache"
	work=$(mktemp -d "$cache/work.XXXXXX")
	trap 'rm -rf "$work"' EXIT
	cd "$work"
	mkdir -p image root/{bin,dev,etc/libibverbs.d,modules,proc,sys,tmp,usr/bin}
	add_kernel
	add_programs
	(cd root && find . | cpio --quiet -o -H newc -R 0:0) >image/initramfs
	mv -T image "$image" || [[ -d $image ]] # another run may have finished first
fi
echo "$image"
