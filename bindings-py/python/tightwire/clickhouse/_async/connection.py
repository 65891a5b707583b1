"""One HTTP connection, over aiohttp.

Theory of operation. Each connection has a session of its own, which makes one request at a time.
aiohttp's shared pool could not give each connection the idle limit that its server has named, or
close only the idle ones.

aiohttp repeats no POST. Its redirects, cookies, decompression, URL quoting and total timeout are
turned off here, and its limit on headers is raised. These of its ways need more than an option:

- When a connection breaks, it discards what has not been read, and ClickHouse breaks one right
  after an exception. So the socket is read only while `read` waits, and nothing is left unread.
- It has no timeout for sending, so `_Upload` has one.
- Closing a connection first sends all that is buffered. `close` aborts it instead.
- It takes a reset for the proper end of a reply that has no length, and never ends a reply that has
  a malformed chunk. `_on_lost` and `read` make errors of both.
"""

from __future__ import annotations

import asyncio
import contextlib
import socket
import ssl
import time
from collections.abc import Awaitable, Callable, Iterator
from typing import Any, TypeAlias

import aiohttp
import yarl
from aiohttp.abc import AbstractStreamWriter
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection as Lease

from ..._native.http import Endpoint, Request, idle_limit_ms
from .._network import PROGRESS_HEADER, SOCKET_OPTIONS, Inflater, content_encodings, headers_of

NextPiece: TypeAlias = Callable[[], Awaitable[bytes | memoryview | None]]

_MAX_HEADERS = 1 << 20
_MAX_HEADER_SIZE = 1 << 16
# `read` decides when the socket is read, so aiohttp's own limit is set where it is never met.
_READ_BUFFER_SIZE = 1 << 28


class Connection:
    """Its methods report each failure of the network as an OSError or a `zlib.error`."""

    def __init__(self, endpoint: Endpoint, tls: ssl.SSLContext | None) -> None:
        self.has_begun_request = False
        self._proxy = endpoint.proxy
        self._connector = _Connector(tls, self._on_connected)
        self._session = aiohttp.ClientSession(
            connector=self._connector,
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=("Accept", "Content-Type"),
            auto_decompress=False,
            read_bufsize=_READ_BUFFER_SIZE,
            max_headers=_MAX_HEADERS,
            max_field_size=_MAX_HEADER_SIZE,
        )
        self._protocol: ResponseHandler | None = None
        self._transport: asyncio.Transport | None = None
        self._lost: asyncio.Future[None] | None = None
        self._reply: _Reply | None = None
        self._reusable_until = 0.0

    @property
    def is_reusable(self) -> bool:
        """Whether the last exchange was whole, and the server cannot have closed the socket yet."""
        is_whole = self._reply is not None and self._reply.is_whole
        return is_whole and self._is_open and time.monotonic() < self._reusable_until

    async def post(
        self, request: Request, length: int, next_piece: NextPiece, timeout: float | None
    ) -> tuple[int, list[tuple[str, str]]]:
        """Sends a request, and returns the reply's status and headers."""
        self.has_begun_request, self._reply = False, None
        url, upload = _as_quoted(request.url), _Upload(next_piece, timeout)
        headers = headers_of(request, length)
        headers.setdefault("Accept-Encoding", "identity")
        proxy, authorization = self._proxy or (None, None)
        proxy_headers = {"Proxy-Authorization": authorization} if authorization else {}
        # aiohttp sends `proxy_headers` only to open a tunnel.
        if url.scheme == "http":
            headers.update(proxy_headers)
        with _plain_errors():
            response = await self._session.post(
                url,
                data=upload,
                headers=list(headers.items()),
                allow_redirects=False,
                proxy=proxy,
                proxy_headers=proxy_headers,
                timeout=aiohttp.ClientTimeout(total=None, connect=timeout, sock_read=timeout),
            )
            self._reply = _Reply(response, upload, timeout)
        if self._protocol is not None:
            # aiohttp would take the time that the socket is paused for the server's silence.
            self._protocol.read_timeout = None
            self._protocol.start_timeout()
        self._pause_reading(self._reply)
        limit_ms = idle_limit_ms(response.headers.get("Keep-Alive"))
        self._reusable_until = time.monotonic() + limit_ms / 1000
        return response.status, [
            (name.decode("latin-1"), value.decode("latin-1"))
            for name, value in response.raw_headers
            if name.lower() != PROGRESS_HEADER
        ]

    async def read(self) -> bytes | None:
        """The next bytes of the reply's content, or None after the last."""
        assert self._reply
        return await self._reply.read(self._receive)

    def close(self) -> None:
        if self._transport:
            self._transport.abort()
        if self._reply:
            self._reply.response.close()
        self._connector.close_now()

    @property
    def _is_open(self) -> bool:
        return self._transport is not None and not self._transport.is_closing()

    async def _receive(self, reply: _Reply) -> bytes:
        if self._transport and self._is_open:
            self._transport.resume_reading()
        with _plain_errors():
            async with asyncio.timeout(reply.timeout):
                chunk = await reply.response.content.readany()
            self._pause_reading(reply)
            if not chunk and not reply.is_framed and self._lost and self._lost.done():
                self._lost.result()
        return chunk

    def _pause_reading(self, reply: _Reply) -> None:
        # After its reply, a connection must go on reading to notice that the server has closed it.
        if self._transport and self._is_open and not reply.response.content.is_eof():
            self._transport.pause_reading()

    def _on_connected(self, lease: Lease) -> None:
        self.has_begun_request = True
        if lease.protocol is not None and lease.protocol is not self._protocol:
            self._protocol, self._transport = lease.protocol, lease.transport
            self._lost = lease.protocol.closed
            if self._lost:
                self._lost.add_done_callback(self._on_lost)

    def _on_lost(self, lost: asyncio.Future[None]) -> None:
        cause = lost.exception()
        if lost is self._lost and self._reply:
            content = self._reply.response.content
            if not content.is_eof() and not content.exception():
                content.set_exception(cause or ConnectionError("its chunked encoding is malformed"))


