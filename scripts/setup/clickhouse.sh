#!/bin/sh
set -eu
# Debian's package starts a server of its own, which could take the port of the one that is named.
[ -n "${TIGHTWIRE_CLICKHOUSE_URL:-}" ] || scripts/need.sh clickhouse-server clickhouse-server
scripts/need.sh clickhouse-compressor clickhouse-tools
scripts/need.sh curl curl
