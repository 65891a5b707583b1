"""HTTP servers on loopback that can misbehave at any byte."""

import contextlib
import copy
import errno
import http.server
import socket
import ssl
import struct
import threading
import urllib.parse

import trustme

from .process import free_port


class Exchange(http.server.BaseHTTPRequestHandler):
    """One request whose headers have arrived."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        self.parameters = dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(self.path).query))
        self.server.answer(self)

    do_GET = do_CONNECT = do_POST

    def handle(self):
        with contextlib.suppress(OSError):
            super().handle()

    def log_message(self, *_):
        pass

    def read_body(self):
        return self.rfile.read(int(self.headers.get("Content-Length", 0)))

    def reply(self, status=200, body=b"", headers=None, *, cut=False):
        """Answers in chunked encoding, as ClickHouse does."""
        self.begin(status, headers)
        self.send_chunk(body)
        self.end(cut=cut)

    def begin(self, status=200, headers=None):
        self.send_response_only(status)
        for name, value in {"Transfer-Encoding": "chunked", **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()

    def send_chunk(self, data):
        if data:
            self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))

    def end(self, *, cut=False):
        if cut:
            self.close_connection = True
        else:
            self.wfile.write(b"0\r\n\r\n")

    def send_and_close(self, data):
        self.wfile.write(data)
        self.close_connection = True

    def reset(self):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close_connection = True
        self.rfile.close()
        self.connection.close()

    def stall(self):
        """Says nothing until the client gives up."""
        self.close_connection = True
        self.rfile.read()


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 128
    block_on_close = False

    def __init__(self, answer, tls):
        # A port that was asked for by number stays ours while the socket does not listen.
        while True:
            try:
                super().__init__(("127.0.0.1", free_port()), Exchange)
                break
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise
        # A socket that stopped listening polls as readable, so `accept` may find nobody there.
        self.socket.settimeout(0.05)
        self.answer = answer
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"


@contextlib.contextmanager
def serving(answer, tls=None):
    """Yields a server that calls `answer(exchange)` for each request."""
    with Server(answer, tls) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextlib.contextmanager
def scripted(*steps, version="26.11.1.1", tls=None):
    """Yields a stand-in for ClickHouse that takes each request with the next of `steps`.

    A step is a function of the exchange, or the arguments of `reply`. The last one repeats.
    `requests` lists the exchanges, each with its `body`, and `probes` those that asked the version.
    `kills` lists those that sent KILL QUERY. Neither of these takes a step.
    """

    def answer(exchange):
        exchange.body = exchange.read_body()
        if version and exchange.body == b"SELECT version()":
            server.probes.append(copy.copy(exchange))
            return exchange.reply(body=f"{version}\n".encode())
        if exchange.body.startswith(b"KILL QUERY"):
            server.kills.append(copy.copy(exchange))
            return exchange.reply()
        server.requests.append(copy.copy(exchange))  # A connection reuses its one exchange.
        step = steps[min(len(server.requests), len(steps)) - 1]
        return step(exchange) if callable(step) else exchange.reply(*step)

    with serving(answer, tls) as server:
        server.requests, server.probes, server.kills = [], [], []
        yield server


@contextlib.contextmanager
def refusing():
    """Yields the URL of a port that is ours, but where nothing listens."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}"


def certified(name):
    """A server's TLS context for the host `name`, and its authority's certificate as PEM."""
    authority = trustme.CA()
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(name).configure_cert(context)
    return context, authority.cert_pem.bytes().decode()


def mutually_certified(name, folder):
    """A TLS context for the host `name` that demands a client's certificate, and a client's files.

    The files are written to `folder`, and come under the names of the Python client's options.
    """
    authority = trustme.CA()
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.verify_mode = ssl.CERT_REQUIRED
    authority.issue_cert(name).configure_cert(context)
    authority.configure_trust(context)
    client = authority.issue_cert("client.test")
    contents = {
        "ca_file": authority.cert_pem,
        "cert_file": client.cert_chain_pems[0],
        "key_file": client.private_key_pem,
    }
    files = {option: folder / f"{option}.pem" for option in contents}
    for option, content in contents.items():
        content.write_to_path(files[option])
    return context, files
