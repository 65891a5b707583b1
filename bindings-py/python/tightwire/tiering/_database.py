"""Connections whose behaviour does not depend on the server's, the role's or the DSN's settings."""

import contextlib
import functools
import importlib.resources
import os
import re
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from typing import Any

import psycopg
from psycopg import sql
from psycopg.abc import Buffer
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.rows import namedtuple_row

from .._errors import Error, error_for

Query = str | sql.SQL | sql.Composed
Parameters = Sequence[object] | Mapping[str, object] | None

_CONNECT_TIMEOUT_SECONDS = 10
_BOOKKEEPING_LOCK_TIMEOUT = "1min"

# These are set in each transaction, so that they also hold behind a transaction pooler.
_SETTINGS = {
    # Names mean the same everywhere, and no user's function can stand in for a built-in one.
    "search_path": "pg_catalog, pg_temp",
    "quote_all_identifiers": "off",
    "standard_conforming_strings": "on",
    # Each value prints the same on both sides, in a form that reads back without loss.
    "TimeZone": "UTC",
    "DateStyle": "ISO, YMD",
    "IntervalStyle": "postgres",
    "extra_float_digits": "3",
    "bytea_output": "hex",
    "lc_monetary": "C",
    "array_nulls": "on",
    "xmloption": "content",
    # A query that row-level security would filter fails instead.
    "row_security": "off",
    # Compiling a catalog query would prolong the locks.
    "jit": "off",
}


def invalid(message: str) -> Error:
    return error_for("INVALID_ARGUMENT", message)


class Refused(Error):
    """The server refused a statement, and the connection is still open."""

    sqlstate: str | None = None


@functools.cache
def query_file(name: str) -> str:
    """The text of `sql/NAME.sql`, with each `{other}` replaced by that file."""
    text = (importlib.resources.files(__package__) / "sql" / f"{name}.sql").read_text("utf-8")
    return re.sub(r"\{(\w+)\}", lambda included: query_file(included[1]), text)


class Session:
    """One connection. Every statement belongs in a `transaction`."""

    def __init__(self, connection: psycopg.Connection[Any], label: str, lock_timeout_ms: int):
        self._connection = connection
        self._label = label
        self.lock_timeout_ms = lock_timeout_ms
        self.search_path: list[str] = self.one("SELECT pg_catalog.current_schemas(false)")[0]

    @contextlib.contextmanager
    def transaction(self, *, snapshot: bool = False, blocks_writers: bool = True) -> Iterator[None]:
        """Each statement sees all that is committed, or with `snapshot`, what the first one saw.

        The short lock timeout protects the user's writers, so a transaction that cannot block
        them waits longer, as for another driver's rows.
        """
        lock_timeout = self.lock_timeout_ms if blocks_writers else _BOOKKEEPING_LOCK_TIMEOUT
        levels = psycopg.IsolationLevel
        with self._translating_errors():
            level = levels.REPEATABLE_READ if snapshot else levels.READ_COMMITTED
            self._connection.isolation_level = level
            with self._connection.transaction():
                self.set_local(**_SETTINGS, lock_timeout=lock_timeout)
                yield

    @contextlib.contextmanager
    def savepoint(self) -> Iterator[None]:
        """Lets the transaction go on after a refused statement."""
        with self._translating_errors(), self._connection.transaction():
            yield

    def set_local(self, **settings: object) -> None:
        calls = sql.SQL(", ").join(
            sql.SQL("pg_catalog.set_config({}, {}, true)").format(name, str(value))
            for name, value in settings.items()
        )
        self.execute(sql.SQL("SELECT ARRAY[{}]").format(calls))

    def limit_idle_time(self) -> None:
        """Has the server end this session if it freezes in this transaction, with locks held."""
        self.set_local(idle_in_transaction_session_timeout="5s")

    def execute(self, query: Query, parameters: Parameters = None) -> psycopg.Cursor[Any]:
        """A query with a user's names in it takes no `parameters`, since a name may hold a %."""
        with self._translating_errors():
            return self._connection.execute(query, parameters)

    def all(self, query: Query, parameters: Parameters = None) -> list[Any]:
        return self.execute(query, parameters).fetchall()

    def one(self, query: Query, parameters: Parameters = None) -> Any:
        """The first row, or None."""
        return self.execute(query, parameters).fetchone()

    def copy_out(self, query: sql.Composed) -> Generator[Buffer, None, None]:
        with self._translating_errors(), self._connection.cursor().copy(query) as copy:
            yield from copy

    def copy_in(self, query: sql.Composed, blocks: Iterable[Buffer]) -> None:
        with self._translating_errors(), self._connection.cursor().copy(query) as copy:
            for block in blocks:
                copy.write(block)

    @contextlib.contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            parts = error.diag.message_primary or str(error), error.diag.message_detail
            message = f"{self._label}: {'. '.join(filter(None, parts))}"
            if self._connection.closed:
                raise Error("CONNECTION_FAILED", message) from None
            refused = Refused("SERVER_ERROR", message)
            refused.sqlstate = error.sqlstate
            raise refused from None


class Database:
    """Where to connect. Neither its errors nor its repr show the DSN, which may hold a password."""

    def __init__(self, dsn: str, label: str, lock_timeout_ms: int):
        self._conninfo = _checked_conninfo(dsn, label)
        self._label = label
        self._lock_timeout_ms = lock_timeout_ms

    @contextlib.contextmanager
    def connect(self) -> Iterator[Session]:
        with contextlib.closing(self._open()) as connection:
            yield Session(connection, self._label, self._lock_timeout_ms)

    def _open(self) -> psycopg.Connection[Any]:
        try:
            return psycopg.connect(
                self._conninfo, autocommit=True, prepare_threshold=None, row_factory=namedtuple_row
            )
        except psycopg.Error as error:
            cause = " ".join(str(error).split())
        # This is raised outside the handler, so that it has no link to psycopg's error, which
        # holds the password.
        raise Error("CONNECTION_FAILED", f"{self._label}: {cause}")


def _checked_conninfo(dsn: str, label: str) -> str:
    if not isinstance(dsn, str):
        raise TypeError(f"expected the {label}'s DSN as a str, found {type(dsn).__name__}")
    dsn = dsn.lstrip("\ufeff").strip()
    # libpq's own error would quote the text that it cannot parse, which may be a password.
    with contextlib.suppress(psycopg.Error, UnicodeError):
        options = conninfo_to_dict(dsn)
        # A bare @ or / in a URL's password pushes a part of it into the host or the port.
        is_split_wrongly = re.search(r"[^,]@", str(options.get("host", ""))) or not re.fullmatch(
            r"[\d,]*", str(options.get("port", ""))
        )
        if not is_split_wrongly and "\0" not in dsn:
            defaults: dict[str, Any] = {"fallback_application_name": "tightwire-tiering"}
            if "PGCONNECT_TIMEOUT" not in os.environ:
                defaults["connect_timeout"] = _CONNECT_TIMEOUT_SECONDS
            return make_conninfo("", **defaults | options | {"client_encoding": "UTF8"})
    raise invalid(
        f"the {label}'s DSN is malformed: expected postgresql://user:password@host:port/database,"
        " with special characters percent-encoded, or key=value pairs"
    )
