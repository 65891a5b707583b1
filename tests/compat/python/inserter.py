import http.server
import threading

import tightwire
from tightwire import clickhouse


class Server(http.server.BaseHTTPRequestHandler):
    """Stores any insert but one of the row `bad`."""

    def do_POST(self):
        rows = clickhouse.decompress(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response_only(400 if rows == b"bad\n" else 200)
        self.end_headers()


server = http.server.HTTPServer(("127.0.0.1", 0), Server)
threading.Thread(target=server.serve_forever, daemon=True).start()
client = clickhouse.Client(f"http://127.0.0.1:{server.server_port}")

flushes = []
with client.inserter(
    table="t",
    max_rows=10,
    max_bytes=1000,
    max_age=60.0,
    on_flush=lambda result, marks: flushes.append((result, marks)),
    dedup=True,
    format="TSV",
    columns=["name"],
    settings={"insert_quorum": 2},
) as inserter:
    assert isinstance(inserter, clickhouse.Inserter)
    inserter.add(b"a", 1)
    inserter.add(row="b", mark=2)
    inserter.add("c")
    inserter.flush()
    [(result, marks)] = flushes

assert isinstance(result, clickhouse.FlushResult) and marks == [1, 2]
assert (result.rows, result.raw_bytes, result.blocks, result.attempts) == (3, 6, 1, 1)
assert result.wire_bytes and result.query_id and result.elapsed >= 0 and result.written_rows is None

inserter = client.inserter("t", format="TSV", max_age=None)
inserter.add("bad", 3)
try:
    inserter.close()
except tightwire.Error as error:
    assert (error.marks_in_doubt, error.marks_unsent) == ([3], [])
else:
    raise AssertionError("no error")
