#!/bin/sh
# Installs the JavaScript runtimes that tests/platforms/test_runtimes.py uses, in .tools.
set -eu
for version in 20 22 24; do
  [ -x .tools/node$version/bin/node ] || scripts/conda.sh node$version nodejs=$version
done
[ -x .tools/runtimes/node_modules/.bin/workerd ] ||
  npm install --prefix .tools/runtimes --no-audit --no-fund --loglevel=error \
    bun@1.5.0 deno@2.9.6 workerd@1.20261211.1
