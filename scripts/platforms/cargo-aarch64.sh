#!/bin/sh
# Usage: cargo-aarch64.sh [ARGUMENT...]
# Runs cargo for 64-bit ARM Linux, and what it builds under qemu. Installs the toolchain if need be.
set -eu
target=aarch64-unknown-linux-gnu
scripts/need.sh aarch64-linux-gnu-gcc gcc-aarch64-linux-gnu
[ -e /usr/aarch64-linux-gnu/include/stdio.h ] || scripts/need.sh libc6-dev-arm64-cross libc6-dev-arm64-cross
scripts/need.sh qemu-aarch64 qemu-user
[ -d .tools/cross/lib/rustlib/$target ] || scripts/conda.sh cross rust=1.94.0 rust-std-$target=1.94.0

export PATH="$PWD/.tools/cross/bin:$PATH"
# Two compilers in one target folder would keep replacing each other's work.
export CARGO_TARGET_DIR=target/cross CARGO_BUILD_TARGET=$target
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu"
exec cargo "$@"
