#!/bin/sh
# Type-checks all that ships, and its tests, for Windows and macOS. Nothing is linked or run.
set -eu
windows=x86_64-pc-windows-msvc
macos=aarch64-apple-darwin
[ -d .tools/typecheck/lib/rustlib/$macos ] ||
  scripts/conda.sh typecheck rust=1.96.0 rust-std-$windows=1.96.0 rust-std-$macos=1.96.0

# Compiling the C libraries would need each system's headers. Cargo skips the build script of a
# crate when the configuration has a table under the name that the crate links.
for target in $windows $macos; do
  set -- "$@" --target "$target"
  for library in zstd libdeflate lz4; do
    set -- "$@" --config "target.$target.$library.rustc-link-lib=[]"
  done
done

export PATH="$PWD/.tools/typecheck/bin:$PATH" CARGO_TARGET_DIR=target/typecheck
export RUSTFLAGS=-Dwarnings PYO3_NO_PYTHON=1 PYO3_BUILD_EXTENSION_MODULE=1
exec cargo check --locked --keep-going --workspace --all-targets \
  --exclude tightwire-bench --exclude tightwire-bindgen "$@"
