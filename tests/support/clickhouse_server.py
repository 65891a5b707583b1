"""A real ClickHouse server on loopback, and plain HTTP calls to it."""

import contextlib
import os
import pathlib
import shutil
import tempfile
import urllib.parse
import uuid

import urllib3

from .process import free_port, serving

CONFIG = """<yandex>
  <listen_host>127.0.0.1</listen_host>
  <http_port>{port}</http_port>
  <path>{folder}/</path>
  <tmp_path>{folder}/tmp/</tmp_path>
  <users_config>{folder}/users.xml</users_config>
  <default_profile>default</default_profile>
  <mark_cache_size>5368709120</mark_cache_size>
  <timezone>UTC</timezone>
  <logger><console>1</console><level>error</level></logger>
</yandex>"""

USER, PASSWORD = "writer", "pass word&1"
USERS = f"""<yandex>
  <users>
    <default>{{access}}<password/></default>
    <{USER}>{{access}}<password><![CDATA[{PASSWORD}]]></password></{USER}>
  </users>
  <profiles><default/></profiles>
  <quotas><default/></quotas>
</yandex>""".format(
    access="<networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota>"
)


@contextlib.contextmanager
def running():
    """Yields the URL of a fresh server, or of the one that TIGHTWIRE_CLICKHOUSE_URL names."""
    if url := os.environ.get("TIGHTWIRE_CLICKHOUSE_URL"):
        yield url.rstrip("/")
        return
    with tempfile.TemporaryDirectory() as folder:
        port = free_port()
        url = f"http://127.0.0.1:{port}"
        config = pathlib.Path(folder, "config.xml")
        config.write_text(CONFIG.format(port=port, folder=folder))
        config.with_name("users.xml").write_text(USERS)
        program = shutil.which("clickhouse-server") or "/usr/sbin/clickhouse-server"
        command = [program, f"--config-file={config}"]
        with serving(command, lambda: query(url, "SELECT 1"), cwd=folder):
            yield url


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
