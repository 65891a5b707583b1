"""The current ClickHouse engine, through chdb, as a reader and writer of blocks.

Column codecs such as Delta occur only on disk, never over HTTP. A TinyLog table keeps a column as
one run of blocks, so we take that file, or put our own in its place.
"""

import contextlib
import itertools
import json
import pathlib
import tempfile

import chdb.session


@contextlib.contextmanager
def running():
    with tempfile.TemporaryDirectory() as folder:
        session = chdb.session.Session(folder)
        try:
            yield Engine(session)
        finally:
            session.close()


class Engine:
    def __init__(self, session):
        self._session = session
        self._names = (f"blocks_{number}" for number in itertools.count())
        self.run("CREATE DATABASE judge")
        self.run("USE judge")
        self.name = "ClickHouse " + ".".join(self._text("SELECT version()").split(".")[:2])

    def compress(self, select, codec):
        """The body that the engine writes for one column of UInt64, and its raw bytes."""
        table, column_file = self.store(f"UInt64 CODEC({codec})", select)
        return column_file.read_bytes(), self.run(f"SELECT * FROM {table}")

    def decompress(self, body):
        """What the engine reads from `body`. Raises if it rejects the body."""
        table, column_file = self.store("UInt8", "SELECT 0")
        self.run(f"DETACH TABLE {table}")
        column_file.write_bytes(body)
        index = column_file.with_name("sizes.json")
        (root,) = json.loads(index.read_text())
        index.write_text(json.dumps({root: {"data%2Ebin": {"size": str(len(body))}}}))
        self.run(f"ATTACH TABLE {table}")
        return self.run(f"SELECT * FROM {table}")

    def write_part(self, columns, rows, **settings):
        """Stores RowBinary `rows` as a wide part. `columns` are pairs of a type and a codec.

        Returns each column's file, and the RowBinary that the engine reads from the part.
        """
        table = next(self._names)
        named = [(f"c{number} {kind}", codec) for number, (kind, codec) in enumerate(columns)]
        settings |= {"min_bytes_for_wide_part": 0, "ratio_of_defaults_for_sparse_serialization": 1}
        self.run("SET allow_suspicious_codecs = 1, enable_time_time64_type = 1, max_threads = 1")
        self.run(
            f"CREATE TABLE {table} ({', '.join(f'{it} CODEC({codec})' for it, codec in named)}) "
            "ENGINE = MergeTree ORDER BY () SETTINGS "
            + ", ".join(f"{name} = {value!r}" for name, value in settings.items())
        )
        with tempfile.NamedTemporaryFile() as file:
            pathlib.Path(file.name).write_bytes(rows)
            structure = ", ".join(column for column, _ in named)
            source = f"file('{file.name}', RowBinary, $${structure}$$)"
            self.run(f"INSERT INTO {table} SELECT * FROM {source}")
        folder = self._text(f"SELECT path FROM system.parts WHERE table = '{table}'")
        files = [pathlib.Path(folder, f"c{n}.bin").read_bytes() for n in range(len(columns))]
        stored = self.run(f"SELECT * FROM {table}")
        self.run(f"DROP TABLE {table} SYNC")
        return files, stored

    def store(self, column_type, select):
        table = next(self._names)
        self.run(f"CREATE TABLE {table} (data {column_type}) ENGINE = TinyLog AS {select}")
        folder = self._text(f"SELECT data_paths[1] FROM system.tables WHERE name = '{table}'")
        return table, pathlib.Path(folder, "data.bin")

    def run(self, sql, output_format="RowBinary"):
        result = self._session.query(sql, output_format)
        return result.bytes() if result is not None else b""

    def _text(self, sql):
        return self.run(sql, "RawBLOB").decode()
