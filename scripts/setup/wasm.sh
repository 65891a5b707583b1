#!/bin/sh
# Gets a Rust that can build WebAssembly: the usual one, else conda-forge's in .tools/wasm.
# The reference ZSTD library in it needs clang too.
set -eu
scripts/need.sh clang clang
scripts/need.sh llvm-ar llvm
target=wasm32-unknown-unknown
[ -d "$(rustc --print target-libdir --target $target)" ] && exit 0
[ -d .tools/wasm/lib/rustlib/$target ] && exit 0
rustup target add $target >/dev/null 2>&1 && exit 0
scripts/conda.sh wasm rust=1.96.0 rust-std-$target=1.96.0
