"""Writes client.json from the messages of two real engines, framed by outside libraries."""

import base64
import json
import re
import sys
import urllib.parse

import chdb
import urllib3

from support import clickhouse_18, clickhouse_server, plain_blocks, vectors
from support.plain_blocks import NONE, ZSTD, block

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DESCRIPTION = (
    "ClickHouse over HTTP. replies: a call of `kind` with any `sql` and no retries, which "
    "asked for blocks if "
    "`compressed`, gets `status`, `headers` and `body`, whose transport then fails if `cut`. It "
    "gives `rows` and then any `error`, which also has `server_code` and either the whole "
    "`message` or a part that it `says`. Without `rows`, any leading part of the result may come. "
    "retries: a call of `kind` with `sql`, `dedup_token` and `retries` meets `steps` in turn, each "
    "'unsent', 'lost' or a reply, and stops after the last with any `error`. requests: a client of "
    "`url` with `options` inserts with `sql` and `settings`, which gives `target` (the URL less "
    "`query_id`) and `authorization`, or `error`. The version probe and KILL QUERY are no steps."
)
OLD = "ClickHouse 18.16"
NEW = f"message of ClickHouse {chdb.engine_version}, laid out as the server's source has it"
VERSION = chdb.engine_version
RULE = "the rules in docs/client.md"
TAG = "dngjzjnxkvlwkeua"
NAMED = {"X-ClickHouse-Server-Display-Name": "a"}
TAGGED = {"X-ClickHouse-Exception-Tag": TAG}
TSV = {"Content-Type": "text/tab-separated-values; charset=UTF-8"}
HTML = {"Content-Type": "text/html"}
PAGE = b"<html><head><title>Sign in</title></head><body><p>to the network</p></body></html>"
XML_END = b"\t<exception>%b</exception>\n</result>\n"
ROWS = b"1\tone\n2\ttwo\n"
THROW = "SELECT number, throwIf(number = 300000) FROM system.numbers"
INSERT = "INSERT INTO t FORMAT TSV"


def recipe(data):
    try:
        return {"text": data.decode()}
    except UnicodeDecodeError:
        return {"hex": data.hex()}


def error(code, server_code=None, offset=None, **text):
    return {"code": code, "offset": offset, "server_code": server_code, **text}


def raised(message, code):
    return error("SERVER_ERROR", code, message=message.decode().strip())


def reply(name, origin, kind, body, *, status=200, headers=NAMED, rows=None, **rest):
    case = {"id": name, "origin": origin, "kind": kind, "status": status, "headers": headers}
    expected = {} if rows is None else {"rows": recipe(rows)}
    return case | {"body": recipe(body), "compressed": False, "cut": False} | expected | rest


def framed(*parts):
    return b"".join(map(plain_blocks.compress, parts))


def tagged(message, tag=TAG):
    parts = (tag.encode(), message, len(message), tag.encode())
    return b"\r\n__exception__\r\n%b\r\n%b%d %b\r\n__exception__\r\n" % parts


def current_message(sql):
    try:
        chdb.query(sql)
    except RuntimeError as failure:
        return f"{str(failure).strip()} (version {chdb.engine_version})\n".encode()
    raise AssertionError(f"{sql} did not fail")


