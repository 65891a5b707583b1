// The client against a stand-in for `fetch`, which can split and break a reply at any byte.

import assert from "node:assert/strict";
import { test } from "node:test";

import { clickhouse } from "tightwire";

import { build, concat, each, hex } from "../support/vectors.mjs";

const url = "http://127.0.0.1:8123";
const INSERT = "INSERT INTO t FORMAT TSV";
const TEXT = "1\té\n2\t😀\n";
const ROWS = build({ text: TEXT });
const decoder = new TextDecoder();

function reply({ status = 200, headers, chunks = [], cut = false } = {}) {
  const rest = chunks.values();
  const pull = (output) => {
    const { done, value } = rest.next();
    if (!done) output.enqueue(value);
    else if (cut) output.error(new TypeError("terminated"));
    else output.close();
  };
  const body = new ReadableStream({ pull }, { highWaterMark: 0 });
  return { status, headers: new Headers(headers), body };
}

/** A client whose requests go to `answer`, and the list of them. */
function clientOf(answer = () => reply(), { version = "18.16.1", ...options } = {}) {
  const requests = [];
  const fetch = async (target, request) => {
    const sql = decoder.decode(request.body.subarray(0, 20));
    if (sql === "SELECT version()") return reply({ chunks: [build({ text: version })] });
    if (sql.startsWith("KILL QUERY")) return reply();
    requests.push({ target, ...request });
    return answer(request);
  };
  return { client: new clickhouse.Client({ url, fetch, ...options }), requests };
}

async function outcome(client, kind, sql, dedupToken) {
  const rows = [];
  try {
    if (kind === "insert") await client.insert(sql ?? INSERT, ROWS, { dedupToken });
    else if (kind === "query") rows.push(await client.query(sql ?? "SELECT 1"));
    else for await (const chunk of client.stream(sql ?? "SELECT 1")) rows.push(chunk);
  } catch (error) {
    return { rows: concat(rows), error };
  }
  return { rows: concat(rows) };
}

function assertError(found, expected) {
  assert.equal(found?.code, expected?.code, found?.message);
  if (!expected) return;
  assert.deepEqual([found.offset, found.serverCode], [expected.offset, expected.server_code]);
  if (expected.message) assert.equal(found.message, `${expected.code}: ${expected.message}`);
  assert.ok(found.message.includes(expected.says ?? ""), found.message);
}

each("client", "replies", "a reply means the same wherever it is split", async (vector) => {
  const body = build(vector.body);
  const everyOffset = /^late-(bare|marked|tagged)(-in-blocks)?$/.test(vector.id);
  let at;
  const answer = () => reply({ ...vector, chunks: [body.subarray(0, at), body.subarray(at)] });
  const { client } = clientOf(answer, { retries: 0, version: vector.compressed ? "26.1" : "18.1" });
  for (at = 0; at <= body.length; at += everyOffset ? 1 : 97) {
    const { rows, error } = await outcome(client, vector.kind, vector.sql);
    assertError(error, vector.error);
    if (vector.rows) assert.equal(hex(rows), hex(build(vector.rows)));
  }
});

each("client", "retries", "a call stops after the last step", async (vector) => {
  const steps = [...vector.steps];
  const answer = () => {
    const step = steps.shift();
    if (step === "unsent") throw new TypeError("fetch failed", { cause: { syscall: "connect" } });
    if (step === "lost") throw new TypeError("Failed to fetch");
    return reply({ status: step.status, chunks: [build(step.body)] });
  };
  const { client, requests } = clientOf(answer, { retries: vector.retries });
  const { error } = await outcome(client, vector.kind, vector.sql, vector.dedup_token);
  assertError(error, vector.error);
  assert.equal(requests.length, vector.steps.length);
  assert.equal(new Set(requests.map(({ target, body }) => target + hex(body))).size, 1);
});

