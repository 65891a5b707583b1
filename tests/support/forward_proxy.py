"""A forward proxy on loopback, such as a company puts between its programs and the outside."""

import base64
import contextlib
import select
import socket
import urllib.parse

from . import fault_proxy, mock_http


@contextlib.contextmanager
def running(upstream, login=None):
    """Yields a proxy that leads to the server at the URL `upstream`, whichever host is asked for.

    With a `login` such as "name:password" it answers 407 to everyone else. `requests` lists the
    method, target and headers of each request.
    """
    address = urllib.parse.urlsplit(upstream)
    forwarder = fault_proxy.Proxy(upstream, plan=())
    expected = login and f"Basic {base64.b64encode(login.encode()).decode()}"

    def answer(exchange):
        server.requests.append((exchange.command, exchange.path, exchange.headers))
        if exchange.headers["Proxy-Authorization"] != expected:
            exchange.read_body()
            exchange.reply(407, b"Who are you?", {"Proxy-Authenticate": "Basic"})
        elif exchange.command == "CONNECT":
            _tunnel(exchange, (address.hostname, address.port))
        else:
            target = urllib.parse.urlsplit(exchange.path)
            exchange.path = target._replace(scheme="", netloc="").geturl()
            forwarder.answer(exchange)

    with mock_http.serving(answer) as server:
        server.requests = []
        yield server


def _tunnel(exchange, address):
    with socket.create_connection(address) as upstream:
        exchange.send_and_close(b"HTTP/1.1 200 Connection established\r\n\r\n")
        other_end = {upstream: exchange.connection, exchange.connection: upstream}
        while True:
            for source in select.select(other_end, [], [])[0]:
                if not (data := source.recv(1 << 16)):
                    return
                other_end[source].sendall(data)