def from_old_server(url):
    result = clickhouse_server.post(url, b"SELECT 1 FORMAT JSON", compress=1).data
    rows = plain_blocks.decompress(result)
    for kind in ("query", "stream"):
        yield reply(f"{kind}-18-result", OLD, kind, result, rows=rows, compressed=True)
        got = clickhouse_server.post(url, b"SELECT 1", compress=1, user="nobody")
        failure = {"status": got.status, "rows": b"", "compressed": True}
        yield reply(f"{kind}-18-plain", OLD, kind, got.data, error=raised(got.data, 192), **failure)
        got = clickhouse_server.post(url, b"SELECT *\nFROM nowhere", compress=1)
        failure |= {"status": got.status, "error": raised(plain_blocks.decompress(got.data), 60)}
        yield reply(f"{kind}-18-framed", OLD, kind, got.data, **failure)
    for name in ("TabSeparated", "RowBinary", "JSON"):
        got = clickhouse_server.post(url, f"{THROW} FORMAT {name}".encode())
        assert got.status == 200
        start = got.data.index(b"Code: 395")
        rows, message = got.data[start - 40 : start], got.data[start:]
        late = {"rows": rows, "error": raised(message, 395)}
        late["headers"] = NAMED | {"Content-Type": got.headers["Content-Type"]}
        yield reply(f"late-18-{name}", OLD, "stream", rows + message, **late)
    traced = clickhouse_server.post(url, THROW.encode(), stacktrace=1).data
    # Two frames will do, less their folders and addresses, which vary.
    lines = traced[traced.index(b"Code: 395") :].splitlines(keepends=True)
    message = re.sub(rb"/\S*/|\+?0x[0-9a-f]+", b"", b"".join(lines[:4]))
    late = {"rows": ROWS, "error": raised(message, 395)}
    yield reply("late-18-stack-trace", OLD, "stream", ROWS + message, **late)
    body = message + ROWS
    yield reply("lookalike-stack-trace", RULE, "stream", body, rows=body)


def from_current_server(url):
    """Whole replies to a query that fails after a few rows, under each way of reporting that."""
    sql = "SELECT 'row-' || toString(number) AS x, sleep(0.1), throwIf(number = 2, 'stop') AS y"
    sql += " FROM system.numbers SETTINGS max_block_size = 1, output_format_parallel_formatting = 0"
    formats = ["JSON", "JSONEachRow", "JSONCompactEachRow", "JSONEachRowWithProgress", "XML"]
    ways = {name: {"default_format": name, "compatibility": "25.8"} for name in formats}
    for name in ("EventStream", "JSONEachPacketString"):
        ways[name] = {"framing_output_format": name, "send_profile_events": 0}
    ways |= {name: {"default_format": name} for name in ("TabSeparated", "RowBinary")}
    message = clickhouse_server.post(url, sql.encode(), wait_end_of_query=1).data.decode().strip()
    kept = ("Content-Type", "X-ClickHouse-Format", "X-ClickHouse-Exception-Code")
    for name, settings in ways.items():
        for buffering, extra in {
            "buffered": {"compress": 1},
            "flushed": {"buffer_size": 1},
        }.items():
            query = urllib.parse.urlencode(settings | extra)
            got = urllib3.request("POST", f"{url}/?{query}", body=sql, preload_content=False)
            body, cut = read_until_cut(got)
            headers = {key: got.headers[key] for key in kept if key in got.headers} | TAGGED
            is_compressed = "compress" in extra
            if not is_compressed:
                body = body.replace(
                    got.headers["X-ClickHouse-Exception-Tag"].encode(), TAG.encode()
                )
            else:
                headers["X-ClickHouse-Exception-Tag"] = got.headers["X-ClickHouse-Exception-Tag"]
            fields = {"status": got.status, "headers": headers, "compressed": is_compressed}
            if "compatibility" in settings:
                fields["sql"] = "SELECT 1 SETTINGS compatibility = '25.8'"
            fields |= {"cut": cut, "error": error("SERVER_ERROR", 395, message=message)}
            yield reply(f"26-{name}-{buffering}", f"ClickHouse {VERSION}", "stream", body, **fields)


def read_until_cut(got):
    body = b""
    try:
        while chunk := got.read1():
            body += chunk
    except urllib3.exceptions.ProtocolError:
        return body, True
    return body, False