each("client", "requests", "a request is encoded or refused", async (vector) => {
  const send = async () => {
    const { client, requests } = clientOf(undefined, { url: vector.url, ...vector.options });
    await client.insert(vector.sql, ROWS, { settings: vector.settings });
    return requests[0];
  };
  if (vector.error) return assert.rejects(send, { code: vector.error.code });
  const { target, headers } = await send();
  assert.equal(target.replace(/&query_id=[^&]*|query_id=[^&]*&/, ""), vector.target);
  assert.equal(headers.authorization ?? null, vector.authorization);
});

test("every kind of data gives the same body", async () => {
  const { client, requests } = clientOf(undefined, { blockSize: 5 });
  const kinds = [TEXT, ROWS, ROWS.slice().buffer, new DataView(ROWS.buffer), new Blob([ROWS])];
  kinds.push(new Blob([ROWS]).stream(), ["1\té\n", new Uint8Array(), ROWS.subarray(5)]);
  kinds.push(TEXT.split(""));
  kinds.push(
    (async function* () {
      for (const byte of ROWS) yield Uint8Array.of(byte);
    })(),
  );
  const body = clickhouse.compressSync(ROWS, { blockSize: 5 });
  for (const data of kinds) {
    const { rawBytes, wireBytes, blocks, writtenRows } = await client.insert(INSERT, data);
    assert.deepEqual(
      [rawBytes, wireBytes, blocks, writtenRows],
      [ROWS.length, body.length, 3, null],
    );
    assert.equal(hex(requests.at(-1).body), hex(body));
  }
  assert.equal((await client.insert(INSERT, "")).blocks, 0);
});

test("short and long chunks keep their order, even if the source refills them", async () => {
  const lengths = [0, 1, 7, 21_000, 65_535, 3, 65_536, 200_000, 2];
  function* chunks() {
    const reused = new Uint8Array(200_000);
    for (let turn = 0; turn < 90; turn++) {
      const length = lengths[turn % lengths.length];
      if (turn % 5 < 2) yield reused.fill(turn, 0, length).subarray(0, length);
      else yield* [`${"é".repeat(length)}\ud83d`, "\ude00"];
    }
  }
  const expected = [];
  for (const chunk of chunks()) {
    if (typeof chunk !== "string") expected.push(chunk.slice());
    else if (chunk.endsWith("\ud83d")) expected.push(new TextEncoder().encode(`${chunk}\ude00`));
  }
  const { client, requests } = clientOf();
  await client.insert(INSERT, chunks());
  assert.ok(hex(requests[0].body) === hex(clickhouse.compressSync(concat(expected))));
});

test("an endless source lets timers run, and is closed when the signal ends it", async () => {
  let closed = 0;
  function* endless(row) {
    try {
      for (;;) yield row;
    } finally {
      closed++;
    }
  }
  async function* endlessAsync(row) {
    yield* endless(row);
  }
  const { client } = clientOf(undefined, { maxBody: Infinity });
  for (const data of [endless(TEXT), endless(ROWS), endless(""), endlessAsync(TEXT)]) {
    const signal = AbortSignal.timeout(20);
    await assert.rejects(client.insert(INSERT, data, { signal }), { name: "TimeoutError" });
  }
  await new Promise((resolve) => setTimeout(resolve));
  assert.equal(closed, 4);
});

test("data that fails or is over maxBody sends nothing", async () => {
  const { client, requests } = clientOf(undefined, { blockSize: 1, maxBody: 1000 });
  function* failing() {
    yield ROWS;
    throw new Error("the source is gone");
  }
  await assert.rejects(client.insert(INSERT, failing()), { message: "the source is gone" });
  for (const data of [null, 1, { a: 1 }, [{ a: 1 }], [ROWS, 1]]) {
    await assert.rejects(client.insert(INSERT, data), { name: "TypeError" });
  }
  await assert.rejects(client.insert(INSERT, TEXT.repeat(9)), { code: "LIMIT_EXCEEDED" });
  assert.equal(requests.length, 0);
});

