import http.server
import io
import pathlib
import pickle
import threading
import urllib.parse

import trustme

import tightwire
from tightwire import clickhouse

INSERT = "INSERT INTO t FORMAT TSV"
seen = {}


class Server(http.server.BaseHTTPRequestHandler):
    """Stores any insert, and answers a query with its own text."""

    def do_POST(self):
        seen.update(urllib.parse.parse_qsl(urllib.parse.urlsplit(self.path).query))
        seen["login"] = self.headers["Authorization"]
        seen["body"] = body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response_only(404 if body == b"SELECT nothing" else 200)
        self.end_headers()
        if body == b"SELECT version()":
            self.wfile.write(b"26.11.1\n")
        elif body == b"SELECT nothing":
            self.wfile.write(b"Code: 47. DB::Exception: Unknown identifier\n")
        elif body.startswith(b"SELECT"):
            self.wfile.write(clickhouse.compress(body))


server = http.server.HTTPServer(("127.0.0.1", 0), Server)
threading.Thread(target=server.serve_forever, daemon=True).start()
trustme.CA().cert_pem.write_to_path("ca.pem")
pathlib.Path("rows").write_text("rows")

writing = {"method": "zstd", "level": 2, "block_size": 3, "threads": 1}
with clickhouse.Client(
    url=f"http://127.0.0.1:{server.server_port}",
    user="me",
    password="secret",
    database="d",
    timeout=120.0,
    retries=0,
    settings={"a": True},
    ca_file="ca.pem",
    max_output=100,
    **writing,
) as client:
    result = client.insert(query=INSERT, data=b"rows", dedup_token="once", settings={"b": 2})
    assert isinstance(result, clickhouse.InsertResult)
    assert (result.raw_bytes, result.blocks, result.attempts) == (4, 2, 1)
    assert result.wire_bytes == len(seen["body"])
    assert seen["body"] == clickhouse.compress(b"rows", **writing)
    assert (seen["login"], seen["database"]) == ("Basic bWU6c2VjcmV0", "d")
    assert (seen["a"], seen["b"], seen["insert_deduplication_token"]) == ("1", "2", "once")
    for data in ("rows", pathlib.Path("rows"), io.BytesIO(b"rows"), ["ro", b"ws"]):
        assert client.insert(INSERT, data) == result

    assert client.query(sql="SELECT 1", settings={"c": "x"}) == b"SELECT 1"
    assert b"".join(client.stream(sql="SELECT 2", settings={"d": 0.5})) == b"SELECT 2"
    assert (seen["c"], seen["d"]) == ("x", "0.5")

client.close()
try:
    pickle.loads(pickle.dumps(client)).query("SELECT nothing")
except tightwire.Error as error:
    assert (error.code, error.server_code) == ("SERVER_ERROR", 47)
else:
    raise AssertionError("no error")