def late_errors():
    message = current_message("SELECT throwIf(1, 'é \"b\"')")
    long = current_message("SELECT throwIf(1, 'two\nlines')")
    other = b"std::exception. Code: 1001, type: std::bad_alloc, e.what() = std::bad_alloc\n"
    quoted = json.dumps(message.decode().strip()).encode()
    markup = current_message("SELECT throwIf(1, 'a < b &lt;\nc')")
    escaped = markup.strip().replace(b"&", b"&amp;").replace(b"<", b"&lt;")
    forms = {
        "bare": (message, NAMED, False, raised(message, 395)),
        "bare-two-lines": (long, NAMED, False, raised(long, 395)),
        "bare-foreign-type": (other, NAMED, False, raised(other, 1001)),
        "marked": (b"__exception__\r\n" + message, NAMED, True, raised(message, 395)),
        "marked-two-lines": (b"__exception__\r\n" + long, NAMED, True, raised(long, 395)),
        "tagged": (tagged(long), TAGGED, True, raised(long, 395)),
        "tagged-and-ended": (tagged(message), TAGGED, False, raised(message, 395)),
        "tagged-without-header": (tagged(message), NAMED, True, raised(message, 395)),
        "tagged-and-cut": (tagged(message)[:60], TAGGED, True, error("SERVER_ERROR", 395)),
        "json-row": (b'{"exception": %b}\n' % quoted, NAMED, False, raised(message, 395)),
        "json-array": (b"[%b]\n" % quoted, NAMED, False, raised(message, 395)),
        "json-field": (b'\t"exception": %b\n}\n' % quoted, NAMED, False, raised(message, 395)),
        "xml": (XML_END % escaped, NAMED, False, raised(markup, 395)),
    }
    for name, (trailer, headers, cut, failure) in forms.items():
        late = {"headers": headers, "cut": cut, "rows": ROWS, "error": failure}
        yield reply(f"late-{name}", NEW, "stream", ROWS + trailer, **late)
        late["compressed"] = True
        body = framed(ROWS + trailer[:9], trailer[9:])
        yield reply(f"late-{name}-in-blocks", NEW, "stream", body, **late)
        if name in ("bare", "marked", "tagged"):
            body = framed(ROWS) + trailer
            yield reply(f"late-{name}-after-blocks", NEW, "stream", body, **late)
            late |= {"compressed": False, "rows": b""}
            yield reply(f"insert-late-{name}", NEW, "insert", trailer, **late)
        if cut:
            late |= {"compressed": False, "rows": b""}
            yield reply(f"query-late-{name}", NEW, "query", ROWS + trailer, **late)

    announced = {"headers": {"X-ClickHouse-Exception-Code": "395"}, "rows": b""}
    for kind in ("insert", "query", "stream"):
        failure = raised(message, 395)
        yield reply(f"{kind}-code-under-200", NEW, kind, message, error=failure, **announced)
    document = b'{\n\t"data": [],\n\t"exception": %b\n}\n' % quoted
    yield reply("query-json-error", NEW, "query", document, status=500, error=failure, **announced)
    failure = error("SERVER_ERROR", 395, message="Code: 395.")
    yield reply("query-code-alone", RULE, "query", b"", status=500, error=failure, **announced)
    failure = error("SERVER_ERROR", 6, message="Code: 6. DB::Exception: \ufffd[2J")
    body = b"Code: 6. DB::Exception: \x1b[2J\r\n"
    yield reply("query-escapes", RULE, "query", body, status=400, rows=b"", error=failure)

    # The rows that the server had buffered come first, and must stay out of the message.
    coded = {"status": 500, "headers": {"X-ClickHouse-Exception-Code": "395"}, "rows": b""}
    quoting = b"1\tCode: 60. DB::Exception: a\n2\tCode: 395. DB::Exception: b\n"
    yield reply("rows-then-error", RULE, "stream", quoting + long, error=raised(long, 395), **coded)
    failure = error("SERVER_ERROR", 395, message="Code: 395.")
    yield reply("rows-then-cut", RULE, "stream", ROWS, cut=True, error=failure, **coded)

    lookalikes = {
        "in-the-middle": ("stream", message + ROWS, NAMED),
        "in-a-field": ("stream", ROWS + b"3\t" + message, NAMED | TSV),
        "in-json": ("stream", b'{"exception":%b}\n' % quoted, NAMED),
        "marker-in-the-middle": ("stream", b"__exception__\r\n" + message + ROWS, NAMED),
        "under-a-tag": ("stream", ROWS + message, TAGGED),
        "with-another-tag": ("stream", ROWS + tagged(message, "a" * 16), TAGGED),
        "start-of-a-marker": ("stream", ROWS + b"\r\n__exc", TAGGED),
        "in-a-query": ("query", ROWS + message, NAMED),
        "page-from-clickhouse": ("stream", PAGE, NAMED),
        "start-of-a-page": ("stream", b"<ht", {}),
    }
    for name, (kind, body, headers) in lookalikes.items():
        yield reply(f"lookalike-{name}", RULE, kind, body, headers=headers, rows=body)


