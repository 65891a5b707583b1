#!/bin/sh
set -eu
# The current server comes with the chdb wheel, and this is version 18. Its package starts a server
# of its own, which could take the port of the one that TIGHTWIRE_CLICKHOUSE_URL names.
[ -n "${TIGHTWIRE_CLICKHOUSE_URL:-}" ] || scripts/need.sh clickhouse-server clickhouse-server
scripts/need.sh clickhouse-compressor clickhouse-tools
scripts/need.sh curl curl
