"""The inspector on what real curl logs, and on commands for cmd.exe."""

import http.server
import json
import random
import re
import subprocess
import threading
import urllib.parse

import pytest

from support import plain_blocks
from tightwire import inspect

SECRET = "hunter2"
ROWS = b"".join(b"%d\trow %d\n" % (n, n * 7919) for n in range(900))
BLOCKS = plain_blocks.compress(ROWS, 3000)
EXCEPTION = b"Code: 60. DB::Exception: Unknown table. (UNKNOWN_TABLE) (version 26.1.1.1)\n"
REPLIES = {"rows": ROWS, "blocks": BLOCKS, "error": EXCEPTION, "nothing": b"", "cut": ROWS}


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        kind = self.path[1:].partition("?")[0]
        self.send_response(404 if kind == "error" else 200)
        self.send_header("Set-Cookie", SECRET)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        if body := REPLIES[kind]:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(body), body))
        self.wfile.write(b"" if kind == "cut" else b"0\r\n\r\n")
        self.close_connection = True

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def curl():
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()

        def run(kind, options, body=None, **parameters):
            query = urllib.parse.urlencode({"query": "SELECT 1 FORMAT TSV"} | parameters)
            url = f"http://127.0.0.1:{server.server_port}/{kind}?password={SECRET}&{query}"
            data = ["--data-binary", "@-"] if body else []
            command = ["curl", "-q", "--noproxy", "*", *options.split(), *data, url]
            return subprocess.run(
                command, input=body, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False
            ).stdout

        yield run
        server.shutdown()


def inspected(capture):
    report = inspect(capture)
    assert SECRET not in json.dumps(report)
    return report, [finding["code"] for finding in report["findings"]]


@pytest.mark.parametrize("options", ["-v", "-sv", "-svi", "-sv --trace-time"])
def test_a_verbose_log_gives_the_reply_that_is_mixed_into_it(curl, options):
    for kind, expected in {"rows": ["NOT_COMPRESSED"], "blocks": []}.items():
        report, codes = inspected(curl(kind, options))
        assert (codes, report["content"]["preview"].encode()) == (expected, ROWS)
        assert report["capture"]["statement"] == "SELECT 1 FORMAT TSV"
    report, codes = inspected(curl("error", options))
    assert (codes, report["capture"]["status"]) == (["SERVER_EXCEPTION"], 404)


def test_a_verbose_log_says_what_it_lacks(curl):
    assert inspected(curl("rows", "-sv -o /dev/null"))[1] == ["NOT_EXAMINED"]
    assert inspected(curl("cut", "-sSv"))[1][0] == "TRUNCATED"
    log = curl("error", "-sv", ROWS, query="INSERT INTO t FORMAT TSV")
    report, codes = inspected(log)
    assert codes == ["INCOMPLETE_PASTE", "SERVER_EXCEPTION"]
    assert "--trace" in report["findings"][0]["hint"]
    report, codes = inspected(b"me@host:~$ curl -v -u me:hunter2 db -d '1\ta'\n" + log)
    assert (codes, report["rows"]["preview"]) == (["SERVER_EXCEPTION"], [["1", "a"]])


def test_a_trace_has_both_bodies(curl):
    insert = {"query": "INSERT INTO t FORMAT TSV", "decompress": 1}
    trace = curl("nothing", "-s --trace - --trace-time", BLOCKS, **insert)
    for saved in (trace, trace.replace(b"\n", b"\r\n")):
        report, codes = inspected(saved)
        assert (codes, report["rows"]["count"]) == ([], 900)
    report, codes = inspected(curl("blocks", "-s --trace - -o /dev/null"))
    assert (codes, report["content"]["preview"].encode()) == ([], ROWS)
    assert not inspected(trace[: len(trace) // 2])[0]["ok"]
    assert inspected(curl("nothing", "-s --trace-ascii -", BLOCKS))[1] == ["INCOMPLETE_PASTE"]


def for_cmd(body, **parameters):
    """The command that Chrome's "Copy as cURL (cmd)" writes."""

    def quoted(text):
        text = re.sub(r'[\\"]', r"\\\g<0>", text)
        text = re.sub(r"[^\w\s\-:=+~'/.,?;*]", r"^\g<0>", text, flags=re.ASCII)
        text = re.sub(r"[^ -~\n]", " ", re.sub(r"%(?=\w)", "%^", text))
        return '^"' + text.replace("\n", "^\n\n") + '^"'

    url = "http://db/?" + urllib.parse.urlencode(parameters, quote_via=urllib.parse.quote)
    return f"curl {quoted(url)} ^\n  -b {quoted(SECRET)} ^\n  --data-raw {quoted(body)}"


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_command_for_cmd_gives_its_text(line_end):
    rows = '{"id":1,"s":"100%sure \\"a\\" & ^ C:\\\\"}\n{"id":2,"s":""}\n'
    command = for_cmd(rows, query="INSERT INTO t FORMAT JSONEachRow").replace("\n", line_end)
    report, codes = inspected(command)
    assert (codes, report["content"]["preview"], report["rows"]["count"]) == ([], rows, 2)
    assert len(inspect(f"{command} &{line_end}{command}")["values"]) == 2
    assert inspected(command[:-9])[1] == ["INCOMPLETE_PASTE"]


@pytest.mark.parametrize(
    ("body", "parameters"),
    [
        (BLOCKS.decode("latin-1"), {"query": "INSERT INTO t FORMAT CSV", "decompress": 1}),
        ("1\ta\n", {"query": "INSERT INTO t FORMAT TSV"}),
        ("1,Zoë Smith\n", {"query": "INSERT INTO t FORMAT CSV"}),
    ],
    ids=["blocks", "tabs", "letters"],
)
def test_a_command_for_cmd_says_what_it_lost(body, parameters):
    report, codes = inspected(for_cmd(body, **parameters))
    assert (codes, "(bash)" in report["findings"][0]["hint"]) == (["INCOMPLETE_PASTE"], True)


def test_mutated_logs_and_commands_give_reports(curl):
    chance = random.Random(2)
    captures = [curl("error", options, b"1") for options in ("-v --trace-time", "-s --trace -")]
    captures.append(for_cmd('{"a":1}\n', query="INSERT INTO t FORMAT JSONEachRow").encode())
    for _ in range(600):
        data = bytearray(chance.choice(captures))
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(data))
            data[at : at + chance.randrange(99)] = chance.choices(b'\0\r\n <>*^"\\:0', k=2)
        assert inspect(data)["values"]
