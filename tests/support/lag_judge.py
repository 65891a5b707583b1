"""ClickHouse's own `lagInFrame`, through chdb, as the judge of the streaming lag.

A window is a dict of `tightwire.lag`'s keyword arguments.
"""

import contextlib
import json

import chdb.session


@contextlib.contextmanager
def running():
    session = chdb.session.Session()
    try:
        yield Judge(session)
    finally:
        session.close()


class Judge:
    def __init__(self, session):
        self.session = session
        # One thread numbers the rows in order.
        self.query("SET max_threads = 1")
        version = self.query("SELECT version()", "RawBLOB").decode()
        self.name = "ClickHouse " + ".".join(version.split(".")[:2])

    def query(self, sql, output_format="TSV"):
        result = self.session.query(sql, output_format)
        return result.bytes() if result is not None else b""

    def load(self, select):
        """Keeps the rows of `select`, in their order of arrival."""
        self.query("DROP TEMPORARY TABLE IF EXISTS arrived")
        self.query(
            "CREATE TEMPORARY TABLE arrived ENGINE = Memory AS"
            f" SELECT *, rowNumberInAllBlocks() AS arrival FROM ({select})"
        )

    def rows(self, output_format, settings=""):
        return self._select("* EXCEPT arrival", output_format, settings)

    def lagged(self, window, output_format, settings=""):
        """The rows with a `<value>_lag` column for each value."""
        partition = ", ".join(window["partition_by"]) or "1"
        over = f"PARTITION BY {partition} ORDER BY {', '.join(window['order_by'])}, arrival"
        arguments = str(window.get("offset", 1))
        if "default" in window:
            arguments += ", " + json.dumps(window["default"]).replace('"', "'")
        added = ", ".join(
            f"lagInFrame(toNullable({value}), {arguments}) OVER ({over}) AS {value}_lag"
            for value in window["values"]
        )
        return self._select(f"* EXCEPT arrival, {added}", output_format, settings)

    def _select(self, columns, output_format, settings):
        settings = f"SETTINGS {settings}" if settings else ""
        sql = f"SELECT {columns} FROM arrived ORDER BY arrival {settings}"
        return self.query(sql, output_format)
