"""What `Client` and `AsyncClient` share: their options, and how they start and sum up a call."""

from __future__ import annotations

import abc
import dataclasses
import functools
import os
import ssl
from collections.abc import Callable, Mapping
from typing import Any, Literal, Self

from .._native.clickhouse import Compressor
from .._native.http import Call, Done, Endpoint
from . import _options
from ._body import Body
from ._network import FilePath, check_hosts, tls_context
from ._options import OnRetry, Params, Settings


@dataclasses.dataclass(frozen=True)
class InsertResult:
    """What a stored insert took. The bytes are those of one attempt."""

    raw_bytes: int
    wire_bytes: int
    blocks: int
    attempts: int
    written_rows: int | None = dataclasses.field(default=None, compare=False)
    """The server's count, with the rows that materialized views wrote. Version 18 gives none."""
    query_id: str = dataclasses.field(default="", compare=False)
    """The id under which the server logs the insert."""


class BaseClient(abc.ABC):
    def __init__(
        self,
        url: str,
        *,
        user: str | None = None,
        password: str | None = None,
        token: str | None = None,
        database: str | None = None,
        headers: Mapping[str, str] | None = None,
        proxy: str | None = None,
        timeout: float | None = 300,
        retries: int = 3,
        retry_for: float | None = None,
        on_retry: OnRetry | None = None,
        settings: Settings | None = None,
        ca_file: FilePath | None = None,
        cert_file: FilePath | None = None,
        key_file: FilePath | None = None,
        method: str = "lz4",
        level: int | None = None,
        block_size: int = 1 << 20,
        threads: int | None = None,
        max_output: int = 1 << 30,
    ) -> None:
        self._arguments = {name: value for name, value in locals().items() if name != "self"}
        _options.check_secrets(url=url, password=password, token=token, proxy=proxy)
        if on_retry is not None and not callable(on_retry):
            raise TypeError(f"on_retry must be a function, found {type(on_retry).__name__}")
        self._endpoint = Endpoint(
            url,
            user=user,
            password=password,
            token=token,
            database=database,
            proxy=proxy,
            headers=_options.header_pairs(headers),
            settings=_options.setting_pairs(settings),
            timeout_ms=_options.milliseconds("timeout", timeout),
            retries=retries,
            retry_for_ms=_options.milliseconds("retry_for", retry_for or None) or 0,
            max_output=max_output,
        )
        check_hosts(self._endpoint)
        self._block_size = block_size
        self._new_compressor = functools.partial(
            Compressor, method=method, level=level, block_size=block_size, threads=threads
        )
        self._new_compressor()  # A bad option should fail here, not at the first insert.
        self._set_up_transport(tls_context(ca_file, cert_file, key_file), timeout, on_retry)

    def __repr__(self) -> str:
        return f"<tightwire.clickhouse.{type(self).__name__} {self._endpoint.address}>"

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[Any, ...]]:
        return functools.partial(type(self), **self._arguments), ()

    @abc.abstractmethod
    def _set_up_transport(
        self, tls: ssl.SSLContext | None, timeout: float | None, on_retry: OnRetry | None
    ) -> None: ...

    def _call(
        self,
        kind: Literal["insert", "query", "stream", "ping"],
        sql: str,
        settings: Settings | None = None,
        params: Params | None = None,
        dedup_token: str | None = None,
    ) -> Call:
        pairs, values = _options.setting_pairs(settings), _options.items("params", params)
        return Call(self._endpoint, kind, sql, pairs, values, dedup_token, os.urandom(16))

    def _insert_result(self, body: Body, done: Done) -> InsertResult:
        blocks = -(-body.raw_bytes // self._block_size)
        return InsertResult(
            body.raw_bytes, body.wire_bytes, blocks, done.attempts, done.written_rows, done.query_id
        )
