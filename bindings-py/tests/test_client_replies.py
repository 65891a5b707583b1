"""What the client makes of replies, and when it tries again."""

import gzip
import pickle
import threading
import zlib

import aiohttp
import pytest
import urllib3

from support import clients, mock_http, plain_blocks, vectors
from tightwire import Error

INSERT = "INSERT INTO t FORMAT TSV"
ROWS = b"1\tone\n2\ttwo\n"
OLD = "18.16.1"


def outcome(client, kind, sql=None, **options):
    """The rows that a call gives, and its error or None."""
    rows = []
    try:
        if kind == "insert":
            client.insert(sql or INSERT, ROWS, **options)
        elif kind == "query":
            rows.append(client.query(sql or "SELECT 1"))
        else:
            rows.extend(client.stream(sql or "SELECT 1"))
    except Error as error:
        return b"".join(rows), error
    return b"".join(rows), None


def assert_error(found, case):
    if "error" not in case:
        assert found is None
        return
    expected = case["error"]
    for field in ("code", "offset", "server_code"):
        assert getattr(pickle.loads(pickle.dumps(found)), field) == expected[field], found
    assert found.message == expected.get("message", found.message)
    assert expected.get("says", "") in found.message


@vectors.each("client", "replies")
def test_reply_vectors(Client, case):
    """The replies that end in an exception after rows are split at every offset."""
    body = vectors.build(case["body"])
    every_offset = case["id"] in ("late-bare", "late-marked", "late-tagged-in-blocks")
    offsets = range(len(body) + 1) if every_offset else [len(body) // 2]

    def answer(exchange):
        at = offsets[len(server.requests) - 1]
        exchange.begin(case["status"], case["headers"])
        exchange.send_chunk(body[:at])
        exchange.send_chunk(body[at:])
        exchange.end(cut=case["cut"])

    with mock_http.scripted(answer, version="26.11.1" if case["compressed"] else OLD) as server:
        client = Client(server.url, retries=0)
        for _ in offsets:
            rows, error = outcome(client, case["kind"], case.get("sql"))
            assert_error(error, case)
            if "rows" in case:
                vectors.assert_bytes(rows, case["rows"])


@vectors.each("client", "retries")
def test_retry_vectors(Client, case, monkeypatch):
    steps = list(case["steps"])
    urlopen, post = urllib3.PoolManager.urlopen, aiohttp.ClientSession.post

    def or_refusing(url):
        if steps[:1] == ["unsent"]:
            steps.pop(0)
            return refusing
        return url

    def sync_send(pool, method, url, **options):
        return urlopen(pool, method, or_refusing(url), **options)

    def async_send(session, url, **options):
        return post(session, or_refusing(url), **options)

    def answer(exchange):
        if (step := steps.pop(0)) == "lost":
            return exchange.reset()
        return exchange.reply(step["status"], vectors.build(step["body"]))

    monkeypatch.setattr(urllib3.PoolManager, "urlopen", sync_send)
    monkeypatch.setattr(aiohttp.ClientSession, "post", async_send)
    clients.replace_sleep(monkeypatch, lambda seconds: None)
    with mock_http.scripted(answer, version=OLD) as server, mock_http.refusing() as refusing:
        client = Client(server.url, retries=case["retries"])
        _, error = outcome(client, case["kind"], case["sql"], dedup_token=case["dedup_token"])
    assert_error(error, case)
    assert steps == []
    assert len(server.requests) == sum(step != "unsent" for step in case["steps"])


@pytest.mark.parametrize(("version", "compress"), [(OLD, None), ("26.11.1.1", "1")])
def test_the_version_is_asked_once_and_before_the_first_read(Client, version, compress):
    with mock_http.scripted((200,), version=version) as server:
        client = Client(server.url)
        client.insert(INSERT, ROWS)
        assert server.probes == []
        client.query("SELECT 1")
        list(client.stream("SELECT 1"))
    assert len(server.probes) == 1
    _, query, stream = (request.parameters for request in server.requests)
    assert (query.get("compress"), query.get("wait_end_of_query")) == (compress, "1")
    assert (stream.get("compress"), stream.get("wait_end_of_query")) == (compress, None)


def test_something_else_on_the_port_is_not_taken_for_clickhouse(Client):
    with mock_http.scripted((200,), version="OK") as server:
        _, error = outcome(Client(server.url), "query")
    assert str(error) == 'SERVER_ERROR: expected ClickHouse\'s version, found "OK"'


@pytest.mark.parametrize("kind", ["query", "stream"])
@pytest.mark.parametrize(("name", "encode"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
def test_blocks_inside_a_content_encoding(Client, kind, name, encode):
    rows = ROWS * 300_000
    reply = (200, encode(plain_blocks.compress(rows)), {"Content-Encoding": name})
    with mock_http.scripted(reply) as server:
        assert outcome(Client(server.url), kind) == (rows, None)


@pytest.mark.parametrize("kind", ["query", "stream"])
@pytest.mark.parametrize(
    "whole",
    [
        b"HTTP/1.1 200 OK\r\nDate: now\r\nContent-Length: 12\r\n\r\n" + ROWS,
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nc\r\n" + ROWS + b"\r\n0",
    ],
    ids=["length", "chunked"],
)
def test_a_reply_cut_at_any_byte_is_an_error(Client, kind, whole):
    # The clients differ on whether a reply needs the line ends after its last chunk.
    ending = b"\r\n\r\n" if b"chunked" in whole else b""

    def answer(exchange):
        at = len(server.requests) - 1
        exchange.send_and_close(whole[:at] if at < len(whole) else whole + ending)

    with mock_http.scripted(answer, version=OLD) as server:
        client = Client(server.url, retries=0)
        for at in range(len(whole)):
            _, error = outcome(client, kind)
            assert error and error.code in ("CONNECTION_FAILED", "SERVER_ERROR"), whole[:at]
        assert outcome(client, kind) == (ROWS, None)


def test_gzip_that_stops_short_is_an_error_though_http_is_whole(Client):
    first = gzip.compress(ROWS)
    whole = first * 2

    def answer(exchange):
        exchange.reply(200, whole[:at], {"Content-Encoding": "gzip"})

    with mock_http.scripted(answer, version=OLD) as server:
        client = Client(server.url, retries=0)
        for at in range(len(whole) + 1):
            rows, error = outcome(client, "query")
            if at % len(first):
                assert error.code == "CONNECTION_FAILED"
            else:
                assert (rows, error) == (ROWS * (at // len(first)), None)


def test_on_retry_hears_of_each_wait_and_can_end_the_call(Client, monkeypatch):
    def on_retry(error, delay):
        heard.append((error.code, error.attempts, error.query_id, delay))
        if error.attempts == 2:
            raise RuntimeError("enough")

    heard, waits = [], []
    clients.replace_sleep(monkeypatch, waits.append)
    with mock_http.scripted((429,)) as server, pytest.raises(RuntimeError, match="enough"):
        Client(server.url, on_retry=on_retry).insert(INSERT, ROWS)
    query_id = server.requests[0].parameters["query_id"]
    assert [event[:3] for event in heard] == [("SERVER_ERROR", n, query_id) for n in (1, 2)]
    assert waits == [heard[0][3]] and len(server.requests) == 2


def test_a_retried_query_returns_its_rows_once(Client):
    def cut(exchange):
        exchange.reply(body=plain_blocks.compress(ROWS), cut=True)

    with mock_http.scripted(cut, (200, plain_blocks.compress(ROWS))) as server:
        assert Client(server.url).query("SELECT 1") == ROWS


def test_a_stream_delivers_early_and_leaving_it_drops_the_connection(Client):
    dropped = threading.Event()

    def endless(exchange):
        exchange.begin()
        exchange.send_chunk(plain_blocks.compress(ROWS))
        try:
            exchange.stall()
        finally:
            dropped.set()

    with mock_http.scripted(endless, (200, plain_blocks.compress(b"next"))) as server:
        client = Client(server.url)
        for chunk in client.stream("SELECT 1"):
            assert chunk == ROWS
            break
        assert dropped.wait(60)
        assert server.requests[0].parameters["query_id"].encode() in server.kills[0].body
        assert client.query("SELECT 1") == b"next"


@pytest.mark.parametrize(
    ("kind", "code"), [("insert", "OUTCOME_UNKNOWN"), ("query", "CONNECTION_FAILED")]
)
def test_silence_times_out(Client, kind, code):
    with mock_http.scripted(mock_http.Exchange.stall, version=None) as server:
        _, error = outcome(Client(server.url, timeout=0.5, retries=0), kind)
    assert error.code == code
    assert "timed out" in error.message
    assert isinstance(error.__cause__, urllib3.exceptions.TimeoutError | TimeoutError)


def test_a_refusal_before_the_body_has_been_read_is_heard(Client):
    def refuse(exchange):
        exchange.reply(413, b"too large", {"Connection": "close"})
        if Client is clients.BlockingAsyncClient:  # asyncio reads no more once a write has failed.
            exchange.stall()

    with mock_http.serving(refuse) as server, pytest.raises(Error, match="HTTP 413"):
        Client(server.url, method="none").insert(INSERT, bytes(20 << 20))


def test_max_output_caps_a_query(Client):
    with mock_http.scripted((200, plain_blocks.compress(ROWS))) as server:
        assert outcome(Client(server.url, max_output=len(ROWS)), "query") == (ROWS, None)
        _, error = outcome(Client(server.url, max_output=len(ROWS) - 1), "query")
    assert error.code == "LIMIT_EXCEEDED"
    assert len(server.requests) == 2


@pytest.mark.parametrize("rest", ["1 2 3 4 5 6", "and so forth"])
def test_text_with_a_codecs_byte_in_the_place_of_a_method_is_no_block(Client, rest):
    text = f"{'x' * 14}\N{EN DASH}{rest}\n".encode()
    assert text[16] == 0x93
    with mock_http.scripted((200, text), version="26.11.1") as server:
        _, error = outcome(Client(server.url, retries=0), "query")
    assert "dropped compress=1" in error.message


@pytest.mark.parametrize("fault", ["malformed chunk", "reset without a length"])
def test_a_reply_that_breaks_http_after_rows_is_an_error(Client, fault):
    def answer(exchange):
        if fault == "malformed chunk":
            exchange.begin()
            exchange.send_chunk(ROWS)
            has_rows.wait(60)
            exchange.wfile.write(b"no length\r\n")
            exchange.stall()
        else:
            exchange.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + ROWS)
            has_rows.wait(60)
            exchange.reset()

    has_rows = threading.Event()
    with mock_http.scripted(answer, version=OLD) as server:
        chunks = Client(server.url, timeout=None).stream("SELECT 1")
        assert next(chunks) == ROWS
        has_rows.set()
        with pytest.raises(Error, match="CONNECTION_FAILED"):
            next(chunks)
