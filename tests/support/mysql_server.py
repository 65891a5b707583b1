"""Real MySQL and MariaDB servers, each reachable only through a socket in a private folder."""

import contextlib
import getpass
import shutil
import tempfile

import pymysql

from .paths import TOOLS
from .process import run, serving

MYSQL = TOOLS / "mysql"
# Both servers' limit on the length that a value declares.
MAX_ALLOWED_PACKET = 64 << 20


def _mysql(common):
    server = [MYSQL / "bin" / "mysqld", *common, f"--basedir={MYSQL}"]
    server += ["--innodb-redo-log-capacity=8M", "--innodb-doublewrite=OFF"]
    run([*server, "--initialize-insecure"])
    gtids = ["--gtid-mode=ON", "--enforce-gtid-consistency=ON"]
    return [*server, *gtids, "--mysqlx=OFF", "--performance-schema=OFF"]


def _mariadb(common):
    common = [*common, "--innodb-log-file-size=8M"]
    run(["mariadb-install-db", *common, "--auth-root-authentication-method=normal"])
    program = shutil.which("mariadbd") or "/usr/sbin/mariadbd"
    return [program, *common, "--log-bin=bin", "--server-id=7"]


_PREPARE = {"mysql": _mysql, "mariadb": _mariadb}
KINDS = list(_PREPARE)


@contextlib.contextmanager
def running(kind):
    """Yields the socket of a fresh server, whose root has no password."""
    with tempfile.TemporaryDirectory() as folder:
        socket = f"{folder}/socket"
        common = ["--no-defaults", f"--user={getpass.getuser()}", f"--datadir={folder}/data"]
        command = [
            *_PREPARE[kind]([*common, "--innodb-buffer-pool-size=32M"]),
            "--skip-networking",
            f"--socket={socket}",
            f"--pid-file={folder}/pid",
            f"--max-allowed-packet={MAX_ALLOWED_PACKET}",
        ]
        with serving(command, lambda: connect(socket).close() is None):
            yield socket


@contextlib.contextmanager
def judges():
    """Yields a connection to each kind of server, with its name and version."""
    with contextlib.ExitStack() as stack:
        servers = {}
        for kind, name in zip(KINDS, ("MySQL", "MariaDB"), strict=True):
            server = stack.enter_context(connect(stack.enter_context(running(kind))))
            servers[kind] = server, f"{name} {select(server, 'VERSION()').partition('-')[0]}"
        yield servers


def connect(socket):
    return pymysql.connect(unix_socket=socket, user="root", autocommit=True, binary_prefix=True)


def select(connection, expression, *arguments):
    """The value of one expression."""
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {expression}", arguments)
        return cursor.fetchone()[0]


def execute(connection, statement, *arguments):
    with connection.cursor() as cursor:
        cursor.execute(statement, arguments)