def transports():
    mixed = framed(ROWS) + block(ZSTD, zstd.compress(ROWS), len(ROWS))
    mixed += block(NONE, ROWS, len(ROWS))
    page = error("SERVER_ERROR", says="Sign in to the network")
    for kind in ("query", "stream"):
        origin = "liblz4 and libzstd with clickhouse-cityhash"
        yield reply(f"{kind}-methods", origin, kind, mixed, rows=ROWS * 3, compressed=True)
        yield reply(f"{kind}-empty", RULE, kind, b"", rows=b"", compressed=True)
        lost = {"cut": True, "error": error("CONNECTION_FAILED")}
        yield reply(f"{kind}-cut", RULE, kind, ROWS, **lost)
        yield reply(f"{kind}-cut-between-blocks", RULE, kind, mixed, compressed=True, **lost)
        yield reply(f"{kind}-cut-in-block", RULE, kind, mixed[:-3], compressed=True, **lost)
        last = len(mixed) - len(ROWS) - 25
        for name, body, code in (
            ("short-block", mixed[:-3], "TRUNCATED"),
            ("damaged-block", mixed[:-1] + b"!", "CHECKSUM_MISMATCH"),
            ("page-after-blocks", mixed[:last] + PAGE, "UNSUPPORTED_METHOD"),
        ):
            failure = error(code, offset=last)
            yield reply(f"{kind}-{name}", RULE, kind, body, compressed=True, error=failure)
        for name, foreign in {
            "page": {"headers": HTML},
            "page-without-type": {"headers": {}},
            "page-for-blocks": {"headers": {}, "compressed": True},
            "page-502": {"headers": HTML, "status": 502, "compressed": True},
        }.items():
            yield reply(f"{kind}-{name}", RULE, kind, PAGE, rows=b"", error=page, **foreign)
        for name, body in {"short": b"1\n", "header-sized": ROWS * 2, "long": ROWS * 9}.items():
            plain = {"compressed": True, "error": error("SERVER_ERROR", says="dropped compress=1")}
            yield reply(f"{kind}-not-compressed-{name}", RULE, kind, body, rows=b"", **plain)
        odd = {"headers": {"Content-Encoding": "xz"}, "error": error("SERVER_ERROR", says="xz")}
        yield reply(f"{kind}-unknown-encoding", RULE, kind, ROWS, rows=b"", **odd)
    yield reply("insert-stored", OLD, "insert", b"", rows=b"")
    unknown = {"rows": b"", "error": error("OUTCOME_UNKNOWN")}
    yield reply("insert-cut", RULE, "insert", b"", cut=True, **unknown)
    yield reply("insert-page", RULE, "insert", PAGE, headers=HTML, **unknown)
    yield reply("insert-text", RULE, "insert", b"OK", headers={}, **unknown)


