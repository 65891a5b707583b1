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

    def load_parts(self, selects, sorted_by):
        """Makes each of `selects` a part of a MergeTree table, and keeps the merged rows."""
        self.query("DROP TABLE IF EXISTS parts SYNC")
        self.query("DROP TEMPORARY TABLE IF EXISTS unmerged")
        self.query(
            f"CREATE TABLE parts ENGINE = MergeTree ORDER BY ({', '.join(sorted_by)})"
            f" SETTINGS allow_nullable_key = 1 EMPTY AS {selects[0]}"
        )
        self.query("SYSTEM STOP MERGES parts")
        for select in selects:
            self.query(f"INSERT INTO parts {select}")
        self.query(
            "CREATE TEMPORARY TABLE unmerged ENGINE = Memory AS SELECT *,"
            " toUInt64(splitByChar('_', _part)[2]) AS part, _part_offset AS place FROM parts"
        )
        self.query("SYSTEM START MERGES parts")
        self.query("OPTIMIZE TABLE parts FINAL")
        self.load("SELECT * FROM parts ORDER BY _part_offset")

    def parts(self, output_format, settings=""):
        """The rows of each part that `load_parts` made, as they were before the merge."""
        settings = f"SETTINGS {settings}" if settings else ""
        select = "SELECT * EXCEPT (part, place) FROM unmerged WHERE part = {} ORDER BY place {}"
        numbers = self.query("SELECT DISTINCT part FROM unmerged ORDER BY part").decode().split()
        return [self.query(select.format(number, settings), output_format) for number in numbers]

    def rows(self, output_format, settings=""):
        return self._select("* EXCEPT arrival", output_format, settings)

    def lagged(self, window, output_format, settings=""):
        """The rows with a `<value>_lag` column for each value, and its delta if there is one."""
        partition = ", ".join(window["partition_by"]) or "1"
        over = f"PARTITION BY {partition} ORDER BY {', '.join(window['order_by'])}, arrival"
        arguments = str(window.get("offset", 1))
        if "default" in window:
            arguments += ", " + json.dumps(window["default"]).replace('"', "'")
        added = ", ".join(
            f"lagInFrame(toNullable({value}), {arguments}) OVER ({over}) AS {value}_lag"
            for value in window["values"]
        )
        if "delta" in window:
            added += "".join(f", {self._delta(each, window['delta'])}" for each in window["values"])
        return self._select(f"* EXCEPT arrival, {added}", output_format, settings)

    def _delta(self, value, kind):
        # ClickHouse's 64-bit subtraction wraps around, so integers are widened first.
        is_integer = b"Int" in self.query(f"SELECT toTypeName({value}) FROM arrived LIMIT 1")
        now, before = (f"toInt128({n})" if is_integer else n for n in (value, f"{value}_lag"))
        fell = f"{now} < {before}" if kind == "counter" else "false"
        return f"if({fell}, {now}, {now} - {before}) AS {value}_delta"

    def _select(self, columns, output_format, settings):
        settings = f"SETTINGS {settings}" if settings else ""
        sql = f"SELECT {columns} FROM arrived ORDER BY arrival {settings}"
        return self.query(sql, output_format)
