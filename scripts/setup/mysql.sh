#!/bin/sh
# MariaDB comes from Debian. Debian has no MySQL, so that comes from conda-forge.
set -eu
scripts/need.sh mariadbd mariadb-server-core
scripts/need.sh mariadb mariadb-client-core
[ -x .tools/mysql/bin/mysqld ] && exit 0

for conda in micromamba mamba conda; do
  command -v $conda >/dev/null || continue
  echo "Installing MySQL in .tools/mysql" >&2
  exec $conda create --quiet --yes --prefix "$PWD/.tools/mysql" --override-channels \
    -c conda-forge mysql-server=9.6 >/dev/null
done
echo "MySQL is missing. Install micromamba, or unpack MySQL 9.6 in .tools/mysql" >&2
exit 1
