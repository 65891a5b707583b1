import asyncio
import http.server
import inspect
import threading

from tightwire import clickhouse


class Server(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        reply = b""
        if body == b"SELECT version()":
            reply = b"26.11.1\n"
        elif body.startswith(b"SELECT"):
            reply = clickhouse.compress(NATIVE)
        self.send_response(200)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)


async def chunks():
    yield b"1\n"


async def on_retry(error, delay):
    pass


async def on_flush(result, marks):
    flushed.append((result.rows, marks))


async def main(url):
    read = {"sql": "SELECT 1", "params": {}, "settings": {}}
    write = {"dedup_token": "token", "settings": {}}
    async with clickhouse.AsyncClient(url=url, timeout=60, on_retry=on_retry) as client:
        assert await client.ping()
        result = await client.insert(query="INSERT INTO t FORMAT TSV", data=chunks(), **write)
        assert isinstance(result, clickhouse.InsertResult) and result.raw_bytes == 2
        assert await client.query(**read) == NATIVE
        assert b"".join([chunk async for chunk in client.stream(**read)]) == NATIVE
        assert await client.query_rows(**read, tuples=True, exact=True) == [(1,)]
        assert [row async for row in client.stream_rows(**read, tuples=False)] == [{"id": 1}]
        assert (await client.query_arrow(**read, exact=True)).__arrow_c_stream__()
        async for stream in client.stream_arrow(**read, exact=True):
            assert stream.__arrow_c_stream__()
        inspect.signature(client.query_df).bind(**read, exact=True)
        inspect.signature(client.insert_rows).bind(table="t", rows=[], columns=["id"], **write)
        inspect.signature(client.insert_arrow).bind(table="t", stream=None, **write)
        inspect.signature(client.insert_df).bind(table="t", frame=None, **write)

        limits = {"max_rows": 9, "max_bytes": 99, "max_age": None}
        async with client.inserter(table="t", format="TSV", on_flush=on_flush, **limits) as batches:
            await batches.add(row=b"1", mark="one")
            await batches.flush()
        assert flushed == [(1, ["one"])]
        batches = await client.inserter("t", format="TSV", dedup=True, columns=["id"], settings={})
        assert isinstance(batches, clickhouse.AsyncInserter)
        await batches.close()
    await client.close()


NATIVE = clickhouse.encode_rows("id UInt8", [(1,)])
flushed = []
with http.server.HTTPServer(("127.0.0.1", 0), Server) as server:
    threading.Thread(target=server.serve_forever, daemon=True).start()
    asyncio.run(main(f"http://127.0.0.1:{server.server_port}"))
