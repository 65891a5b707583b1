"""Writes captures.json: one insert, in each kind of HTTP capture that the inspector reads."""

import base64
import gzip
import json

from support import vectors
from support.plain_blocks import compress

DESCRIPTION = (
    "The inspector on captures. `input` has an insert with this `statement`, whose body holds "
    "`content`. The report has no finding, and does not have the password `hunter2`."
)
STATEMENT = "INSERT INTO t FORMAT JSONEachRow"
ROWS = b'{"id":1}\n{"id":2}\n'
BLOCKS = compress(ROWS)
PLAIN_URL = "/?password=hunter2&query=" + STATEMENT.replace(" ", "+")
URL = PLAIN_URL + "&decompress=1"


def head(url, *headers):
    return "\r\n".join([f"POST {url} HTTP/1.1", "Cookie: hunter2", *headers, "", ""]).encode()


def traced(kind, data):
    lines = [f"{at:04x}: {data[at : at + 16].hex(' ')}\n" for at in range(0, len(data), 16)]
    return f"=> Send {kind}, {len(data)} bytes ({len(data):#x})\n{''.join(lines)}".encode()


def captures():
    sized = head(URL, f"Content-Length: {len(BLOCKS)}")
    yield "raw", sized + BLOCKS
    zipped = gzip.compress(BLOCKS, mtime=0)
    chunked = head(URL, "Transfer-Encoding: chunked", "Content-Encoding: gzip")
    yield "chunked-gzip", chunked + b"%x\r\n%s\r\n0\r\n\r\n" % (len(zipped), zipped)
    body = {"text": base64.b64encode(BLOCKS).decode(), "encoding": "base64"}
    entry = {"request": {"url": f"http://db{URL}", "postData": body}}
    yield "har", json.dumps({"log": {"entries": [entry]}}).encode()
    escaped = "".join(f"\\x{byte:02x}" for byte in BLOCKS)
    command = f"curl 'http://db{URL}' --data-binary $'{escaped}'\n".encode()
    yield "curl", command
    rows = ROWS.decode().replace('"', '^\\^"').replace("\n", "^\n\n")
    url = PLAIN_URL.replace("&", "^&")
    yield "curl-for-cmd", f'curl ^"http://db{url}^" ^\n  --data-raw ^"{rows}^"'.encode()
    logged = b"".join(b"> " + line for line in sized.splitlines(keepends=True))
    yield "curl-verbose", b"$ " + command + logged + b"< HTTP/1.1 200 OK\r\n< \r\n"
    yield "curl-trace", traced("header", sized) + traced("data", BLOCKS)


cases = [
    {
        "id": name,
        "origin": "written in Python, around blocks from liblz4",
        "input": {"text": data.decode()} if data.isascii() else {"hex": data.hex()},
        "statement": STATEMENT,
        "content": {"text": ROWS.decode()},
    }
    for name, data in captures()
]
vectors.write("captures", DESCRIPTION, inserts=cases)
