// The client over real sockets: with its own `fetch`, and with the global one.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createReadStream, openAsBlob } from "node:fs";
import { open, readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { createServer as createTcpServer } from "node:net";
import { buffer } from "node:stream/consumers";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { gzipSync } from "node:zlib";

import { clickhouse } from "tightwire";

const INSERT = "INSERT INTO t FORMAT TSV";
const ROWS = "1\tone\n2\ttwo\n";
const done = (response) => response.end();
const reset = (response) => response.socket.resetAndDestroy();
const stall = () => undefined;

/** Takes each request with the next of `steps`. The last one repeats. */
async function serve(t, ...steps) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    if (String(body) === "SELECT version()") return response.end("26.11.1.1\n");
    if (String(body).startsWith("KILL QUERY")) return response.end();
    const { url, headers, socket } = request;
    requests.push({ url, headers, body, socket, port: socket.remotePort });
    steps[Math.min(requests.length, steps.length) - 1](response, request);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests, server };
}

for (const fetch of [undefined, globalThis.fetch]) {
  describe(`with ${fetch ? "the global" : "its own"} fetch`, () => {
    const clientOf = (url, options) => new clickhouse.Client({ url, fetch, ...options });

    test("every attempt sends the same bytes, with their length", async (t) => {
      const { url, requests } = await serve(t, (r) => r.writeHead(503).end(), reset, done);
      const result = await clientOf(url).insert(INSERT, ROWS, { dedupToken: "a" });
      assert.equal(result.attempts, 3);
      for (const { body, headers } of requests) {
        assert.deepEqual(body, clickhouse.compressSync(ROWS));
        assert.equal(headers["content-length"], String(result.wireBytes));
      }
    });

    test("a refused connection stored nothing, and a reset one may have", async (t) => {
      const { url, requests, server } = await serve(t, reset);
      await assert.rejects(clientOf(url).insert(INSERT, ROWS), (error) => {
        return error.code === "OUTCOME_UNKNOWN" && error.cause instanceof Error;
      });
      assert.equal(requests.length, 1);
      await once(server.close(), "close");
      const message = /^CONNECTION_FAILED.*ECONNREFUSED.*after 2 attempts/;
      await assert.rejects(clientOf(url, { retries: 1 }).insert(INSERT, ROWS), { message });
    });

    test("blocks are read inside a Content-Encoding", async (t) => {
      const rows = ROWS.repeat(200_000);
      const body = gzipSync(clickhouse.compressSync(rows, { method: "zstd" }));
      const { url } = await serve(t, (r) =>
        r.writeHead(200, { "content-encoding": "gzip" }).end(body),
      );
      assert.ok(String(await clientOf(url).query("SELECT 1")) === rows);
      assert.ok(String(await buffer(clientOf(url).stream("SELECT 1"))) === rows);
    });

    test("a slow consumer still gets the error that comes before a break", async (t) => {
      const rows = ROWS.repeat(100_000);
      const { url } = await serve(t, (response) => {
        const trailer = "\r\n__exception__\r\ntag\r\nCode: 395. DB::Exception: no\n29 tag";
        response.writeHead(200, { "x-clickhouse-exception-tag": "tag" });
        response.write(clickhouse.compressSync(rows, { method: "none", blockSize: 100_000 }));
        const last = clickhouse.compressSync(`${trailer}\r\n__exception__\r\n`);
        response.write(last, () => response.socket.end());
      });
      let length = 0;
      const consume = async () => {
        for await (const chunk of clientOf(url).stream("SELECT 1")) {
          length += chunk.length;
          await sleep(5);
        }
      };
      await assert.rejects(consume, { message: "SERVER_ERROR: Code: 395. DB::Exception: no" });
      assert.equal(length, rows.length);
    });

    test("a cut reply is an error, and a retried query has its rows once", async (t) => {
      const body = clickhouse.compressSync(ROWS);
      const cut = (response) => response.write(body, () => response.socket.end());
      const { url } = await serve(t, cut, cut, (response) => response.end(body));
      await assert.rejects(buffer(clientOf(url).stream("SELECT 1")), { code: "CONNECTION_FAILED" });
      assert.equal(String(await clientOf(url).query("SELECT 1")), ROWS);
    });

    test("leaving a stream, or a signal, drops the connection", async (t) => {
      const { url, requests } = await serve(t, (r) => r.write(clickhouse.compressSync(ROWS)));
      const dropped = ({ socket }) =>
        socket.closed || new Promise((done) => socket.on("close", done));
      for await (const chunk of clientOf(url).stream("SELECT 1")) {
        assert.equal(String(chunk), ROWS);
        break;
      }
      await dropped(requests[0]);

      const control = new AbortController();
      const rows = clientOf(url).stream("SELECT 1", { signal: control.signal });
      await rows.next();
      setTimeout(() => control.abort(), 10);
      await assert.rejects(rows.next(), { name: "AbortError" });
      await dropped(requests[1]);
    });

    test("connections are reused", async (t) => {
      const { url, requests } = await serve(t, done);
      const client = clientOf(url);
      for (let count = 0; count < 20; count++) await client.insert(INSERT, ROWS);
      assert.ok(new Set(requests.map(({ port }) => port)).size <= 5);
    });

    test("credentials follow no redirect and show nowhere", async (t) => {
      const elsewhere = await serve(t, done);
      const { url, requests } = await serve(
        t,
        (response) => response.writeHead(307, { location: elsewhere.url }).end(),
        (response, request) => response.writeHead(400).end(request.headers.authorization),
        reset,
      );
      const client = clientOf(url.replace("//", "//me:open-sesame@"));
      const failure = () => client.insert(INSERT, ROWS).catch((error) => error);
      const errors = [await failure(), await failure(), await failure()];
      assert.match(errors[0].message, /^SERVER_ERROR.*redirect/);
      assert.equal(elsewhere.requests.length, 0);
      const token = btoa("me:open-sesame");
      assert.equal(requests[0].headers.authorization, `Basic ${token}`);
      const shown = inspect([client, errors, requests[0].url], { depth: 9, showHidden: true });
      assert.ok(!shown.includes("open-sesame") && !shown.includes(token));
    });

    test("a token and headers reach the server and show nowhere", async (t) => {
      const echo = (response, { headers }) => response.writeHead(400).end(JSON.stringify(headers));
      const { url, requests } = await serve(t, echo, reset);
      const client = clientOf(url, { token: "open-sesame", headers: { "X-Key": "abracadabra" } });
      const failure = () => client.insert(INSERT, ROWS).catch((error) => error);
      const shown = inspect([client, await failure(), await failure()], {
        depth: 9,
        showHidden: true,
      });
      const { authorization, "x-key": key } = requests[0].headers;
      assert.deepEqual([authorization, key], ["Bearer open-sesame", "abracadabra"]);
      assert.doesNotMatch(shown, /open-sesame|abracadabra/);
    });
  });
}

