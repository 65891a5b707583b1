import http.server
import threading
import urllib.parse

import trustme

import tightwire
from tightwire import clickhouse

seen = {}


class Proxy(http.server.BaseHTTPRequestHandler):
    """Answers in the server's place."""

    def do_POST(self):
        seen.update(urllib.parse.parse_qs(urllib.parse.urlsplit(self.path).query))
        seen["headers"] = self.headers
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response_only(429 if body == b"SELECT busy" else 200)
        self.send_header("X-ClickHouse-Summary", '{"written_rows":"2"}')
        self.end_headers()
        if body == b"SELECT version()":
            self.wfile.write(b"26.11.1\n")


proxy = http.server.HTTPServer(("127.0.0.1", 0), Proxy)
threading.Thread(target=proxy.serve_forever, daemon=True).start()
address = f"http://127.0.0.1:{proxy.server_port}"
certificate = trustme.CA().issue_cert("client.test")
certificate.cert_chain_pems[0].write_to_path("cert.pem")
certificate.private_key_pem.write_to_path("key.pem")

retries = []
client = clickhouse.Client(
    address,
    token="secret",
    headers={"X-Team": "data"},
    proxy=address,
    cert_file="cert.pem",
    key_file="key.pem",
    retries=0,
    retry_for=0.01,
    on_retry=lambda error, delay: retries.append((error.attempts, delay)),
    settings={"role": ["a", "b"]},
)
assert client.ping() is True

result = client.insert("INSERT INTO {t:Identifier} FORMAT CSV", "1\n2\n", params={"t": "visits"})
assert (result.written_rows, [result.query_id]) == (2, seen["query_id"])
assert (seen["headers"]["Authorization"], seen["headers"]["X-Team"]) == ("Bearer secret", "data")
assert seen["role"] == ["a", "b"]

client.query("SELECT {a:Array(String)}", params={"a": ["x"]})
list(client.stream("SELECT {b:UInt8}", params={"b": 1}))
assert (seen["param_a"], seen["param_b"]) == (["['x']"], ["1"])

try:
    client.query("SELECT busy")
except tightwire.Error as error:
    assert (error.attempts, [error.query_id], retries) == (2, seen["query_id"], [(1, 0.01)])
else:
    raise AssertionError("no error")
