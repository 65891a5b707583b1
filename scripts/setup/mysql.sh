#!/bin/sh
# MariaDB comes from Debian. Debian has no MySQL, so that comes from conda-forge.
set -eu
scripts/need.sh mariadbd mariadb-server-core
scripts/need.sh mariadb mariadb-client-core
[ -x .tools/mysql/bin/mysqld ] && exit 0
scripts/conda.sh mysql mysql-server=9.6
