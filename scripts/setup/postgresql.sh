#!/bin/sh
# The tests start clusters of their own, so they need only the programs, of version 15 or later.
set -eu
for initdb in "${TIGHTWIRE_POSTGRESQL_BIN:-}/initdb" /usr/lib/postgresql/*/bin/initdb initdb; do
  case $("$initdb" --version 2>/dev/null) in
    *") 1"[5-9]* | *") "[2-9][0-9]*) exit 0 ;;
  esac
done
scripts/need.sh /usr/lib/postgresql/15/bin/initdb postgresql
