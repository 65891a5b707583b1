"""A proxy on loopback that breaks requests on their way to a real server, and its replies."""

import collections
import contextlib
import http.client
import random
import socket
import threading
import time
import urllib.parse

from . import mock_http

FAULTS = [
    "refuse",
    "reset_before_body",
    "reset_within_body",
    "reset_after_body",
    "reset_after_storing",
    "stall_before_storing",
    "stall_after_storing",
    "unavailable",
    "unavailable_after_storing",
    "gateway_timeout",
    "cut_reply",
]
# A plan may also name "drop_the_wait", which forwards without wait_end_of_query. It may
# also hold a function, which runs once the server has answered, and then the client is reset.
PAGE = b"<html><head><title>%d</title></head><body>The proxy is unwell.</body></html>"
PAGE_HEADERS = {"Content-Type": "text/html", "Access-Control-Allow-Origin": "*"}
HOP_BY_HOP = {"host", "connection", "keep-alive", "transfer-encoding", "content-length"}


def at_random(share, faults):
    """An endless plan in which `share` of the requests meet a fault."""
    rng = random.Random(1)
    while True:
        yield rng.choice(faults) if rng.random() < share else None


@contextlib.contextmanager
def running(upstream, plan=(), tls=None, *, inserts_only=False):
    """Yields a proxy that takes each request's fault, or None, from `plan`, and then behaves.

    With a `tls` context it speaks HTTPS, which the test server itself cannot. With
    `inserts_only`, other requests pass and take nothing from the plan.
    """
    proxy = Proxy(upstream, plan, inserts_only)
    with mock_http.serving(proxy.answer, tls) as server:
        proxy.url = server.url
        yield proxy


class Proxy:
    def __init__(self, upstream, plan, inserts_only=False):
        self._inserts_only = inserts_only
        self.seen = collections.Counter()
        self.plan = iter(plan)
        self._upstream = urllib.parse.urlsplit(upstream)
        self._lock = threading.Lock()
        self._refusing = threading.Lock()

    def answer(self, exchange):
        with self._lock:
            is_spared = self._inserts_only and "decompress" not in exchange.parameters
            fault = None if is_spared else next(self.plan, None)
            self.seen[fault] += 1
        if fault == "reset_before_body":
            return exchange.reset()
        body = exchange.read_body()
        match fault:
            case "reset_within_body":
                self._send(exchange, body[: len(body) // 2], len(body)).close()
                return exchange.reset()
            case "reset_after_body":
                return exchange.reset()
            case "stall_before_storing":
                return exchange.stall()
            case "unavailable":
                return exchange.reply(503, PAGE % 503, PAGE_HEADERS)
            case "drop_the_wait":
                exchange.path = exchange.path.replace("&wait_end_of_query=1", "")
                exchange.path = exchange.path.replace("?wait_end_of_query=1&", "?")
        status, headers, content, is_cut = self._forward(exchange, body)
        match fault:
            case _ if callable(fault):
                fault()
                exchange.reset()
            case "reset_after_storing":
                exchange.reset()
            case "stall_after_storing":
                exchange.stall()
            case "unavailable_after_storing":
                exchange.reply(503, PAGE % 503, PAGE_HEADERS)
            case "gateway_timeout":
                exchange.reply(504, PAGE % 504, PAGE_HEADERS)
            case "cut_reply":
                exchange.reply(status, content[: len(content) // 2], headers, cut=True)
            case "refuse":
                with self._not_listening(exchange.server):
                    exchange.reply(status, content, headers | {"Connection": "close"})
                    time.sleep(0.05)
            case _:
                exchange.reply(status, content, headers, cut=is_cut)

    def _send(self, exchange, body, length):
        secure = self._upstream.scheme == "https"
        kind = http.client.HTTPSConnection if secure else http.client.HTTPConnection
        connection = kind(self._upstream.netloc, timeout=120)
        headers = _end_to_end(exchange.headers) | {"Content-Length": str(length)}
        connection.request(exchange.command, self._upstream.path + exchange.path, body, headers)
        return connection

    def _forward(self, exchange, body):
        with contextlib.closing(self._send(exchange, body, len(body))) as connection:
            reply = connection.getresponse()
            try:
                return reply.status, _end_to_end(reply.headers), reply.read(), False
            except http.client.IncompleteRead as cut:
                return reply.status, _end_to_end(reply.headers), cut.partial, True

    @contextlib.contextmanager
    def _not_listening(self, server):
        with self._refusing:
            server.socket.shutdown(socket.SHUT_RD)
            try:
                yield
            finally:
                server.socket.listen(server.request_queue_size)


def _end_to_end(headers):
    return {name: value for name, value in headers.items() if name.lower() not in HOP_BY_HOP}
