#!/bin/sh
set -eu
scripts/need.sh clickhouse-server clickhouse-server
scripts/need.sh clickhouse-compressor clickhouse-tools
scripts/need.sh curl curl
