"""What the client sends, and its options."""

import array
import concurrent.futures
import io
import os
import pickle
import random
import socket
import sys
import time
import traceback
from unittest import mock

import pytest

from support import mock_http, plain_blocks, vectors
from support.process import peak_memory, run
from tightwire import Error
from tightwire.clickhouse import InsertResult

INSERT = "INSERT INTO t FORMAT TSV"
TEXT = "1\té\n2\t😀\n"
ROWS = TEXT.encode()
DONE, BUSY = (200,), (429,)


def code_of(work, *args, **options):
    with pytest.raises(Error) as raised:
        work(*args, **options)
    return raised.value.code


@vectors.each("client", "requests")
def test_request_vectors(Client, case):
    with mock_http.scripted(DONE) as server:
        url = case["url"].replace("127.0.0.1:8123", server.url.removeprefix("http://"))

        def insert():
            Client(url, **case["options"]).insert(case["sql"], ROWS, settings=case["settings"])

        if "error" in case:
            assert code_of(insert) == case["error"]["code"]
        elif url == case["url"]:
            assert case["target"].split("?")[0] in repr(Client(url))
        else:
            insert()
            (request,) = server.requests
            assert request.path.split("&query_id=")[0] == "/?" + case["target"].split("?")[1]
            assert request.headers["Authorization"] == case["authorization"]


def test_every_kind_of_data_gives_the_same_body(Client, tmp_path):
    path = tmp_path / "rows"
    path.write_bytes(ROWS)
    kinds = [ROWS, TEXT, bytearray(ROWS), memoryview(ROWS), array.array("H", ROWS), path]
    kinds += [io.BytesIO(ROWS), io.StringIO(TEXT), ["1\té\n", b"", bytearray(), ROWS[5:]]]
    kinds += [(bytes([byte]) for byte in ROWS)]
    with mock_http.scripted(DONE) as server:
        client = Client(server.url, block_size=5)
        for data in kinds:
            result = client.insert(INSERT, data)
            request = server.requests[-1]
            assert plain_blocks.decompress(request.body) == ROWS
            assert result == InsertResult(len(ROWS), len(request.body), blocks=3, attempts=1)
            assert "Transfer-Encoding" not in request.headers
        assert client.insert(INSERT, b"") == InsertResult(0, 0, 0, 1)


def test_data_that_fails_sends_nothing(Client):
    class Frame(list):
        """Like pandas's, it is no Mapping, but iterates over its columns' names."""

        keys = list.copy

    def failing():
        yield ROWS
        raise OSError("the source is gone")

    with mock_http.scripted(DONE) as server:
        client = Client(server.url, block_size=1)
        with pytest.raises(OSError, match="the source is gone"):
            client.insert(INSERT, failing())
        for data in (None, 1, {"a": 1}, Frame(["a"]), [{"a": 1}], [ROWS, 1], [[1, 2]]):
            with pytest.raises(TypeError, match="expected"):
                client.insert(INSERT, data)
        assert server.requests == []


@pytest.mark.parametrize("mebibytes", [1, 33])
def test_every_attempt_sends_the_same_bytes_from_memory_or_a_file(Client, mebibytes):
    chunk = random.Random(1).randbytes(1 << 20)
    with mock_http.scripted(BUSY, mock_http.Exchange.reset, DONE) as server:
        data = (chunk for _ in range(mebibytes))
        result = Client(server.url).insert(INSERT, data, dedup_token="a&b")
    assert result.attempts == 3
    assert len({(request.path, request.body) for request in server.requests}) == 1
    assert server.requests[0].parameters["insert_deduplication_token"] == "a&b"
    assert plain_blocks.decompress(server.requests[0].body) == chunk * mebibytes


@pytest.mark.parametrize(("name", "wait"), [("Client", ""), ("AsyncClient", "asyncio.run")])
def test_a_large_insert_takes_little_memory(name, wait):
    program = f"""
import asyncio, os, sys
from tightwire.clickhouse import {name}
chunk = os.urandom(1 << 20)
{wait}({name}(sys.argv[1]).insert("INSERT INTO t FORMAT TSV", (chunk for _ in range(200))))
"""
    with mock_http.scripted(DONE) as server:
        done, peak = peak_memory([sys.executable, "-c", program, server.url])
    assert done.returncode == 0
    assert len(server.requests[0].body) > 200 << 20
    assert peak < 128


