"""Carries a call's attempts over urllib3. The core decides what each of them means."""

from __future__ import annotations

import math
import os
import random
import re
import ssl
import time
import zlib
from collections.abc import Generator, Iterable, Iterator

import urllib3

from .._errors import Error, error_for
from .._native import VERSION
from .._native.http import Call, Endpoint

_READ_SIZE = 1 << 20
_KEPT_CONNECTIONS = 16
_NETWORK_ERRORS = (urllib3.exceptions.HTTPError, OSError, zlib.error)
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
# Not the shared generator: a seeded program's numbers must not depend on retries.
_jitter = random.SystemRandom().random


class Transport:
    def __init__(
        self, endpoint: Endpoint, timeout: float | None, ca_file: str | os.PathLike[str] | None
    ) -> None:
        if not isinstance(timeout, int | float | None):
            raise TypeError(f"timeout must be a number of seconds, found {type(timeout).__name__}")
        if timeout is not None and (isinstance(timeout, bool) or not 0 < timeout < 1e9):
            message = f"timeout must be a positive number of seconds or None, found {timeout}"
            raise error_for("INVALID_ARGUMENT", message)
        self._timeout = timeout
        self._tls = None if ca_file is None else _trusting(ca_file)
        self._headers = {"User-Agent": f"tightwire/{VERSION}"}
        if endpoint.authorization:
            self._headers["Authorization"] = endpoint.authorization
        self._address = endpoint.address
        self._start_afresh()
        try:
            self._pool.connection_from_url(self._address)
        except urllib3.exceptions.LocationValueError as error:
            raise error_for("INVALID_ARGUMENT", f"url has a bad host: {error}") from None

    def close(self) -> None:
        connections = self._pool.connection_from_url(self._address)
        self._start_afresh()
        connections.close()

    def _start_afresh(self) -> None:
        """Leaves the open connections to close once no thread uses them."""
        self._pool = urllib3.PoolManager(maxsize=_KEPT_CONNECTIONS, ssl_context=self._tls)
        self._process = os.getpid()
        self._reusable_until = math.inf

    def run(
        self, call: Call, body: Iterable[bytes | memoryview], length: int
    ) -> Generator[bytes, None, None]:
        """Yields the call's rows, and makes as many attempts as it allows."""
        while True:
            cause = yield from self._attempt(call, body, length)
            yield from iter(call.read, b"")
            try:
                delay_ms = call.verdict(_jitter())
            except Error as error:
                raise error from cause
            if delay_ms is None:
                return
            time.sleep(delay_ms / 1000)

    def _attempt(
        self, call: Call, body: Iterable[bytes | memoryview], length: int
    ) -> Generator[bytes, None, Exception | None]:
        began = False

        def watched_body() -> Iterator[bytes | memoryview]:
            nonlocal began
            began = True
            yield from body

        # A forked child must not share its parent's sockets.
        if self._process != os.getpid() or time.monotonic() > self._reusable_until:
            self._start_afresh()
        try:
            reply = self._pool.urlopen(
                "POST",
                call.url,
                body=watched_body(),
                headers=self._headers | {"Content-Length": str(length)},
                timeout=self._timeout,
                retries=False,
                redirect=False,
                preload_content=False,
            )
            try:
                yield from _receive(call, reply)
            finally:
                # A reply that was read to its end has already given its connection back.
                reply.close()
                reply.release_conn()
        except _NETWORK_ERRORS as error:
            root = _root_cause(error)
            if isinstance(root, ssl.SSLCertVerificationError):
                call.interrupt("untrusted", str(root))
            else:
                call.interrupt("lost" if began else "unsent", str(root) or type(root).__name__)
            return error
        self._note_keep_alive(reply)
        return None

    def _note_keep_alive(self, reply: urllib3.BaseHTTPResponse) -> None:
        """An insert that meets the server's closing of an idle connection would be in doubt."""
        if seconds := re.search(r"timeout=(\d{1,9})", reply.headers.get("Keep-Alive", "")):
            self._reusable_until = time.monotonic() + int(seconds[1]) - 1
        else:
            self._reusable_until = math.inf


def _receive(call: Call, reply: urllib3.BaseHTTPResponse) -> Iterator[bytes]:
    encodings = re.findall(r"[^,\s]+", reply.headers.get("Content-Encoding", "").lower())
    if missing := {"br", "zstd"}.intersection(encodings).difference(reply.CONTENT_DECODERS):
        raise urllib3.exceptions.DecodeError(f"urllib3 has no decoder for {min(missing)} here")
    call.begin(reply.status, list(reply.headers.items()))
    # http.client takes headers that were cut off for a whole reply without content.
    is_framed = reply.version < 11 or reply.chunked or reply.length_remaining is not None
    # urllib3 does not notice that gzip stops short.
    is_gzip = encodings in (["gzip"], ["x-gzip"], ["deflate"])
    chunks = iter(lambda: reply.read1(_READ_SIZE, decode_content=not is_gzip), b"")
    if is_gzip:
        chunks = _inflated(chunks)
    while call.wants_more and (chunk := next(chunks, None)) is not None:
        is_framed = True
        call.feed(chunk)
        yield from iter(call.read, b"")
    if not is_framed:
        raise urllib3.exceptions.ProtocolError("it ended within the headers")
    call.end()


def _inflated(chunks: Iterable[bytes]) -> Iterator[bytes]:
    member = None
    for chunk in chunks:
        while chunk:
            if member is None or member.eof:
                member = zlib.decompressobj(_GZIP_OR_ZLIB)
            yield member.decompress(chunk, _READ_SIZE)
            chunk = member.unused_data or member.unconsumed_tail
    if member and not member.eof:
        raise urllib3.exceptions.DecodeError("its Content-Encoding stops short")


def _root_cause(error: BaseException) -> BaseException:
    """What urllib3 has wrapped, often twice."""
    while isinstance(error, urllib3.exceptions.HTTPError):
        inner = error.__cause__ or next((a for a in error.args if isinstance(a, Exception)), None)
        if inner is None:
            break
        error = inner
    return error


def _trusting(ca_file: str | os.PathLike[str]) -> ssl.SSLContext:
    context = urllib3.util.create_urllib3_context()
    try:
        context.load_verify_locations(ca_file)
    except OSError as error:
        message = f"ca_file must be the path of certificates in PEM form: {error}"
        raise error_for("INVALID_ARGUMENT", message) from error
    return context
