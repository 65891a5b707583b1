"""The client for ClickHouse's HTTP interface."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import os
import re
from collections.abc import Callable, Generator, Mapping
from typing import Any, Literal, Self, TypeAlias

from .._errors import error_for
from .._native.clickhouse import Compressor
from .._native.http import Call, Endpoint
from ._body import Body, Data
from ._transport import Transport

Settings: TypeAlias = Mapping[str, str | int | float | bool]

_SURROGATE = re.compile(r"[\ud800-\udfff]")


@dataclasses.dataclass(frozen=True)
class InsertResult:
    """What a stored insert took. The bytes are those of one attempt."""

    raw_bytes: int
    wire_bytes: int
    blocks: int
    attempts: int


class Client:
    """Sends bytes to ClickHouse and takes bytes back, in its own compressed blocks.

    `timeout` is the longest silence in seconds, and `retries` the number of attempts that may
    follow the first. `ca_file` holds the certificates to trust in place of the system's. `method`,
    `level`, `block_size` and `threads` are those of `compress`. `max_output` caps the result of a
    query, and each block of a stream.

    Threads may share a client, and it may be forked or pickled. A pickle holds the password.
    """

    def __init__(
        self,
        url: str,
        *,
        user: str | None = None,
        password: str | None = None,
        database: str | None = None,
        timeout: float | None = 300,
        retries: int = 3,
        settings: Settings | None = None,
        ca_file: str | os.PathLike[str] | None = None,
        method: str = "lz4",
        level: int | None = None,
        block_size: int = 1 << 20,
        threads: int | None = None,
        max_output: int = 1 << 30,
    ) -> None:
        self._arguments = {name: value for name, value in locals().items() if name != "self"}
        # Python's own error for this would hold the whole string.
        if any(isinstance(text, str) and _SURROGATE.search(text) for text in (url, password)):
            raise error_for("INVALID_ARGUMENT", "url or password has bytes that are not UTF-8")
        self._endpoint = Endpoint(url, user, password, database, retries, max_output)
        self._settings = _as_text(settings)
        self._block_size = block_size
        self._new_compressor = functools.partial(
            Compressor, method=method, level=level, block_size=block_size, threads=threads
        )
        self._new_compressor()  # A bad option should fail here, not at the first insert.
        self._transport = Transport(self._endpoint, timeout, ca_file)
        self._version: bytes | None = None

    def insert(
        self,
        query: str,
        data: Data,
        *,
        dedup_token: str | None = None,
        settings: Settings | None = None,
    ) -> InsertResult:
        """Run `query`, such as "INSERT INTO t FORMAT JSONEachRow", with `data` as its rows.

        `data` is bytes, text, a `Path`, an open file or an iterable of chunks. All of it is read
        and compressed before any is sent. A failure that may have stored rows raises
        OUTCOME_UNKNOWN. With a `dedup_token` it is retried first: pass one only if the table
        deduplicates, and never the same one for other data.
        """
        call = self._call("insert", query, settings, dedup_token)
        with contextlib.closing(Body()) as body:
            body.fill(data, self._new_compressor())
            for _ in self._transport.run(call, body, body.wire_bytes):
                pass
        blocks = -(-body.raw_bytes // self._block_size)
        return InsertResult(body.raw_bytes, body.wire_bytes, blocks, call.attempts)

    def query(self, sql: str, *, settings: Settings | None = None) -> bytes:
        """Run any statement and return its whole result, in the format that it names."""
        return b"".join(self._read(self._call("query", sql, settings), sql))

    def stream(self, sql: str, *, settings: Settings | None = None) -> Generator[bytes, None, None]:
        """Yield a result in chunks as it arrives. A chunk may end within a row.

        An error can come after rows, so the result is whole only once the loop has ended.
        """
        return self._read(self._call("stream", sql, settings), sql)

    def close(self) -> None:
        """Close the idle connections. A later call opens a new one."""
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<tightwire.clickhouse.Client {self._endpoint.address}>"

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[Any, ...]]:
        return functools.partial(type(self), **self._arguments), ()

    def _call(
        self,
        kind: Literal["insert", "query", "stream"],
        sql: str,
        settings: Settings | None,
        dedup_token: str | None = None,
    ) -> Call:
        return Call(self._endpoint, kind, sql, self._settings + _as_text(settings), dedup_token)

    def _read(self, call: Call, sql: str) -> Generator[bytes, None, None]:
        if call.needs_version:
            version = self._version or self._ask_version()
            call.negotiate(version)
            self._version = version
        yield from self._post(call, sql)

    def _ask_version(self) -> bytes:
        sql = "SELECT version()"
        return b"".join(self._post(Call(self._endpoint, "query", sql, [], None), sql))

    def _post(self, call: Call, sql: str) -> Generator[bytes, None, None]:
        body = sql.encode()
        return self._transport.run(call, [body], len(body))


def _as_text(settings: Settings | None) -> list[tuple[str, str]]:
    if not isinstance(settings, Mapping | None):
        raise TypeError(f"settings must be a mapping, found {type(settings).__name__}")
    pairs = []
    for name, value in (settings or {}).items():
        if not isinstance(value, str | int | float):
            found = type(value).__name__
            raise TypeError(f"setting {name} must be text, a number or a bool, found {found}")
        pairs.append((name, str(int(value) if isinstance(value, bool) else value)))
    return pairs
