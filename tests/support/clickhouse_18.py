"""Debian's ClickHouse 18.16 on loopback: the oldest server that the tests know."""

import contextlib
import pathlib
import shutil
import tempfile

from .clickhouse_server import PASSWORD, USER, query
from .process import free_port, serving

_CONFIG = """<yandex>
  <listen_host>127.0.0.1</listen_host>
  <http_port>{port}</http_port>
  <path>{folder}/</path>
  <tmp_path>{folder}/tmp/</tmp_path>
  <users_config>{folder}/users.xml</users_config>
  <default_profile>default</default_profile>
  <mark_cache_size>5368709120</mark_cache_size>
  <timezone>UTC</timezone>
  <logger><console>1</console><level>error</level></logger>
  {extra}
</yandex>"""

_ACCESS = "<networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota>"
_USERS = f"""<yandex>
  <users>
    <default>{_ACCESS}<password/></default>
    <{USER}>{_ACCESS}<password><![CDATA[{PASSWORD}]]></password></{USER}>
  </users>
  <profiles><default/></profiles>
  <quotas><default/></quotas>
</yandex>"""


@contextlib.contextmanager
def running(extra_config=""):
    """Yields the URL of a fresh server. `extra_config` is XML for its config.xml."""
    with tempfile.TemporaryDirectory() as folder:
        port = free_port()
        url = f"http://127.0.0.1:{port}"
        config = pathlib.Path(folder, "config.xml")
        config.write_text(_CONFIG.format(port=port, folder=folder, extra=extra_config))
        config.with_name("users.xml").write_text(_USERS)
        program = shutil.which("clickhouse-server") or "/usr/sbin/clickhouse-server"
        command = [program, f"--config-file={config}"]
        with serving(command, lambda: query(url, "SELECT 1"), cwd=folder):
            yield url
