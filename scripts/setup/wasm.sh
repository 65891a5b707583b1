#!/bin/sh
# Gets a Rust that can build WebAssembly: the usual one, else conda-forge's in .tools/wasm.
set -eu
target=wasm32-unknown-unknown
scripts/need.sh cargo cargo
[ -d "$(rustc --print target-libdir --target $target)" ] && exit 0
[ -d .tools/wasm/lib/rustlib/$target ] && exit 0
rustup target add $target >/dev/null 2>&1 && exit 0

for conda in micromamba mamba conda; do
  command -v $conda >/dev/null || continue
  echo "Installing Rust with the $target target in .tools/wasm" >&2
  exec $conda create --quiet --yes --prefix "$PWD/.tools/wasm" --override-channels -c conda-forge \
    rust=1.96.0 rust-std-$target=1.96.0 >/dev/null
done
echo "Rust's $target target is missing. Run: rustup target add $target" >&2
exit 1