test("settings of a call win over the client's", async () => {
  const settings = { a: 1, b: true, c: 2n ** 63n, d: undefined };
  const { client, requests } = clientOf(undefined, { settings, version: "26.11.1" });
  await client.query("SELECT 1", { settings: { a: false } });
  const sent = [..."abcd"].map((name) => new URL(requests[0].target).searchParams.getAll(name));
  assert.deepEqual(sent, [["0"], ["1"], ["9223372036854775808"], []]);
  await assert.rejects(client.query("SELECT 1", { settings: { a: null } }), { name: "TypeError" });
});

test("bad options fail at once", async () => {
  const bad = [{ timeout: 0 }, { timeout: NaN }, { retries: -1 }, { method: "gzip" }, { host: "" }];
  bad.push({ retryFor: -1 }, { onRetry: 1 }, { token: "a", user: "b" }, { token: "a\nb" });
  bad.push({ headers: { a: 1 } }, { headers: { a: "b\r\nc: d" } }, { headers: new Headers() });
  for (const options of [...bad, { url: undefined }, { fetch: 1 }, { settings: new Map() }]) {
    assert.throws(() => new clickhouse.Client({ url, ...options }), { code: "INVALID_ARGUMENT" });
  }
  for (const options of [undefined, url, new URL(url)]) {
    assert.throws(() => new clickhouse.Client(options), { code: "INVALID_ARGUMENT" });
  }
  for (const options of [{ dedup_token: "a" }, { dedupToken: "" }, { dedupToken: 1 }]) {
    const { client } = clientOf();
    await assert.rejects(client.insert(INSERT, ROWS, options), { code: "INVALID_ARGUMENT" });
  }
});

test("a signal ends the reading of data and the wait between attempts", async () => {
  const reason = new Error("enough");
  let control = new AbortController();
  const busy = () => {
    setTimeout(() => control.abort(reason), 10);
    return reply({ status: 429, headers: { "retry-after": "10" } });
  };
  const { client, requests } = clientOf(busy);
  await assert.rejects(client.insert(INSERT, ROWS, { signal: control.signal }), /enough/);
  await assert.rejects(client.query("SELECT 1", { signal: control.signal }), /enough/);

  control = new AbortController();
  const stalled = new ReadableStream({ pull: () => control.abort(reason) }, { highWaterMark: 0 });
  await assert.rejects(client.insert(INSERT, stalled, { signal: control.signal }), /enough/);
  assert.equal(requests.length, 1);
});

test("an error from onRetry ends the call, and a signal ends a handler that hangs", async () => {
  const busy = () => reply({ status: 429 });
  const throwing = clientOf(busy, { onRetry: () => Promise.reject(new Error("give up")) });
  await assert.rejects(throwing.client.insert(INSERT, ROWS), { message: "give up" });
  assert.equal(throwing.requests.length, 1);

  const control = new AbortController();
  const { client } = clientOf(busy, { onRetry: () => new Promise(() => control.abort()) });
  await assert.rejects(client.query("SELECT 1", { signal: control.signal }), {
    name: "AbortError",
  });
});

test("a stream reads only so far ahead", async () => {
  const chunk = new Uint8Array(1 << 20);
  let pulled = 0;
  function* endless() {
    for (; ; pulled++) yield chunk;
  }
  const { client } = clientOf(() => reply({ chunks: { values: endless } }));
  const rows = client.stream("SELECT 1");
  await rows.next();
  await new Promise((resolve) => setTimeout(resolve, 50));
  await rows.return();
  assert.ok(pulled <= 16, `read ${pulled} MiB`);
});

for (const [settings, expected] of [
  [{}, 2],
  [{ query_id: "search" }, 1],
]) {
  test(`a query that is aborted on its way gets ${expected} KILL QUERY`, async () => {
    const controller = new AbortController();
    let kills = 0;
    const fetch = async (_, { body }) => {
      const sql = decoder.decode(body);
      if (sql === "SELECT version()") return new Response("26.11.1\n");
      if (sql.startsWith("KILL QUERY")) kills++;
      else controller.abort();
      return new Response("");
    };
    const client = new clickhouse.Client({ url, fetch, settings });
    const { signal } = controller;
    await assert.rejects(client.query("SELECT 1", { signal }), { name: "AbortError" });
    await client.close();
    assert.equal(kills, expected);
  });
}
