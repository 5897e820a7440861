#!/bin/sh
# Stands in for the command that it is linked as. The files in $HOME/installed hold the versions
# of the packages on the pretended machine, and changes to it are logged in $HOME/log.
name=${0##*/} installed=$HOME/installed

version() { cat "$installed/$1" 2>/dev/null || exit 127; }
log() { echo "$name $*" >>"$HOME/log"; }
install() { echo "$2" >"$installed/$1"; }

case "$name $1" in
"id -u") echo "$FAKE_UID" ;;
"verilator --version") v=$(version verilator) && echo "Verilator $v 2023-01-22 rev (Debian $v-3)" ;;
"verilator --getenv") echo "$HOME/verilator-$(version verilator)" ;;
"yosys -V") v=$(version yosys) && echo "Yosys $v+ (git sha1 9f09efcdb, Release)" ;;
"g++ -dumpversion") version g++ ;;
"g++ -E")
	version g++
	case $(cat) in *zlib.h*) version zlib1g-dev ;; *) version liblz4-dev ;; esac
	;;
"sudo "*)
	log "$1"
	[ -z "$FAKE_DENIED" ] && FAKE_UID=0 exec "$@"
	;;
"apt-cache policy")
	[ -z "$FAKE_NO_LISTS" ] || [ -e "$HOME/lists" ] && echo "  Candidate: $FAKE_APT_VERILATOR-3"
	;;
"apt-get "*)
	[ "$FAKE_UID" = 0 ] || exit 100
	log "$@"
	: >"$HOME/lists"
	for package; do install "$package" 12; done
	case $* in *verilator*) install verilator "$FAKE_APT_VERILATOR" ;; esac
	;;
*mamba\ * | conda\ *)
	log "$@"
	[ -z "$FAKE_OFFLINE" ] || exit 1
	for package; do
		case $package in
		*=*) install "${package%=*}" "${package#*=}" ;;
		gxx) install g++ 15 ;;
		zlib) install zlib1g-dev 1 ;;
		lz4-c) install liblz4-dev 1 ;;
		esac
	done
	;;
esac
