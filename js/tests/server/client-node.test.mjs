// What only Node's client has: its own connections, certificates and a proxy.
// Run by tests/interop/test_client_javascript.py, which starts the servers.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { once } from "node:events";
import { createReadStream, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { inspect } from "node:util";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { gzipSync } from "node:zlib";

import { clickhouse } from "tightwire";

const { url, control, secure, mutual, files, proxies, proxyLogin } = JSON.parse(process.env.SETUP);
const INSERT = "INSERT INTO FUNCTION null('id UInt32') FORMAT TSV";

const sockets = [];
subscribe("net.client.socket", ({ socket }) => sockets.push(socket));

const withLogin = (proxy, login = proxyLogin) => proxy.replace("//", `//${login}@`);
const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

async function assertWorks(options) {
  const client = new clickhouse.Client({ retries: 0, ...options });
  await client.insert(INSERT, "1\n");
  assert.equal(String(await client.query("SELECT 'é'")), "é\n");
  for await (const chunk of client.stream("SELECT 1")) if (chunk) break;
  await client.close();
}

function failureOf(options) {
  const inserting = new clickhouse.Client(options).insert(INSERT, "1\n");
  return inserting.then(assert.fail, (error) => error);
}

test("a connection that the server ended while the loop was blocked is not used", async () => {
  const client = new clickhouse.Client({ url, retries: 0 });
  await client.insert(INSERT, "1\n");
  block(2500); // The server keeps a connection for 2 s.
  await client.insert(INSERT, "1\n");
  execFileSync("curl", ["--silent", "--fail", `${control}/kill`, `${control}/start`]);
  await client.insert(INSERT, "1\n");
});

test("retryFor outlasts a restart, and onRetry hears of each wait", async () => {
  await fetch(`${control}/kill`);
  const heard = [];
  const onRetry = async (error, delay) => {
    heard.push([error.code, error.attempts, error.cause.code, delay > 0]);
    if (heard.length === 3) await fetch(`${control}/start`);
  };
  const client = new clickhouse.Client({ url, retries: 0, retryFor: 60_000, onRetry });
  assert.equal(await client.ping(), false);
  const { attempts, writtenRows } = await client.insert(INSERT, "1\n");
  assert.deepEqual([attempts, writtenRows], [4, 1]);
  const expected = [1, 2, 3].map((count) => ["CONNECTION_FAILED", count, "ECONNREFUSED", true]);
  assert.deepEqual(heard, expected);
});

test("the query of a stream that was dropped stops once the stream is collected", async () => {
  setFlagsFromString("--expose-gc");
  const collectGarbage = runInNewContext("gc");
  const client = new clickhouse.Client({ url });
  const settings = { query_id: "dropped" };
  await client.stream("SELECT rand64(), sleep(0.1) FROM numbers(2e8)", { settings }).next();
  const running = "SELECT count() FROM system.processes WHERE query_id = 'dropped'";
  // The server itself would cut the connection after 30 s.
  for (const end = Date.now() + 20_000; String(await client.query(running)) !== "0\n";) {
    assert.ok(Date.now() < end, "the query still runs");
    collectGarbage();
    await sleep(20);
  }
});

test("a read stream of a .gz file is read through gzip, to its last member", async () => {
  const client = new clickhouse.Client({ url });
  const path = `${files.caFile}.tsv.gz`;
  await assert.rejects(client.insert(INSERT, createReadStream(path)), { code: "ENOENT" });
  writeFileSync(path, Buffer.concat([gzipSync("1\n2\n"), gzipSync("3\n")]));
  assert.equal((await client.insert(INSERT, createReadStream(path))).writtenRows, 3);
});

test("a stream that an insert refuses is closed, and its error ends nothing", async () => {
  const client = new clickhouse.Client({ url });
  const missing = createReadStream("no-such-rows.csv.zst");
  const closed = new Promise((resolve) => missing.on("close", resolve));
  await assert.rejects(client.insert(INSERT, missing), { code: "INVALID_ARGUMENT" });
  await closed;
});

test("a reply that came while the loop was blocked is no timeout", async () => {
  const client = new clickhouse.Client({ url, timeout: 1000, retries: 0 });
  await client.query("SELECT 1");
  setTimeout(() => block(1200), 50);
  assert.equal(String(await client.query("SELECT sleep(0.2)")), "0\n");
});

test("a query may send any number of progress headers", async () => {
  const settings = {
    send_progress_in_http_headers: 1,
    http_headers_progress_interval_ms: 0,
    interactive_delay: 0,
    max_block_size: 1,
  };
  let headers;
  subscribe("http.client.response.finish", ({ response }) => (headers = response.rawHeaders));
  const client = new clickhouse.Client({ url, settings, retries: 0 });
  const sql = "SELECT count() FROM numbers(1000) WHERE NOT sleepEachRow(0.001)";
  assert.equal(String(await client.query(sql)), "1000\n");
  assert.ok(headers.join("").length > 16 << 10, "the server sent too few headers for this test");
});

test("a connection has TCP keep-alive while it waits for its first reply", async () => {
  const client = new clickhouse.Client({ url });
  const waiting = client.insert(
    "INSERT INTO FUNCTION null('id UInt8') SELECT sleep(1) FROM input('id UInt8') FORMAT TSV",
    "1\n",
  );
  let timer;
  let isWaiting = true;
  const stop = () => (isWaiting = false);
  waiting.then(stop, stop);
  const first = sockets.length;
  // Linux lists each socket's running timer, and numbers that of keep-alive 02.
  while (isWaiting && timer !== "02") {
    await sleep(10);
    const port = sockets[first]?.localPort?.toString(16).toUpperCase().padStart(4, "0");
    const line = new RegExp(`: \\w+:${port} \\S+ 01 \\S+ (\\d+):`);
    timer = line.exec(readFileSync("/proc/net/tcp", "latin1"))?.[1];
  }
  assert.deepEqual([timer, isWaiting], ["02", true]);
  await waiting;
});

test("close ends idle connections, lets calls finish, and leaves the client usable", async () => {
  const first = sockets.length;
  const client = new clickhouse.Client({ url, retries: 0 });
  await Promise.all([client.insert(INSERT, "1\n"), client.insert(INSERT, "2\n")]);
  const rows = client.stream("SELECT rand64() FROM numbers(2000000) FORMAT RowBinary");
  let { length } = (await rows.next()).value;
  await client.close();
  const open = () => sockets.slice(first).filter((socket) => !socket.destroyed).length;
  assert.ok(open() <= 1);
  for await (const chunk of rows) length += chunk.length;
  assert.equal(length, 16_000_000);
  await sleep(0);
  assert.equal(open(), 0);

  await client.insert(INSERT, "3\n");
  await client[Symbol.asyncDispose]();
  assert.equal(open(), 0);
});

test("HTTPS is verified", async () => {
  await assertWorks({ url: secure.url, ca: secure.ca });
  const otherName = secure.url.replace("127.0.0.1", "localhost");
  for (const options of [{}, { caFile: files.caFile }, { url: otherName, ca: secure.ca }]) {
    const { code, message, attempts } = await failureOf({ url: secure.url, ...options });
    assert.equal(code, "CONNECTION_FAILED");
    assert.match(message, /cert/);
    assert.equal(attempts, 1);
  }
});

test("a client certificate is presented", async () => {
  const { caFile, certFile, keyFile } = files;
  await assertWorks({ url: mutual, caFile, certFile, keyFile: pathToFileURL(keyFile) });
  const both = `${certFile}.both`;
  const pem = `${readFileSync(keyFile)}${readFileSync(certFile)}`;
  writeFileSync(both, `\ufeff${pem.replaceAll("\n", "\r\n")}`);
  await assertWorks({ url: mutual, caFile, certFile: both });
  await assert.rejects(assertWorks({ url: mutual, caFile }), { name: "TightwireError" });
});

test("a mistake in the certificates is named at once, without the key", () => {
  const { caFile, certFile, keyFile } = files;
  const key = readFileSync(keyFile, "latin1");
  for (const [options, message] of [
    [{ keyFile }, /keyFile needs certFile/],
    [{ certFile }, /certFile holds no private key/],
    [{ certFile: keyFile, keyFile: certFile }, /certFile holds no certificate/],
    [{ certFile: caFile, keyFile }, /cannot be used together/],
    [{ certFile, keyFile: `${keyFile}.missing` }, /keyFile cannot be read: ENOENT/],
    [{ certFile, keyFile: key }, /keyFile must be a path/],
    [{ certFile, keyFile: Buffer.from(key) }, /keyFile must be a path/],
    [{ ca: caFile }, /give a path as caFile/],
    [{ certFile, keyFile, fetch }, /certFile cannot apply to a fetch/],
  ]) {
    const isRight = (error) =>
      error.code === "INVALID_ARGUMENT" &&
      message.test(error.message) &&
      !inspect(error).includes(key.split("\n")[1]);
    assert.throws(() => new clickhouse.Client({ url: mutual, ...options }), isRight);
  }
});

test("a proxy carries plain requests, and tunnels encrypted ones", async () => {
  await assertWorks({ url, proxy: withLogin(proxies.plain) });
  await assertWorks({ url: mutual, ...files, proxy: new URL(withLogin(proxies.tunnel)) });
  const untrusted = await failureOf({ url: mutual, proxy: withLogin(proxies.tunnel) });
  assert.match(untrusted.message, /^CONNECTION_FAILED.*cert/);
});

test("a proxy's refusal stored nothing, is not retried, and shows no secret", async () => {
  const login = "me:open-sesame";
  for (const options of [
    { url, proxy: withLogin(proxies.plain, login) },
    { url: mutual, ...files, proxy: withLogin(proxies.tunnel, login) },
  ]) {
    const error = await failureOf(options);
    assert.match(error.message, /^(SERVER_ERROR|CONNECTION_FAILED).*407/);
    assert.equal(error.attempts, 1);
    const shown = inspect([error, new clickhouse.Client(options)], { depth: 9, showHidden: true });
    for (const secret of ["open-sesame", btoa(login), "PRIVATE"])
      assert.ok(!shown.includes(secret));
  }
});

test("a proxy that is silent or gone stored nothing", async () => {
  const silent = createServer((socket) => socket.on("error", () => undefined).resume());
  await once(silent.listen(0, "127.0.0.1"), "listening");
  const proxy = `http://127.0.0.1:${silent.address().port}`;
  const timedOut = await failureOf({ url: mutual, proxy, timeout: 50, retries: 0 });
  assert.match(timedOut.message, /^CONNECTION_FAILED.*timed out/);
  await once(silent.close(), "close"); // This waits until the client has hung up.
  for (const server of [url, mutual]) {
    const refused = await failureOf({ url: server, proxy, retries: 0 });
    assert.match(refused.message, /^CONNECTION_FAILED.*ECONNREFUSED/);
  }
});
