"""Many threads on each object that they may share. It matters most on a Python without the GIL.

The release workflow runs this on every system, so it needs no package but pytest.
"""

import collections
import http.server
import os
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from support import vectors
from tightwire import clickhouse, inspect, mysql

THREADS = 16
STRUCTURE = "id UInt32, key UUID, at DateTime('UTC'), tags Array(String), counts Map(String, UInt8)"


def in_threads(work):
    start = threading.Barrier(THREADS)

    def run(number):
        start.wait()
        return work(number)

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(run, range(THREADS)))


def row(number):
    at, key = datetime.fromtimestamp(number, UTC), uuid.UUID(int=number)
    return {"id": number, "key": key, "at": at, "tags": [str(number)], "counts": {"a": number % 9}}


class Exchange(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        reply = b""
        if body == b"SELECT version()":
            reply = b"26.11.1.1\n"
        else:
            self.server.inserts.append(clickhouse.decompress(body))
        self.send_response_only(200)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 4 * THREADS
    block_on_close = False


@pytest.fixture
def server():
    with Server(("127.0.0.1", 0), Exchange) as server:
        server.inserts = []
        server.client = clickhouse.Client(f"http://127.0.0.1:{server.server_port}", retries=0)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_every_thread_gets_the_golden_bytes():
    cases = [(vectors.build(case["raw"]), case) for case in vectors.load("clickhouse", "encode")]

    def work(_):
        for raw, case in cases:
            body = clickhouse.compress(raw, **case["options"])
            vectors.assert_bytes(body, case["body"])
            assert clickhouse.decompress(body) == raw

    in_threads(work)


def test_threads_convert_the_same_rows():
    rows = [row(number) for number in range(2000)]
    for data in in_threads(lambda _: clickhouse.encode_rows(STRUCTURE, rows)):
        assert data == clickhouse.encode_rows(STRUCTURE, rows)
    assert in_threads(lambda _: clickhouse.decode_rows(data)) == [rows] * THREADS


def test_threads_share_a_set_of_gtids_and_a_value():
    source = str(uuid.UUID(int=1))
    shared, value = mysql.GtidSet(f"MySQL56/{source}:1-100"), mysql.compress(b"text" * 1000)

    def work(number):
        own = mysql.GtidSet(f"MySQL56/{source}:1-{number + 1}")
        for _ in range(100):
            assert (shared - own).count == 99 - number
            assert mysql.decompress(value) == b"text" * 1000
        assert inspect(value)["ok"]

    in_threads(work)


def test_threads_share_a_compressor():
    stream = clickhouse.Compressor(block_size=1000)
    bodies = in_threads(lambda n: b"".join(stream.compress(bytes([n]) * 7) for _ in range(3000)))
    data = clickhouse.decompress(b"".join(bodies) + stream.flush())
    assert collections.Counter(data) == dict.fromkeys(range(THREADS), 21_000)


def test_threads_share_a_file(tmp_path):
    lines = [[f"{thread} {number}\n" for number in range(1000)] for thread in range(THREADS)]
    with clickhouse.open(tmp_path / "lines", "wt", block_size=1000) as file:
        in_threads(lambda thread: file.writelines(lines[thread]))
    with clickhouse.open(tmp_path / "lines", "rt") as file:
        read = in_threads(lambda _: list(file))
    assert sorted(line for part in read for line in part) == sorted(
        line for part in lines for line in part
    )


def test_threads_share_a_client(server):
    def work(thread):
        for number in range(10):
            server.client.insert("INSERT INTO t FORMAT TSV", f"{thread}-{number}\n".encode())

    in_threads(work)
    assert len(server.inserts) == len(set(server.inserts)) == 10 * THREADS


def add_from_threads(inserter, count):
    def work(thread):
        for number in range(count):
            inserter.add(f"{thread}-{number}", mark=f"{thread}-{number}")
            if number % 700 == thread:
                inserter.flush()

    in_threads(work)


def test_an_inserter_sends_each_row_once_in_order_and_with_its_mark(server):
    batches = []
    options = {"max_rows": 500, "on_flush": lambda _, marks: batches.append(marks)}
    with server.client.inserter("t", format="TSV", **options) as inserter:
        add_from_threads(inserter, 3000)

    assert [data.decode().split() for data in server.inserts] == batches
    assert max(map(len, batches)) <= 500
    numbers = collections.defaultdict(list)
    for mark in (mark for batch in batches for mark in batch):
        thread, number = map(int, mark.split("-"))
        numbers[thread].append(number)
    assert numbers == {thread: list(range(3000)) for thread in range(THREADS)}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_the_threads_of_a_forked_child_restart_an_inserter_once(server):
    with server.client.inserter("t", format="TSV") as inserter:
        if (child := os.fork()) == 0:
            status = 1
            try:
                add_from_threads(inserter, 100)
                inserter.close()
                status = 0
            finally:
                os._exit(status)
        assert os.waitpid(child, 0)[1] == 0
    rows = b"".join(server.inserts).split()
    assert len(rows) == len(set(rows)) == 100 * THREADS