class _Reply:
    def __init__(
        self, response: aiohttp.ClientResponse, upload: _Upload, timeout: float | None
    ) -> None:
        self.response = response
        self.timeout = timeout
        headers = response.headers
        self.is_framed = "Content-Length" in headers or "Transfer-Encoding" in headers
        self._upload = upload
        self._encodings = content_encodings(",".join(headers.getall("Content-Encoding", [])))
        self._inflater = Inflater() if self._encodings in Inflater.ENCODINGS else None
        self._came_with_head = response.content.read_nowait()

    @property
    def is_whole(self) -> bool:
        return self._upload.is_whole and self.response.content.is_eof()

    async def read(self, receive: Callable[[_Reply], Awaitable[bytes]]) -> bytes | None:
        inflater = self._inflater
        if not inflater and self._encodings not in ([], ["identity"]):
            found = ", ".join(self._encodings)
            raise ConnectionError(f"AsyncClient has no decoder for the Content-Encoding {found!r}")
        if inflater and not inflater.needs_input:
            await asyncio.sleep(0)
            return inflater.inflate()
        chunk, self._came_with_head = self._came_with_head or await receive(self), b""
        if chunk:
            return inflater.inflate(chunk) if inflater else chunk
        if inflater:
            inflater.finish()
        return None


class _Upload(aiohttp.Payload):
    """A request's body. The timeout applies to each piece."""

    _autoclose = True

    def __init__(self, next_piece: NextPiece, timeout: float | None) -> None:
        super().__init__(None)
        self.is_whole = False
        self._next_piece = next_piece
        self._timeout = timeout

    async def write(self, writer: AbstractStreamWriter) -> None:
        while (piece := await self._next_piece()) is not None:
            async with asyncio.timeout(self._timeout):
                await writer.write(piece)
                await writer.drain()
        self.is_whole = True

    def decode(self, encoding: str = "utf-8", errors: str = "strict") -> str:
        raise TypeError("the body is not text")


class _Connector(aiohttp.TCPConnector):
    def __init__(self, tls: ssl.SSLContext | None, on_connected: Callable[[Lease], None]) -> None:
        super().__init__(
            ssl=tls or True,
            keepalive_timeout=None,
            socket_factory=_new_socket,
            resolver=aiohttp.ThreadedResolver(),
        )
        self._on_connected = on_connected

    async def connect(self, *arguments: Any, **options: Any) -> Lease:
        lease = await super().connect(*arguments, **options)
        self._on_connected(lease)
        return lease

    def close_now(self) -> None:
        """Does all that `close` does but wait, so that no cancellation can interrupt it."""
        self._close()


def _as_quoted(text: str) -> yarl.URL:
    """The core has quoted all of a URL, except that an international host is not yet in IDNA."""
    url = yarl.URL(text, encoded=True)
    host = url.raw_host or ""
    return url if host.isascii() else url.with_host(host)


def _new_socket(address: aiohttp.AddrInfoType) -> socket.socket:
    new = socket.socket(*address[:3])
    for option in SOCKET_OPTIONS:
        new.setsockopt(*option)
    return new


@contextlib.contextmanager
def _plain_errors() -> Iterator[None]:
    """Raises the cause of an error of aiohttp's, which itself may show a URL or secret headers."""
    try:
        yield
        return
    except (aiohttp.ClientError, OSError) as error:
        plain = _plain(error)
    raise plain


def _plain(error: Exception) -> OSError:
    match error:
        case TimeoutError():
            return TimeoutError("timed out")
        case aiohttp.ClientHttpProxyError():
            return ConnectionError(f"Tunnel connection failed: {error.status} {error.message}")
        case aiohttp.ClientResponseError():
            return ConnectionError("the reply is not valid HTTP")
        case aiohttp.ServerDisconnectedError():
            return ConnectionError("the server closed the connection without a whole reply")
        case aiohttp.ClientError() if isinstance(error.__cause__, OSError):
            return _plain(error.__cause__)
        case aiohttp.ClientPayloadError():
            return ConnectionError("the reply stops short")
        case OSError():
            return error
    return ConnectionError(str(error))
