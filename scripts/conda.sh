#!/bin/sh
# Usage: conda.sh NAME PACKAGE...
# Installs conda-forge's packages in .tools/NAME, for programs that Debian lacks.
set -eu
prefix=$PWD/.tools/$1
shift
for conda in micromamba mamba conda; do
  command -v $conda >/dev/null || continue
  echo "Installing $* in $prefix" >&2
  $conda create --quiet --yes --prefix "$prefix" --override-channels -c conda-forge "$@" >/dev/null
  exit
done
echo "Install micromamba, which fetches $* from conda-forge: https://mamba.readthedocs.io" >&2
exit 1
