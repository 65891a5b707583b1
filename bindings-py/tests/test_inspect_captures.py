"""The inspector on HTTP captures, and on sessions of the native protocol."""

import base64
import gzip
import json
import random
import shlex
import urllib.parse

import lz4.frame
import pytest

from support import pastes, plain_blocks, vectors
from tightwire import inspect

ROWS = b"".join(b'{"id":%d,"s":"row %d"}\n' % (n, n) for n in range(1, 21))
BLOCKS = plain_blocks.compress(ROWS, 200)
INSERT = "INSERT INTO t FORMAT JSONEachRow"
SECRET = "hunter2"
HEADERS = {"X-ClickHouse-Key": SECRET, "Cookie": f"id={SECRET}", "Authorization": SECRET}
EXCEPTION = b"Code: 60. DB::Exception: Unknown table. (UNKNOWN_TABLE) (version 26.1.1.1)\n"


def codes(report):
    return [finding["code"] for finding in report["findings"]]


def target(**parameters):
    return "/?" + urllib.parse.urlencode({"password": SECRET, "query": INSERT} | parameters)


def message(first_line, headers, body):
    if "Transfer-Encoding" not in headers:
        headers = {"Content-Length": len(body)} | headers
    lines = [first_line, *(f"{name}: {value}" for name, value in headers.items()), "", ""]
    return "\r\n".join(lines).encode() + body


def raw(url, body, headers=None):
    return message(f"POST {url} HTTP/1.1", HEADERS | (headers or {}), body)


def chunks(body):
    pieces = [body[at : at + 90] for at in range(0, len(body), 90)]
    return b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in [*pieces, b""])


def har(url, content, *others):
    headers = [{"name": name, "value": value} for name, value in HEADERS.items()]
    request = {"url": f"http://me:{SECRET}@db{url}", "headers": headers, "postData": content}
    entries = [{"request": each, "response": {"status": 200}} for each in (request, *others)]
    return json.dumps({"log": {"version": "1.2", "entries": entries}}).encode()


def curl(url, body):
    escaped = "".join(f"\\x{byte:02x}" for byte in body)
    options = f"-u me:{SECRET} \\\n  -H 'Cookie: {SECRET}' \\\n  --data-binary $'{escaped}'"
    return f"curl {shlex.quote('http://db' + url)} {options}\n".encode()


CAPTURES = {
    "raw": raw,
    "chunked": lambda url, body: raw(url, chunks(body), {"Transfer-Encoding": "chunked"}),
    "gzip": lambda url, body: raw(url, gzip.compress(body), {"Content-Encoding": "gzip"}),
    "lz4": lambda url, body: raw(url, lz4.frame.compress(body), {"Content-Encoding": "lz4"}),
    "zstd": lambda url, body: raw(
        url,
        b"\x28\xb5\x2f\xfd\0\0" + (len(body) << 3 | 1).to_bytes(3, "little") + body,
        {"Content-Encoding": "zstd"},
    ),
    "hex-dump": lambda url, body: pastes.TEXT_PRINTERS["xxd"](raw(url, body))[1].encode(),
    "har-latin-1": lambda url, body: har(url, {"text": body.decode("latin-1")}),
    "har-base64": lambda url, body: har(
        url, {"text": base64.b64encode(body).decode(), "encoding": "base64"}
    ),
    "curl": curl,
}


@vectors.each("captures", "inserts")
def test_golden_captures(case):
    report = inspect(vectors.build(case["input"]))
    assert (codes(report), report["capture"]["statement"]) == ([], case["statement"])
    vectors.assert_bytes(report["content"]["preview"].encode(), case["content"])
    assert SECRET not in json.dumps(report)


@pytest.mark.parametrize("kind", CAPTURES)
def test_the_url_and_the_body_must_agree(kind):
    cases = [
        (target(decompress=1), BLOCKS, []),
        (target(), ROWS, []),
        (target(), BLOCKS, ["MISSING_DECOMPRESS"]),
        (target(decompress=1), ROWS, ["NOT_COMPRESSED"]),
    ]
    for url, body, expected in cases:
        report = inspect(CAPTURES[kind](url, body))
        assert (codes(report), report["ok"]) == (expected, not expected)
        assert report["content"]["preview"].encode() == ROWS
        assert (report["capture"]["statement"], report["rows"]["count"]) == (INSERT, 20)
        assert SECRET not in json.dumps(report)


@pytest.mark.parametrize("kind", sorted(set(CAPTURES) - {"hex-dump"}))
def test_a_capture_that_is_cut_is_never_valid_and_shows_no_secret(kind):
    capture = CAPTURES[kind](target(decompress=1), BLOCKS).rstrip()
    for cut in range(45, len(capture) - 1, 7):
        report = inspect(capture[:cut])
        assert SECRET not in json.dumps(report), capture[:cut]
        assert not report["ok"] or (kind == "curl" and b"$'" not in capture[:cut]), capture[:cut]