def test_settings_of_a_call_win_over_the_clients(Client):
    with mock_http.scripted(DONE) as server:
        client = Client(server.url, database="d", settings={"a": 1, "b": True, "c": 0.5})
        client.query("DROP TABLE t", settings={"a": False})
        with pytest.raises(TypeError, match="setting a must be"):
            client.query("DROP TABLE t", settings={"a": None})
    expected = {"database": "d", "a": "0", "b": "1", "c": "0.5", "wait_end_of_query": "1"}
    assert server.requests[0].parameters == expected | {"query_id": mock.ANY}


@pytest.mark.parametrize(
    "options",
    [{"timeout": value} for value in (0, -1, float("nan"), float("inf"))]
    + [{"retries": -1}, {"method": "gzip"}, {"block_size": 0}, {"ca_file": __file__}]
    + [{"cert_file": __file__}, {"key_file": __file__}, {"retry_for": -1}, {"token": "Bearer a"}]
    + [{"proxy": "socks5://127.0.0.1"}, {"proxy": "http://[::1"}, {"settings": {"role": []}}]
    + [{"headers": {"A": "b\r\nC: d"}}, {"headers": {"A: b": ""}}, {"headers": {"Connection": ""}}]
    + [{"password": "a", "headers": {"authorization": "b"}}],
    ids=repr,
)
def test_bad_options_fail_at_once(Client, options):
    assert code_of(Client, "http://127.0.0.1", **options) == "INVALID_ARGUMENT"


@pytest.mark.parametrize("name", ["timeout", "retry_for", "settings", "headers", "on_retry"])
def test_a_wrong_type_names_its_option(Client, name):
    with pytest.raises(TypeError, match=f"{name} must be"):
        Client("http://127.0.0.1", **{name: "5"})


def test_a_password_that_is_not_utf_8_is_refused_without_showing_it(Client):
    password = os.fsdecode(b"sesame\xff")
    for url, option in (("http://127.0.0.1", password), (f"http://me:{password}@127.0.0.1", None)):
        with pytest.raises(Error, match="not UTF-8") as raised:
            Client(url, password=option)
        assert "sesame" not in repr((raised.value, raised.value.__context__))


def test_an_empty_token_is_refused(Client):
    with mock_http.refusing() as url:
        assert code_of(Client(url).insert, INSERT, ROWS, dedup_token="") == "INVALID_ARGUMENT"


def test_credentials_show_nowhere(Client):
    def echo(exchange):
        exchange.reply(400, f"{exchange.headers['Authorization']} means {password}".encode())

    password = "open-sesame"
    with mock_http.scripted(echo, mock_http.Exchange.reset) as server:
        client = Client(server.url.replace("//", f"//me:{password}@"))
        shown = [repr(client)]
        for _ in range(2):
            with pytest.raises(Error) as raised:
                client.insert(INSERT, ROWS)
            shown += [repr(raised.value), *traceback.format_exception(raised.value)]
    token = server.requests[0].headers["Authorization"].split()[1]
    assert "Basic *** means ***" in shown[1]
    for text in [*shown, server.requests[0].path]:
        assert password not in text and token not in text


def test_a_token_and_headers_are_sent_with_every_request_and_show_nowhere(Client):
    def echo(exchange):
        exchange.reply(502, str(exchange.headers).encode())

    token, key = "open.sesame", "key-of-a-gateway"
    with mock_http.scripted(echo) as server:
        headers = {"X-Key": key, "user-agent": "mine"}
        client = Client(server.url, token=token, headers=headers, retries=0)
        with pytest.raises(Error, match=r"Bearer \*\*\* X-Key: \*\*\*") as raised:
            client.query("SELECT 1")
    shown = "".join([repr(client), *traceback.format_exception(raised.value)])
    assert token not in shown and key not in shown
    for (seen,) in (server.probes, server.requests, server.kills):
        assert (seen.headers["Authorization"], seen.headers["X-Key"]) == (f"Bearer {token}", key)
        assert seen.headers.get_all("User-Agent") == ["mine"]


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_redirects_are_not_followed(Client, status):
    with (
        mock_http.scripted(DONE) as elsewhere,
        mock_http.scripted((status, b"", {"Location": elsewhere.url})) as server,
        pytest.raises(Error, match=r"SERVER_ERROR.*redirect"),
    ):
        Client(server.url, password="secret").insert(INSERT, ROWS)
    assert elsewhere.requests == []