def retries():
    def case(name, steps, failure=None, kind="insert", sql=INSERT, token=None):
        fields = {"kind": kind, "sql": sql, "dedup_token": token, "retries": 2, "steps": steps}
        return {"id": name, "origin": RULE, **fields} | ({"error": failure} if failure else {})

    def status(number, text=""):
        return {"status": number, "body": {"text": text}}

    def exception(code, number=500, text="It failed"):
        return status(number, f"Code: {code}. DB::Exception: {text}.\n")

    done = status(200)
    busy = exception(202, text="Too many simultaneous queries. Maximum: 100")
    unstored = {"unsent": "unsent", "code-202": busy, "code-745": exception(745)}
    unstored["http-429"] = status(429)
    for name, step in unstored.items():
        yield case(f"{name}-is-retried", [step, done])
    doubts = {"lost": ("lost", None), "code-209-under-503": (exception(209, 503), 209)}
    for code in (203, 209, 210, 241, 242, 252, 285, 319, 425, 439, 999):
        doubts[f"code-{code}"] = (exception(code), code)
    in_view = "Too many simultaneous queries. Maximum: 1: while pushing to view v"
    for code in (202, 745):
        doubts[f"code-{code}-in-a-view"] = (exception(code, text=in_view), code)
    doubts |= {f"http-{number}": (status(number), None) for number in (408, 500, 502, 503, 504)}
    for name, (step, code) in doubts.items():
        yield case(f"{name}-is-unknown", [step], error("OUTCOME_UNKNOWN", code))
        yield case(f"{name}-with-token", [step, done], token="a")
    for code, text in {
        159: "Timeout",
        241: "Query memory limit exceeded",
        394: "Cancelled",
    }.items():
        steps = [exception(code, text=text)]
        yield case(f"code-{code}-is-final", steps, error("OUTCOME_UNKNOWN", code), token="a")
        failure = error("SERVER_ERROR", code)
        yield case(f"code-{code}-ends-a-read", steps, failure, kind="query", sql="SELECT 1")
    steps = [exception(252, text="Too many partitions for single INSERT block")]
    yield case("too-many-partitions", steps, error("SERVER_ERROR", 252), token="a")
    yield case("sent-twice-by-a-proxy", [exception(216)], error("OUTCOME_UNKNOWN", 216))
    for code in (216, 373):
        steps = ["lost", exception(code), exception(code)]
        failure = error("CONNECTION_FAILED")
        yield case(f"code-{code}-hides-nothing", steps, failure, kind="query", sql="SELECT 1")
        yield case(f"code-{code}-passes", ["lost", exception(code), done], token="a")
    yield case("session-of-another", [exception(373)], error("SERVER_ERROR", 373))
    yield case("bad-rows", [exception(27)], error("SERVER_ERROR", 27), token="a")
    yield case("http-413", [status(413)], error("SERVER_ERROR"))
    yield case("always-unsent", ["unsent"] * 3, error("CONNECTION_FAILED"))
    yield case("always-busy", [busy] * 3, error("SERVER_ERROR", 202))
    yield case("always-lost", ["lost"] * 3, error("OUTCOME_UNKNOWN"), token="a")
    yield case("busy-then-lost", [status(429), "lost"], error("OUTCOME_UNKNOWN"))
    steps = ["lost", status(429), status(429)]
    yield case("doubt-outlasts-refusals", steps, error("OUTCOME_UNKNOWN"), token="a")
    steps = ["lost", exception(60)]
    yield case("doubt-outlasts-an-error", steps, error("OUTCOME_UNKNOWN", 60), token="a")

    reads = ["select 1", "\ufeff -- a\r\n/* b */ (SELECT 1)", "WITH 1 AS a SELECT a", "SHOW TABLES"]
    for index, sql in enumerate(reads):
        yield case(f"read-{index}", ["lost", exception(241), done], kind="query", sql=sql)
    writes = ["INSERT INTO t SELECT 1", "WITH 1 AS a INSERT INTO t SELECT a", "DROP TABLE t"]
    writes += ["-- SELECT\nINSERT INTO t VALUES (1)", "/* /* */ SELECT */ INSERT INTO t SELECT 1"]
    for index, sql in enumerate(writes):
        yield case(f"write-{index}", ["lost"], error("OUTCOME_UNKNOWN"), kind="query", sql=sql)
    read = {"kind": "stream", "sql": "SELECT 1"}
    yield case("read-always-lost", ["lost"] * 3, error("CONNECTION_FAILED"), **read)
    yield case("stream-before-rows", [exception(241, 200), done], **read)
    late = status(200, "1\nCode: 241. DB::Exception: It failed.\n")
    yield case("stream-after-rows", [late], error("SERVER_ERROR", 241), **read)


