#!/bin/sh
# Usage: build-addon.sh RUST_TARGET NPM_PLATFORM
# Builds the Node addon into dist/addons. For Linux it needs cargo-zigbuild.
set -eu
target=$1
build="--release --locked -p tightwire-node --target"

# shellcheck disable=SC2086 # One word for each flag.
case $target in
  # Node 20 itself needs glibc 2.28.
  *-linux-gnu) cargo zigbuild $build "$target.2.28" ;;
  # Rust links musl statically unless told otherwise, which rules out a shared library.
  *-linux-musl) RUSTFLAGS=-Ctarget-feature=-crt-static cargo zigbuild $build "$target" ;;
  # Windows does not come with Visual C++'s runtime.
  *-windows-*) RUSTFLAGS=-Ctarget-feature=+crt-static cargo build $build "$target" ;;
  *) cargo build $build "$target" ;;
esac

case $target in
  *-windows-*) library=tightwire_node.dll ;;
  *-darwin) library=libtightwire_node.dylib ;;
  *) library=libtightwire_node.so ;;
esac
mkdir -p dist/addons
cp "target/$target/release/$library" "dist/addons/tightwire.$2.node"
