"""Does what a call's events say, over urllib3. The core makes every decision."""

from __future__ import annotations

import contextlib
import os
import time
import zlib
from collections.abc import Generator, Iterable, Iterator

import urllib3

from .._errors import Error
from .._native.http import Call, Done, Request, Retry
from ._body import Body
from ._network import READ_SIZE, Inflater, content_encodings, headers_of, how_far, timeout_of
from ._options import OnRetry
from ._pool import Pool

_NETWORK_ERRORS = (urllib3.exceptions.HTTPError, OSError, zlib.error)


class Transport:
    def __init__(self, pool: Pool, timeout: float | None, on_retry: OnRetry | None) -> None:
        self._pool = pool
        self._timeout = timeout
        self._on_retry = on_retry

    def close(self) -> None:
        self._pool.close()

    def finish(self, call: Call, blocks: Body | None = None) -> Done:
        """Runs a call whose rows, if it has any, are not wanted."""
        rows = self.run(call, blocks)
        while True:
            try:
                next(rows)
            except StopIteration as stop:
                done: Done = stop.value
                return done

    def run(self, call: Call, blocks: Body | None = None) -> Generator[bytes, None, Done]:
        """Yields the call's rows. `blocks` is the body of an insert."""
        exchange = _Exchange(self._pool, self._timeout)
        cause: Exception | None = None
        process = os.getpid()
        try:
            while True:
                try:
                    event = call.next_event()
                except Error as error:
                    raise error from cause
                match event:
                    case Request():
                        exchange.close()
                        exchange = _Exchange(self._pool, self._timeout)
                        failure = exchange.report(call, event, blocks)
                        cause = cause or failure
                    case None:
                        failure = exchange.report(call)
                        cause = cause or failure
                    case bytes():
                        yield event
                    case Retry():
                        exchange.close()
                        self._wait(event, cause)
                        cause = None
                    case Done():
                        return event
        finally:
            exchange.close()
            # A forked child that drops its copy of a stream must not stop its parent's query.
            if (kill := call.cancel()) and os.getpid() == process:
                self._send_unheeded(kill)

    def _wait(self, retry: Retry, cause: Exception | None) -> None:
        delay = retry.delay_ms / 1000
        if self._on_retry:
            retry.error.__cause__ = cause
            self._on_retry(retry.error, delay)
        time.sleep(delay)

    def _send_unheeded(self, request: Request) -> None:
        exchange = _Exchange(self._pool, self._timeout)
        # While Python exits, urllib3 can still send, but not import what it reads a reply with.
        with contextlib.closing(exchange), contextlib.suppress(ImportError, *_NETWORK_ERRORS):
            exchange.send(request, None).read(READ_SIZE)


class _Exchange:
    """One request and its reply."""

    def __init__(self, pool: Pool, timeout: float | None) -> None:
        self._pool = pool
        self._timeout = timeout
        self._has_begun_body = False
        self._reply: urllib3.BaseHTTPResponse | None = None
        self._chunks: Iterator[bytes] = iter(())

    def report(
        self, call: Call, request: Request | None = None, blocks: Body | None = None
    ) -> Exception | None:
        """Sends `request`, or else reads a chunk, and tells the call. Returns any network error."""
        try:
            if request:
                reply = self.send(request, blocks)
                self._chunks = _chunks_of(reply)
                call.receive_head(reply.status, list(reply.headers.items()))
            elif (chunk := next(self._chunks, None)) is not None:
                call.receive_data(chunk)
            else:
                call.receive_end()
        except _NETWORK_ERRORS as error:
            root = _root_cause(error)
            how = how_far(root, self._has_begun_body)
            call.receive_failure(how, str(root) or type(root).__name__)
            return error
        return None

    def send(self, request: Request, blocks: Body | None) -> urllib3.BaseHTTPResponse:
        pieces: Iterable[bytes | memoryview]
        if (body := request.body) is not None:
            pieces, length = [body], len(body)
        else:
            assert blocks is not None
            pieces, length = blocks, blocks.wire_bytes
        headers, timeout = headers_of(request, length), timeout_of(request, self._timeout)
        self._reply = self._pool.post(
            request.url, body=self._watched(pieces), headers=headers, timeout=timeout
        )
        return self._reply

    def close(self) -> None:
        if reply := self._reply:
            self._reply = None
            # A reply that was read to its end has already given its connection back.
            reply.close()
            reply.release_conn()

    def _watched(self, pieces: Iterable[bytes | memoryview]) -> Iterator[bytes | memoryview]:
        self._has_begun_body = True
        yield from pieces


def _chunks_of(reply: urllib3.BaseHTTPResponse) -> Iterator[bytes]:
    """The reply's content. Each way in which it can stop short raises an error."""
    encodings = content_encodings(reply.headers.get("Content-Encoding", ""))
    if missing := {"br", "zstd"}.intersection(encodings).difference(reply.CONTENT_DECODERS):
        raise urllib3.exceptions.DecodeError(f"urllib3 has no decoder for {min(missing)} here")
    # http.client takes headers that were cut off for a whole reply without content.
    is_framed = reply.version < 11 or reply.chunked or reply.length_remaining is not None
    is_gzip = encodings in Inflater.ENCODINGS
    chunks = iter(lambda: reply.read1(READ_SIZE, decode_content=not is_gzip), b"")
    for chunk in _inflated(chunks) if is_gzip else chunks:
        is_framed = True
        yield chunk
    if not is_framed:
        raise urllib3.exceptions.ProtocolError("it ended within the headers")


def _inflated(chunks: Iterable[bytes]) -> Iterator[bytes]:
    inflater = Inflater()
    for chunk in chunks:
        yield inflater.inflate(chunk)
        while not inflater.needs_input:
            yield inflater.inflate()
    inflater.finish()


def _root_cause(error: BaseException) -> BaseException:
    """What urllib3 has wrapped, often twice."""
    while isinstance(error, urllib3.exceptions.HTTPError):
        inner = error.__cause__ or next((a for a in error.args if isinstance(a, Exception)), None)
        if inner is None:
            break
        error = inner
    return error
