#!/bin/sh
# Makes sure of a C compiler and a Rust that is new enough, which Debian's own is not.
set -eu
scripts/need.sh cc build-essential
oldest=$(sed -n 's/^rust-version = "1\.\(.*\)"/\1/p' Cargo.toml)
found=$(cargo --version 2>/dev/null | cut -d. -f2)
[ "${found:-0}" -ge "$oldest" ] && exit 0
echo "Rust 1.$oldest or later is missing. Install it with rustup: https://rustup.rs" >&2
exit 1