@pytest.mark.parametrize("difference", [-30, 30])
def test_a_wrong_content_length(difference):
    request = raw(target(decompress=1), BLOCKS, {"Content-Length": len(BLOCKS) + difference})
    for capture in (request, request + message("HTTP/1.1 200 OK", {}, b"")):
        report = inspect(capture)
        assert (codes(report), report["rows"]["count"]) == (["LENGTH_MISMATCH"], 20)


def test_a_reply_takes_its_format_from_its_request():
    statement = f"SELECT * FROM s3('u', 'k', '{SECRET}') FORMAT CSV"
    request = raw("/?compress=1", statement.encode())
    report = inspect(request + message("HTTP/1.1 200 OK", {}, plain_blocks.compress(b"1\n2\n")))
    assert (codes(report), report["rows"]["format"], report["rows"]["count"]) == ([], "CSV", 2)
    assert report["capture"]["statement"] == "SELECT * FROM s3('***', '***', '***') FORMAT CSV"
    assert SECRET not in json.dumps(report)


@pytest.mark.parametrize(
    ("status", "body", "expected"),
    [
        ("200 OK", b"1\n2\n", ["NOT_COMPRESSED"]),
        ("200 OK", b"1\n2\n" + EXCEPTION, ["SERVER_EXCEPTION", "NOT_COMPRESSED"]),
        ("404 Not Found", EXCEPTION, ["SERVER_EXCEPTION"]),
        ("404 Not Found", plain_blocks.compress(EXCEPTION), ["SERVER_EXCEPTION"]),
        ("502 Bad Gateway", b"<html>", ["HTTP_ERROR"]),
    ],
)
def test_replies(status, body, expected):
    assert codes(inspect(message(f"HTTP/1.1 {status}", {}, body))) == expected


def test_other_traffic_in_an_archive_is_counted_but_not_shown():
    log_in = {"url": "http://site/login", "postData": {"text": f"password={SECRET}"}}
    report = inspect(har(target(), {"text": ROWS.decode()}, log_in))
    assert (codes(report), len(report["values"])) == (["NOT_EXAMINED"], 1)
    assert SECRET not in json.dumps(report)


def test_a_native_session_and_a_pcap_file_are_named():
    hello = b"\0\x11ClickHouse client\x19\x08\x8c\xa9\x03\0\x02me\x07" + SECRET.encode()
    block = plain_blocks.compress(b"\x01\0\x02\xff\xff\xff\xff\0\0\0")
    report = inspect(hello + (b"\2\0" + block) * 3 + b"\4")
    assert (codes(report), "session is valid: it has 3" in report["verdict"]) == ([], True)
    assert SECRET not in json.dumps(report)
    assert codes(inspect(hello + b"\2\0" + plain_blocks.swap_halves(block))) == ["HALVES_SWAPPED"]
    (finding,) = inspect(b"\xd4\xc3\xb2\xa1\2\0\4\0" + bytes(32) + BLOCKS)["findings"]
    assert ("pcap" in finding["message"], "Follow TCP Stream" in finding["hint"]) == (True, True)


def test_mutated_captures_give_reports():
    chance = random.Random(1)
    captures = [make(target(decompress=1), BLOCKS) for make in CAPTURES.values()]
    for _ in range(1500):
        data = bytearray(chance.choice(captures))
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(data))
            data[at : at + chance.randrange(9)] = chance.choices(
                b"\0\r\n\t '\"\\$|{}[],:0f\xff", k=2
            )
        report = inspect(data, structure="id UInt32, s String")
        assert all((each["offset"] or 0) <= report["size"] for each in report["findings"])


def test_outside_captures(conformance_dir):
    folder = conformance_dir / "cases/captures"
    files = [*folder.glob("*.har"), *folder.glob("*.curl"), *folder.glob("request*.http")]
    assert len(files) == 6
    for file in files:
        report = inspect(file.read_bytes())
        assert (report["ok"], report["content"]["preview"]) == (
            True,
            (folder / "rows.jsonl").read_text(),
        ), file
        bad = inspect(file.read_bytes(), structure="id UInt32, s String")["rows"]["bad"]
        assert (bad["row"], bad["column"]) == (13, "id")
    reply = inspect((folder / "reply.http").read_bytes())
    assert (codes(reply), reply["rows"]["preview"]) == ([], [[str(n)] for n in range(10)])
    request = inspect((folder / "clickhouse-connect.http").read_bytes())
    assert (codes(request), request["rows"]["preview"]) == ([], [["1", "a"]])
    session = inspect((conformance_dir / "cases/bodies/native-tcp-server.bin").read_bytes())
    assert (codes(session), "4 valid blocks" in session["verdict"]) == ([], True)