def requests():
    def case(name, url="http://127.0.0.1:8123", sql=INSERT, settings=None, **options):
        fields = {"url": url, "options": options, "sql": sql, "settings": settings or {}}
        return {"id": name, "origin": "Python's urllib.parse and base64", **fields}

    def sends(login=None, address="http://127.0.0.1:8123/", sql=INSERT, **parameters):
        parameters |= {"query": sql, "decompress": 1}
        query = urllib.parse.urlencode(parameters, quote_via=urllib.parse.quote)
        header = login and "Basic " + base64.b64encode(login.encode()).decode()
        return {"target": f"{address}?{query}", "authorization": header}

    odd = "a b&c=d#e+f%20g/?'\r\né😀"
    yield case("plain") | sends()
    yield case("login", user="é", password=odd) | sends(f"é:{odd}")
    yield case("token", token="secret.1\n") | sends() | {"authorization": "Bearer secret.1"}
    yield case("password-alone", password="secret") | sends("default:secret")
    yield case("login-in-url", "http://me:p%40ss:w@127.0.0.1:8123") | sends("me:p@ss:w")
    yield case("option-wins", "http://me:old@127.0.0.1:8123", password="new") | sends("me:new")
    yield case("path", " HTTPS://[::1]/db/\r\n") | sends(address="https://[::1]/db/")
    yield case("encoding", settings={odd: odd}, database=odd) | sends(database=odd, **{odd: odd})
    url = "http://127.0.0.1:8123/?a=1+%32&b=2"
    yield case("later-wins", url, settings={"b": "3"}) | sends(a="1 2", b="3")
    yield case("sql-from-a-file", sql=f"\ufeff{INSERT};\r\n") | sends()
    sql = f"INSERT INTO `{odd}` FORMAT TSV"
    yield case("sql-encoding", sql=sql) | sends(sql=sql)
    sql = "-- a\nINSERT INTO t (format) /* b */ FORMAT TSV"
    yield case("comment-before-format", sql=sql) | sends(sql=sql)

    refused = {"origin": RULE, "error": error("INVALID_ARGUMENT")}
    for name, url in {
        "no-scheme": "me:secret@127.0.0.1:8123",
        "native-scheme": "clickhouse://127.0.0.1:9000",
        "no-host": "http:///",
        "bad-port": "http://127.0.0.1:65536",
        "slash-in-password": "http://127.0.0.1:1/secret@127.0.0.1",
        "hash-in-password": "http://me:secret#@127.0.0.1",
        "percent-in-password": "http://me:secret%@127.0.0.1",
        "password-parameter": "http://127.0.0.1/?pass%77ord=secret",
        "password-parameter-capital": "http://127.0.0.1/?Password=secret",
    }.items():
        yield case(name, url) | refused
    yield case("token-and-password", token="secret", password="secret") | refused
    yield case("token-with-line-break", token="secret\r\nX: y") | refused
    yield case("colon-in-user", user="a:b") | refused
    yield case("password-setting", settings={"password": "secret"}) | refused
    yield case("compress-setting", settings={"compress": "1"}) | refused
    yield case("empty-sql", sql=" ;") | refused
    for index, end in enumerate([" -- the format we use", ";\r\n/* a */", " ; # a", "--a"]):
        yield case(f"comment-after-format-{index}", sql=INSERT + end) | refused
    yield case("select", sql="SELECT 1") | refused


with clickhouse_18.running() as server:
    replies = [*from_old_server(server), *late_errors(), *transports()]
with clickhouse_server.running() as server:
    replies += from_current_server(server)
vectors.write("client", DESCRIPTION, replies=replies, retries=retries(), requests=requests())
