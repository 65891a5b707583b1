#!/bin/sh
# Usage: [FUZZ_SECONDS=300] [FUZZ_FEATURES=force-portable,zstd-c] fuzz.sh [TARGET...]
# Runs every fuzz target, or those named, under AddressSanitizer. Stops at the first finding, whose
# input is left in fuzz/artifacts. The target `miri` runs the tests of the unsafe code under Miri.
set -eu
cd "$(dirname "$0")/.."

scripts/need.sh c++ build-essential
scripts/need.sh python3 python3
if ! command -v rustup >/dev/null; then
  echo "Fuzzing needs nightly Rust, which rustup installs: https://rustup.rs" >&2
  exit 1
fi
rustup toolchain list | grep -q '^nightly-[a-z]' || rustup toolchain install nightly --profile minimal
PATH=$PATH:$PWD/.tools/cargo-fuzz/bin
cargo fuzz --version >/dev/null 2>&1 || cargo install --quiet --root .tools/cargo-fuzz cargo-fuzz

# Miri cannot run C, so ZSTD is left out. The second run takes the path of other processors.
run_miri() {
  rustup component add --toolchain nightly miri rust-src
  for features in std,tuned std,tuned,force-portable; do
    rustup run nightly cargo miri test --package tightwire --no-default-features \
      --features "$features" --test clickhouse memory_safety::
  done
}

# shellcheck disable=SC2046 # One word for each target.
[ $# -gt 0 ] || set -- miri $(cargo fuzz list)
python3 fuzz/seed.py fuzz/corpus/vectors
for target; do
  if [ "$target" != miri ] && [ ! -f "fuzz/fuzz_targets/$target.rs" ]; then
    echo "There is no target $target. There are: miri $(cargo fuzz list | xargs)" >&2
    exit 2
  fi
done
for target; do
  if [ "$target" = miri ]; then
    run_miri
    continue
  fi
  echo "Fuzzing $target" >&2
  mkdir -p "fuzz/corpus/$target"
  # New inputs go to the first folder. Several codegen units keep the build short.
  rustup run nightly cargo fuzz run --codegen-units 16 --features "${FUZZ_FEATURES:-}" "$target" \
    "fuzz/corpus/$target" fuzz/corpus/vectors -- \
    -max_total_time="${FUZZ_SECONDS:-300}" -max_len=8192 -timeout=20 \
    -verbosity=0 -print_funcs=0 -print_final_stats=1
done
