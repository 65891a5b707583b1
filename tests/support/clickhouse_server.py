"""A current ClickHouse server on loopback, and plain HTTP calls to it.

The chdb wheel holds the whole engine, with the server's own HTTP handler. It lacks HTTPS,
`CREATE USER` and asynchronous inserts.
"""

import contextlib
import os
import pathlib
import sys
import tempfile
import urllib.parse
import uuid

import urllib3

from .process import free_port, serving

# These are in clickhouse-users.xml. The user `default` has no password, and the others share one.
USER, PASSWORD = "writer", "pass word&1"
COMPATIBLE_USER = "compatible"  # Has compatibility=25.8.
READONLY_USER = "reader"  # Has readonly=1.
USER_WITH_ROLES, ROLES = "member", ["analyst", "auditor", "loader"]

_USERS_FILE = pathlib.Path(__file__).with_name("clickhouse-users.xml")
_CONFIG = """<clickhouse>
  <listen_host>127.0.0.1</listen_host>
  <http_port>{port}</http_port>
  <users_config>{users}</users_config>
  {extra}
</clickhouse>"""

# Only this private call reads ./config.xml and may listen, which is why the wheel is pinned. It
# returns when its last statement ends, so that statement never does.
_PROGRAM = """
from chdb import _chdb
statements = '''
    SYSTEM START LISTEN HTTP;
    SELECT sleep(1) FROM system.zeros SETTINGS max_block_size = 1 FORMAT Null
'''
raise SystemExit(_chdb.query(statements, "TSV", path="data").error_message())
"""


class Server:
    """A server that keeps its port and its MergeTree tables from one start to the next."""

    def __init__(self, folder, extra_config):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.folder = pathlib.Path(folder)  # The paths in its system tables start here.
        self._process = contextlib.ExitStack()
        config = _CONFIG.format(port=port, users=_USERS_FILE, extra=extra_config)
        pathlib.Path(folder, "config.xml").write_text(config)

    def start(self):
        """Returns once the server answers."""
        command = [sys.executable, "-c", _PROGRAM]
        env = os.environ | {"TZ": "UTC"}
        self._process.enter_context(serving(command, self._answers, cwd=self.folder, env=env))

    def kill(self):
        """Ends the server as a crash would."""
        self._process.close()

    def _answers(self):
        return query(self.url, "SELECT 1")


@contextlib.contextmanager
def private(extra_config=""):
    """Yields a started `Server` of the caller's own. `extra_config` is XML for its config.xml."""
    with tempfile.TemporaryDirectory() as folder:
        server = Server(folder, extra_config)
        server.start()
        try:
            yield server
        finally:
            server.kill()


@contextlib.contextmanager
def running():
    """Yields the URL of a fresh server, or of the one that TIGHTWIRE_CLICKHOUSE_URL names."""
    if url := os.environ.get("TIGHTWIRE_CLICKHOUSE_URL"):
        yield url.rstrip("/")
    else:
        with private() as server:
            yield server.url


def post(url, body, **parameters):
    target = f"{url}/?{urllib.parse.urlencode(parameters)}"
    return urllib3.request("POST", target, body=body, retries=False, timeout=120)


def query(url, sql, **parameters):
    reply = post(url, sql.encode(), **parameters)
    assert reply.status == 200, reply.data
    return reply.data


@contextlib.contextmanager
def table(url, columns, engine="Memory"):
    """Yields the name of a new table, and drops it afterwards."""
    name = f"t_{uuid.uuid4().hex}"
    query(url, f"CREATE TABLE {name} ({columns}) ENGINE = {engine}")
    try:
        yield name
    finally:
        query(url, f"DROP TABLE {name}")
