"""The client's connections: urllib3's pool, with TLS, a proxy and limits on idle time."""

from __future__ import annotations

import http.client
import io
import math
import os
import ssl
import time
from typing import Any, cast

import urllib3
from urllib3.connection import HTTPConnection, HTTPSConnection

from .._native.http import Endpoint, idle_limit_ms
from ._network import PROGRESS_HEADER, SOCKET_OPTIONS

_KEPT_CONNECTIONS = 16


class Pool:
    """Connections to one server, which threads may share and a forked child replaces."""

    def __init__(self, endpoint: Endpoint, tls: ssl.SSLContext | None) -> None:
        self._endpoint = endpoint
        self._tls = tls
        self._start_afresh()

    def post(self, url: str, **options: Any) -> urllib3.BaseHTTPResponse:
        """Sends one request, and returns once the reply's headers have come."""
        if self._process != os.getpid():
            self._start_afresh()
        return self._manager.urlopen(
            "POST", url, retries=False, redirect=False, preload_content=False, **options
        )

    def close(self) -> None:
        connections = self._manager.connection_from_url(self._endpoint.address)
        self._start_afresh()
        connections.close()

    def _start_afresh(self) -> None:
        """The old connections close once no thread uses them."""
        options: dict[str, Any] = {
            "maxsize": _KEPT_CONNECTIONS,
            "socket_options": SOCKET_OPTIONS,
            "ssl_context": self._tls,
        }
        manager: urllib3.PoolManager
        if self._endpoint.proxy:
            address, authorization = self._endpoint.proxy
            headers = {"Proxy-Authorization": authorization} if authorization else None
            manager = urllib3.ProxyManager(address, proxy_headers=headers, **options)
        else:
            manager = urllib3.PoolManager(**options)
        manager.pool_classes_by_scheme = {"http": _PlainPool, "https": _SecurePool}
        self._manager = manager
        self._process = os.getpid()


class _WithoutProgress:
    """The lines of a reply's head, less its progress headers: http.client takes 100 at most."""

    def __init__(self, file: io.BufferedReader) -> None:
        self._file = file

    def readline(self, limit: int = -1) -> bytes:
        while (line := self._file.readline(limit)).lower().startswith(PROGRESS_HEADER):
            pass
        return line

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)


class _Response(http.client.HTTPResponse):
    def begin(self) -> None:
        file = self.fp
        self.fp = cast("io.BufferedReader", _WithoutProgress(file))
        try:
            super().begin()
        finally:
            # It is None if `begin` has closed the reply.
            self.fp = self.fp and file


class _PlainConnection(HTTPConnection):
    """A connection that counts as dropped once the server may have closed it.

    The socket does not always show that: a firewall can forget an idle connection in silence.
    """

    response_class = _Response
    _reusable_until = math.inf

    def getresponse(self) -> urllib3.HTTPResponse:  # type: ignore[override]
        reply = super().getresponse()
        # Counting from the head errs on the safe side: the server may finish long before a slow
        # reader does.
        limit_ms = idle_limit_ms(reply.headers.get("Keep-Alive"))
        self._reusable_until = time.monotonic() + limit_ms / 1000
        return reply

    @property
    def is_connected(self) -> bool:
        return time.monotonic() < self._reusable_until and super().is_connected


class _SecureConnection(_PlainConnection, HTTPSConnection):
    pass


class _PlainPool(urllib3.HTTPConnectionPool):
    ConnectionCls = _PlainConnection


class _SecurePool(urllib3.HTTPSConnectionPool):
    ConnectionCls = _SecureConnection
