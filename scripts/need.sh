#!/bin/sh
# Usage: need.sh COMMAND PACKAGE...
# Makes sure that COMMAND (a name or a path) exists: installs the Debian packages, or names them.
set -eu
command=$1
shift
PATH=$PATH:/usr/sbin
command -v "$command" >/dev/null && exit 0

if ! command -v apt-get >/dev/null; then
  as_root=false
elif [ "$(id -u)" = 0 ]; then
  as_root='env'
else
  as_root="sudo -n"
fi
if ! $as_root true 2>/dev/null; then
  echo "$command is missing. On Debian: sudo apt-get install $*" >&2
  exit 1
fi
echo "Installing $*" >&2
$as_root apt-get update -qq
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >/dev/null