def reply(body, headers):
    return message("HTTP/1.1 200 OK", headers, body)


@pytest.mark.parametrize("kind", ["raw", "chunked"])
def test_a_body_that_waited_for_100_continue(kind):
    request = CAPTURES[kind](target(decompress=1), BLOCKS)
    request = request.replace(b"\r\n\r\n", b"\r\n\r\nHTTP/1.1 100 Continue\r\n\r\n", 1)
    report = inspect(request + reply(b"", {}))
    assert (codes(report), report["rows"]["count"]) == ([], 20)


@pytest.mark.parametrize("kind", ["chunked", "curl"])
def test_text_between_requests_is_reported_and_hides_none(kind):
    good, bad = (CAPTURES[kind](url, BLOCKS) for url in (target(decompress=1), target()))
    report = inspect(good + f"# {SECRET}\n".encode() + bad)
    assert [codes(value) for value in report["values"]] == [
        ["NOT_EXAMINED"],
        ["MISSING_DECOMPRESS"],
    ]
    assert SECRET not in json.dumps(report)


def test_a_chunked_request_that_ends_with_its_headers():
    assert codes(inspect(raw(target(), b"", {"Transfer-Encoding": "chunked"}))) == ["TRUNCATED"]


@pytest.mark.parametrize("rows", [b"1;2\n1;2\n", b"0\r\n1\r\n"])
def test_rows_from_curl_i_are_not_taken_for_chunks(rows):
    report = inspect(reply(rows, {"Transfer-Encoding": "chunked"}))
    assert (codes(report), report["content"]["preview"]) == (["NOT_COMPRESSED"], rows.decode())


def test_a_reply_under_a_content_encoding_is_no_fault():
    assert codes(inspect(reply(gzip.compress(ROWS), {"Content-Encoding": "gzip"}))) == []
    report = inspect(reply(b"\x8b\0\x80\x31\n\3", {"Content-Encoding": "br"}))
    assert (codes(report), "only in part" in report["verdict"]) == (["NOT_EXAMINED"], True)


def test_totals_are_no_bad_row():
    body = plain_blocks.compress(b"0\t5\n1\t4\n\n0\t9\n")
    report = inspect(reply(body, {"X-ClickHouse-Format": "TSV"}))
    assert (codes(report), report["rows"]["count"]) == ([], 2)
    request = raw(target(decompress=1, query="INSERT INTO t FORMAT TSV"), body)
    assert codes(inspect(request)) == ["BAD_ROW"]


@pytest.mark.parametrize(
    ("form", "rows", "bad_row"),
    [
        ("CSV", b"s,id\na,1\n", None),
        ("TSV", b"id\ts\nUInt32\tString\n1\ta\n", None),
        ("CSV", b"id,s\n1,a\nid,s\n", 2),
        ("JSONEachRow", b'[{"id":1}]', None),
        ("JSONEachRow", b'[{"id":1},', 2),
        ("JSONEachRow", b'{"id":1}\n]\n{"id":"x"}\n', 2),
        ("JSON", b'{"meta":[],"data":[{"id":1},', 2),
    ],
)
def test_headings_and_brackets_around_rows(form, rows, bad_row):
    request = raw(target(query=f"INSERT INTO t FORMAT {form}"), rows)
    bad = inspect(request, structure="id UInt32, s String")["rows"]["bad"]
    assert (bad and bad["row"]) == bad_row


@pytest.mark.parametrize("option", ["-T body.bin", "-d@body.bin", "-F rows=@body.bin"])
def test_a_command_whose_body_is_elsewhere_is_not_valid(option):
    assert codes(inspect(f"curl 'http://db{target()}' {option}")) == ["INCOMPLETE_PASTE"]


@pytest.mark.parametrize(
    ("capture", "expected"),
    [
        (raw("/", f"ATTACH TABLE t ENGINE = MySQL('{SECRET}')".encode()), []),
        (raw("/", f"(SELECT * FROM remote('{SECRET}'))".encode()), []),
        (raw("/", f"INSERT INTO t SELECT * FROM values(1), remote('{SECRET}')".encode()), []),
        (f'curl ^"http://db/?password={SECRET}^"', ["UNKNOWN_FORMAT"]),
        (f'curl.exe "http://db{target()}"', []),
        (f"$ curl -u me:{SECRET} db\n1\n", ["UNKNOWN_FORMAT"]),
        (f"$ curl -u me:{SECRET} db\n{EXCEPTION.decode()}", ["SERVER_EXCEPTION"]),
        (f"> GET / HTTP/1.1\n> Cookie: {SECRET}\n>\n{EXCEPTION.decode()}", ["UNKNOWN_FORMAT"]),
    ],
)
def test_statements_commands_and_logs_show_no_secret(capture, expected):
    report = inspect(capture)
    assert codes(report) == expected
    assert SECRET not in json.dumps(report)
