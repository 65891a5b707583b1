#!/bin/sh
# Usage: set-version.sh VERSION
# Gives every package and lock file the version.
set -eu
sed -i.old -E "/^(tightwire = |version = )/s/(version = \"=?)[^\"]+/\\1$1/" Cargo.toml
rm Cargo.toml.old
cargo update --workspace --quiet
npm version --no-git-tag-version --allow-same-version --ignore-scripts "$1"
