"""Has a real server write the files in which a Distributed table queues its inserts."""

import contextlib
import pathlib
import socket

from .clickhouse_server import query


@contextlib.contextmanager
def cluster_config():
    """Yields XML for the cluster `away`, whose one shard is a port that we hold and never serve."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        replica = f"<replica><host>127.0.0.1</host><port>{held.getsockname()[1]}</port></replica>"
        yield f"<remote_servers><away><shard>{replica}</shard></away></remote_servers>"


def write(url, table, columns, select, root="/"):
    """The path of the file that holds the rows of `select`, queued in a new table.

    `root` is the folder from which the server counts its paths.
    """
    query(url, f"CREATE TABLE {table} ({columns}) ENGINE = Distributed(away, default, events)")
    query(url, f"INSERT INTO {table} {select}")
    is_18 = query(url, "SELECT version()").startswith(b"18.")
    place = "metadata_path" if is_18 else "data_paths[1]"
    found = query(url, f"SELECT {place} FROM system.tables WHERE name = '{table}'").decode().strip()
    # 18.16 does not tell where a Distributed table's data is.
    folder = pathlib.Path(found).parents[2] / "data/default" / table if is_18 else found
    (path,) = pathlib.Path(root, folder).glob("*/*.bin")
    return path
