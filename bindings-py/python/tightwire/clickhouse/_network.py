"""What both transports ask of sockets, TLS and HTTP, whichever library they run on."""

from __future__ import annotations

import os
import re
import socket
import ssl
import zlib
from typing import Literal, TypeAlias

import urllib3

from .._errors import error_for
from .._native import VERSION
from .._native.http import Endpoint, Request

FilePath: TypeAlias = str | os.PathLike[str]

READ_SIZE = 1 << 20
# There is one of these for each interval of a long query, and the core needs none of them.
PROGRESS_HEADER = b"x-clickhouse-progress"
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
_REFUSED_CERTIFICATE = re.compile("ALERT_(CERTIFICATE_|BAD_CERTIFICATE|UNKNOWN_CA)")
# Load balancers commonly drop a connection after a minute of silence, even while a query runs.
_TCP_KEEP_ALIVE_SECONDS = 30
# macOS calls the first of these TCP_KEEPALIVE.
_TCP_TIMERS = ("TCP_KEEPIDLE", "TCP_KEEPALIVE", "TCP_KEEPINTVL")
SOCKET_OPTIONS = [
    (socket.IPPROTO_TCP, socket.TCP_NODELAY, 1),
    (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1),
    *(
        (socket.IPPROTO_TCP, getattr(socket, name), _TCP_KEEP_ALIVE_SECONDS)
        for name in _TCP_TIMERS
        if hasattr(socket, name)
    ),
]


def check_hosts(endpoint: Endpoint) -> None:
    try:
        urllib3.util.parse_url(endpoint.address)
        if endpoint.proxy:
            urllib3.util.parse_url(endpoint.proxy[0])
    except urllib3.exceptions.LocationValueError as error:
        raise error_for("INVALID_ARGUMENT", f"url or proxy has a bad host: {error}") from None


def tls_context(
    ca_file: FilePath | None, cert_file: FilePath | None, key_file: FilePath | None
) -> ssl.SSLContext | None:
    """None stands for the library's default, which trusts the system's certificates."""
    if key_file is not None and cert_file is None:
        raise error_for("INVALID_ARGUMENT", "key_file needs a cert_file")
    if ca_file is None and cert_file is None:
        return None
    context = urllib3.util.create_urllib3_context()
    try:
        if ca_file is None:
            context.load_default_certs()
        else:
            context.load_verify_locations(ca_file)
    except OSError as error:
        message = f"ca_file must be the path of certificates in PEM form: {error}"
        raise error_for("INVALID_ARGUMENT", message) from error
    if cert_file is not None:
        try:
            # With no password at all, OpenSSL would ask for one on the terminal.
            context.load_cert_chain(cert_file, key_file, password="")
        except OSError as error:
            message = "cert_file and key_file must be the paths of a certificate and its"
            message += f" unencrypted key, in PEM form: {error}"
            raise error_for("INVALID_ARGUMENT", message) from error
    return context


def headers_of(request: Request, length: int) -> urllib3.HTTPHeaderDict:
    headers = urllib3.HTTPHeaderDict({"User-Agent": f"tightwire/{VERSION}"})
    headers.update([*request.headers, ("Content-Length", str(length))])
    return headers


def timeout_of(request: Request, client_timeout: float | None) -> float | None:
    limits = (client_timeout, request.timeout_ms and request.timeout_ms / 1000)
    return min(filter(None, limits), default=None)


def how_far(error: BaseException, has_begun_body: bool) -> Literal["unsent", "untrusted", "lost"]:
    """How far a request got before it met `error`."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return "untrusted"
    # Under TLS 1.3 the server refuses our certificate only after we have begun to send.
    if isinstance(error, ssl.SSLError) and _REFUSED_CERTIFICATE.search(str(error)):
        return "untrusted"
    return "lost" if has_begun_body else "unsent"


def content_encodings(header: str) -> list[str]:
    return re.findall(r"[^,\s]+", header.lower())


class Inflater:
    """Undoes a Content-Encoding of gzip or deflate, and notices when it stops short."""

    ENCODINGS = (["gzip"], ["x-gzip"], ["deflate"])

    def __init__(self) -> None:
        self._member: zlib._Decompress | None = None
        self._unread = b""

    @property
    def needs_input(self) -> bool:
        return not self._unread

    def inflate(self, chunk: bytes = b"") -> bytes:
        """Returns at most READ_SIZE bytes. Call it without a chunk until it needs input."""
        if self._member is None or self._member.eof:
            self._member = zlib.decompressobj(_GZIP_OR_ZLIB)
        data = self._member.decompress(chunk or self._unread, READ_SIZE)
        self._unread = self._member.unused_data or self._member.unconsumed_tail
        return data

    def finish(self) -> None:
        if self._member and not self._member.eof:
            raise zlib.error("its Content-Encoding stops short")