def test_https_is_verified(Client, tmp_path):
    ca_file = tmp_path / "ca.pem"

    def server_named(name):
        context, authority = mock_http.certified(name)
        ca_file.write_text(authority)
        return mock_http.scripted(DONE, tls=context)

    with server_named("127.0.0.1") as server:
        assert Client(server.url, ca_file=ca_file).insert(INSERT, ROWS).attempts == 1
        with pytest.raises(Error, match=r"CONNECTION_FAILED.*certificate verify") as raised:
            Client(server.url).insert(INSERT, ROWS)
        assert "attempts" not in raised.value.message
    with server_named("other.test") as server:
        client = Client(server.url, ca_file=ca_file)
        assert code_of(client.insert, INSERT, ROWS) == "CONNECTION_FAILED"
        assert server.requests == []


def test_an_international_host_is_spelled_in_idna(Client):
    with mock_http.scripted(DONE) as proxy:
        Client("http://bücher.test", proxy=proxy.url).insert(INSERT, ROWS)
    assert proxy.requests[0].headers["Host"] == "xn--bcher-kva.test"


def connections(server):
    return len({request.client_address for request in server.requests})


def test_a_connection_is_reused_until_closed(Client):
    with mock_http.scripted(DONE, (400, b"Code: 62. DB::Exception: no"), DONE) as server:
        with Client(server.url) as client:
            client.insert(INSERT, ROWS)
            assert code_of(client.query, "SELECT") == "SERVER_ERROR"
            list(client.stream("SELECT 1"))
            client.insert(INSERT, ROWS)
        assert connections(server) == 1
        client.insert(INSERT, ROWS)
        assert connections(server) == 2


def test_a_connection_that_the_server_is_about_to_close_is_not_reused(Client):
    with mock_http.scripted((200, b"", {"Keep-Alive": "timeout=1"})) as server:
        client = Client(server.url)
        client.insert(INSERT, ROWS)
        time.sleep(0.02)
        client.insert(INSERT, ROWS)
    assert connections(server) == 2


def test_without_a_keep_alive_header_each_connection_idles_for_two_seconds(Client, monkeypatch):
    now = 0
    for module in ("_pool", "_async.connection"):
        clock = mock.Mock(monotonic=lambda: now)
        monkeypatch.setattr(f"tightwire.clickhouse.{module}.time", clock)
    with mock_http.scripted(DONE) as server:
        client = Client(server.url)
        for pause, expected in [(0, 1), (1.9, 1), (1.9, 1), (2.1, 2)]:
            now += pause
            client.insert(INSERT, ROWS)
            assert connections(server) == expected


def test_connections_have_tcp_keep_alive(Client, monkeypatch):
    sockets, connect = [], socket.socket.connect
    monkeypatch.setattr(
        socket.socket, "connect", lambda it, to: sockets.append(it) or connect(it, to)
    )
    with mock_http.scripted(DONE) as server, Client(server.url) as client:
        client.insert(INSERT, ROWS)
        assert sockets[0].getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_copies_and_forks_have_their_own_connections(Client):
    with mock_http.scripted(DONE) as server:
        client = Client(server.url, user="me", password="secret", settings={"a": 1})
        client.insert(INSERT, ROWS)
        pickle.loads(pickle.dumps(client)).insert(INSERT, ROWS)
        if (child := os.fork()) == 0:
            try:
                client.insert(INSERT, ROWS)
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        client.insert(INSERT, ROWS)
    assert (len(server.requests), connections(server)) == (4, 3)
    logins = {(seen.parameters["a"], seen.headers["Authorization"]) for seen in server.requests}
    assert len(logins) == 1
    assert len({seen.parameters["query_id"] for seen in server.requests}) == 4


def test_threads_share_a_client(Client):
    def echo(exchange):
        exchange.reply(body=plain_blocks.compress(exchange.body))

    queries = [f"SELECT {number}" for number in range(200)]
    with mock_http.scripted(echo) as server, concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert list(pool.map(Client(server.url).query, queries)) == [q.encode() for q in queries]


def test_importing_the_package_does_not_load_urllib3():
    program = "import sys, tightwire; print('urllib3' in sys.modules)"
    assert run([sys.executable, "-c", program]).strip() == b"False"