test("a reply that says Connection: close is whole only if it ends as it should", async (t) => {
  const body = clickhouse.compressSync(ROWS);
  const closing = (response) => response.writeHead(200, { connection: "close" });
  const cut = (response) => closing(response).write(body, () => response.socket.end());
  const { url } = await serve(t, cut, cut, (response) => closing(response).end(body));
  const client = new clickhouse.Client({ url, retries: 0 });
  await assert.rejects(client.query("SELECT 1"), { code: "CONNECTION_FAILED" });
  await assert.rejects(buffer(client.stream("SELECT 1")), { code: "CONNECTION_FAILED" });
  assert.equal(String(await client.query("SELECT 1")), ROWS);
});

test("a reset does not end a reply that has no length", async (t) => {
  const { url, requests } = await serve(t, ({ socket }) => {
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.write(clickhouse.compressSync(ROWS));
  });
  const rows = new clickhouse.Client({ url }).stream("SELECT 1");
  await rows.next();
  requests[0].socket.resetAndDestroy();
  await assert.rejects(rows.next(), { code: "CONNECTION_FAILED" });
});

test("gzip may be empty or end in an exception, but may not stop short", async (t) => {
  const gzip = (response) => response.writeHead(200, { "content-encoding": "gzip" });
  const unfinished = (text) => gzipSync(clickhouse.compressSync(text)).subarray(0, -8);
  const failed = unfinished(`${ROWS}__exception__\r\nCode: 395. DB::Exception: no\n`);
  const { url } = await serve(
    t,
    (response) => gzip(response).end(),
    (response) => gzip(response).write(failed, () => response.socket.end()),
    (response) => gzip(response).end(unfinished(ROWS)),
  );
  const client = new clickhouse.Client({ url, retries: 0 });
  await client.insert(INSERT, ROWS);
  await assert.rejects(buffer(client.stream("SELECT 1")), { serverCode: 395 });
  await assert.rejects(client.query("SELECT 1"), { code: "CONNECTION_FAILED" });
});

test("a connection that times out while it opens stored nothing", async (t) => {
  const silent = createTcpServer((socket) => socket.on("error", stall).resume());
  await once(silent.listen(0, "127.0.0.1"), "listening");
  t.after(() => silent.close());
  const url = `https://127.0.0.1:${silent.address().port}`;
  const client = new clickhouse.Client({ url, timeout: 50, retries: 1 });
  const message = /^CONNECTION_FAILED.*timed out.*after 2 attempts/;
  await assert.rejects(client.insert(INSERT, ROWS), { message });
});

test("silence times out, before a reply and within one", async (t) => {
  const { url } = await serve(t, stall);
  const client = new clickhouse.Client({ url, timeout: 200, retries: 0 });
  await assert.rejects(client.insert(INSERT, ROWS), { message: /^OUTCOME_UNKNOWN.*timed out/ });
  const slow = await serve(t, (response) => response.flushHeaders());
  const reader = new clickhouse.Client({ url: slow.url, timeout: 200, retries: 0 });
  await assert.rejects(reader.query("SELECT 1"), { message: /^CONNECTION_FAILED.*timed out/ });
});

test("a file goes in as a stream, a handle or a blob", async (t) => {
  const { url, requests } = await serve(t, done);
  const path = import.meta.filename;
  for (const file of [createReadStream(path), await open(path), await openAsBlob(path)]) {
    await new clickhouse.Client({ url }).insert(INSERT, file);
    assert.deepEqual(clickhouse.decompressSync(requests.at(-1).body), await readFile(path));
  }
});

test("a path in place of a certificate is refused", () => {
  const options = { url: "https://127.0.0.1", ca: "ca.pem" };
  assert.throws(() => new clickhouse.Client(options), { code: "INVALID_ARGUMENT" });
});
