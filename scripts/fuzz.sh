#!/bin/sh
# Usage: [FUZZ_SECONDS=300] [FUZZ_FEATURES=force-portable,zstd-c] fuzz.sh [TARGET...]
# Runs every fuzz target, or those named, under AddressSanitizer. Stops at the first finding, whose
# input is left in fuzz/artifacts.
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

# shellcheck disable=SC2046 # One word for each target.
[ $# -gt 0 ] || set -- $(cargo fuzz list)
python3 fuzz/seed.py fuzz/corpus/vectors
for target; do
  if [ ! -f "fuzz/fuzz_targets/$target.rs" ]; then
    echo "There is no target $target. There are: $(cargo fuzz list | xargs)" >&2
    exit 2
  fi
done
for target; do
  echo "Fuzzing $target" >&2
  mkdir -p "fuzz/corpus/$target"
  # New inputs go to the first folder. Several codegen units keep the build short.
  rustup run nightly cargo fuzz run --codegen-units 16 --features "${FUZZ_FEATURES:-}" "$target" \
    "fuzz/corpus/$target" fuzz/corpus/vectors -- \
    -max_total_time="${FUZZ_SECONDS:-300}" -max_len=8192 -timeout=20 \
    -verbosity=0 -print_funcs=0 -print_final_stats=1
done
