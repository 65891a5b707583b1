// When an inserter sends, waits, reports and fails.

import assert from "node:assert/strict";
import { test } from "node:test";

import { clickhouse } from "tightwire";

import { sleep, standInTable, until } from "../support/stand-in-table.mjs";

const range = (start, end) => Array.from({ length: end - start }, (_, index) => start + index);
const failureOf = (promise) => promise.then(() => assert.ok(false, "expected a failure"), Object);
const lose = () => Promise.reject(new TypeError("Failed to fetch"));
const refuse = () => Promise.reject(new TypeError("failed", { cause: { syscall: "connect" } }));

/** An inserter that only its size makes send, and the marks that it has reported. */
function open(table, options) {
  const reported = [];
  const onFlush = (result, marks) => void reported.push(marks);
  return [table.client.inserter("t", { maxAge: Infinity, onFlush, ...options }), reported];
}

async function addAll(inserter, ids) {
  for (const id of ids) await inserter.add({ id }, id);
}

test("inserter: batches leave at maxRows, and are reported in order", async () => {
  const [table, results] = [standInTable(), []];
  const [inserter] = open(table, { maxRows: 3, onFlush: (...args) => results.push(args) });
  await inserter.add({ id: 0 });
  await addAll(inserter, range(1, 7));
  await until(() => results.length === 2);
  await inserter.close();
  assert.deepEqual(table.ids(), [[0, 1, 2], [3, 4, 5], [6]]);
  assert.deepEqual(
    results.map(([, marks]) => marks),
    [[1, 2], [3, 4, 5], [6]],
  );
  const [[{ rows, rawBytes, wireBytes, attempts, elapsed, queryId }]] = results;
  const [{ data, parameters }] = table.inserts;
  assert.deepEqual([rows, rawBytes, attempts, queryId], [3, data.length, 1, parameters.query_id]);
  assert.ok(wireBytes > 25 && elapsed > 0);
  await assert.rejects(inserter.add({ id: 7 }), { code: "INVALID_ARGUMENT", message: /closed/ });
  await inserter.close();
  await inserter.flush();
});

test("inserter: a batch leaves at maxBytes, and may have several blocks", async () => {
  for (const [length, maxBytes] of [
    [100, 450],
    [1 << 20, 9 << 19],
  ]) {
    const table = standInTable({ id: "UInt32", note: "String" });
    const [inserter] = open(table, { maxBytes });
    for (const id of range(0, 11)) await inserter.add([id, "x".repeat(length)]);
    await inserter.close();
    assert.deepEqual(table.ids(), [range(0, 5), range(5, 10), [10]]);
  }
});

test("inserter: a batch leaves at maxAge while no row arrives", async () => {
  const table = standInTable();
  const [inserter, reported] = open(table, { maxAge: 20 });
  for (const id of [1, 2]) {
    await addAll(inserter, [id]);
    await until(() => reported.length === id);
  }
  assert.deepEqual(table.ids(), [[1], [2]]);
  await inserter.close();
});

test("inserter: a loop of awaited adds lets timers run", async () => {
  const [inserter, reported] = open(standInTable(), { maxAge: 1, maxRows: 1e9, maxBytes: 1e9 });
  for (const end = Date.now() + 60_000; reported.length === 0; await inserter.add({ id: 1 })) {
    assert.ok(Date.now() < end);
  }
  await inserter.close();
});

test("inserter: add waits while one batch is in flight and the next is full", async () => {
  const table = standInTable();
  const release = table.hold();
  const [inserter] = open(table, { maxRows: 2 });
  let added = 0;
  const adding = (async () => {
    for (; added < 9; added++) await inserter.add({ id: added });
  })();
  await until(() => table.inserts.length > 0 && added === 4);
  await sleep(150);
  assert.deepEqual([added, table.inserts.length], [4, 1]);
  release();
  await adding;
  await inserter.close();
  assert.deepEqual(table.ids().flat(), range(0, 9));
});

test("inserter: adds that nobody awaits keep their order and their batch size", async () => {
  const table = standInTable();
  const [inserter, reported] = open(table, { maxRows: 4 });
  for (const id of range(0, 10)) void inserter.add({ id }, id);
  await inserter.flush();
  for (const id of range(10, 23)) void inserter.add({ id }, id);
  await inserter.close();
  const expected = [
    [0, 4],
    [4, 8],
    [8, 10],
    [10, 14],
    [14, 18],
    [18, 22],
    [22, 23],
  ];
  assert.deepEqual(
    table.ids(),
    expected.map((ends) => range(...ends)),
  );
  assert.deepEqual(reported, table.ids());
});

test("inserter: the marks of a failure are in doubt or unsent, and nothing follows", async () => {
  for (const [answer, code, marksInDoubt, marksUnsent] of [
    [lose, "OUTCOME_UNKNOWN", [2, 3], [4, 5, 6]],
    [refuse, "CONNECTION_FAILED", [], [2, 3, 4, 5, 6]],
    [
      () => new Response("", { headers: { "X-ClickHouse-Summary": '{"written_rows":"1"}' } }),
      "OUTCOME_UNKNOWN",
      [2, 3],
      [4, 5, 6],
    ],
  ]) {
    const table = standInTable();
    const [inserter, reported] = open(table, { maxRows: 2 });
    await addAll(inserter, [0, 1]);
    await inserter.flush();
    const release = table.hold();
    await addAll(inserter, [2, 3, 4, 5]);
    const waiting = failureOf(inserter.add({ id: 6 }, 6));
    release(answer);
    const error = await waiting;
    assert.deepEqual(
      [error.code, error.marksInDoubt, error.marksUnsent],
      [code, marksInDoubt, marksUnsent],
    );
    for (const later of [inserter.add({ id: 7 }, 7), inserter.flush(), inserter.close()]) {
      assert.equal(await failureOf(later), error);
    }
    assert.deepEqual(
      [table.ids(), reported],
      [
        [
          [0, 1],
          [2, 3],
        ],
        [[0, 1]],
      ],
    );
  }
});

test("inserter: a batch that fails before its request is unsent", async () => {
  const [inserter] = open(standInTable(undefined, { maxBody: 10 }));
  await addAll(inserter, [1]);
  const expected = { code: "LIMIT_EXCEEDED", marksInDoubt: [], marksUnsent: [1] };
  await assert.rejects(inserter.close(), expected);
});

test("inserter: each batch has a token of its own, which its retries keep", async () => {
  const table = standInTable(undefined, { retries: 1 });
  table.answer = () => (table.inserts.length === 1 ? lose() : new Response());
  const attempts = [];
  for (const dedup of [true, true, false]) {
    const onFlush = (result) => attempts.push(result.attempts);
    const [inserter] = open(table, { dedup, maxRows: 1, onFlush });
    await addAll(inserter, [1, 1]);
    await inserter.close();
  }
  const tokens = table.inserts.map(({ parameters }) => parameters.insert_deduplication_token);
  assert.deepEqual([attempts, tokens[0], new Set(tokens).size], [[2, 1, 1, 1, 1, 1], tokens[1], 6]);
});

test("inserter: the next batch and flush wait for an asynchronous onFlush", async () => {
  const [table, events] = [standInTable(), []];
  table.answer = () => (events.push("insert"), new Response());
  const onFlush = () => sleep(20).then(() => events.push("reported"));
  const [inserter] = open(table, { maxRows: 1, onFlush });
  await addAll(inserter, [1, 2]);
  await inserter.flush();
  assert.deepEqual(events, ["insert", "reported", "insert", "reported"]);
});

test("inserter: an error of onFlush stops it", async () => {
  for (const thrown of [new RangeError("commit"), "text", null, Object.freeze(new Error("cold"))]) {
    const table = standInTable();
    const [inserter] = open(table, { maxRows: 2, onFlush: () => Promise.reject(thrown) });
    await Promise.all([1, 2, 3].map((id) => inserter.add({ id }, id)));
    const error = await failureOf(inserter.close());
    assert.equal(thrown instanceof RangeError ? error : error.cause, thrown);
    assert.deepEqual([error.marksInDoubt, error.marksUnsent, table.ids()], [[], [3], [[1, 2]]]);
  }
});

test("inserter: onFlush may add to a full inserter, but not flush it", async () => {
  const table = standInTable();
  let refusals;
  const onFlush = async (result, [mark]) => {
    if (mark !== 1) return;
    refusals = [inserter.flush(), inserter.close()].map(failureOf);
    await inserter.add({ id: 3 });
    await inserter.add({ id: 4 });
  };
  const [inserter] = open(table, { maxRows: 1, onFlush });
  await addAll(inserter, [1, 2]);
  await inserter.flush();
  await inserter.close();
  assert.deepEqual(table.ids(), [[1], [2], [3], [4]]);
  for (const refusal of refusals) assert.equal((await refusal).code, "INVALID_ARGUMENT");
});

test("inserter: disposing of it flushes", async () => {
  const table = standInTable();
  const [inserter, reported] = open(table);
  assert.ok(inserter instanceof clickhouse.Inserter);
  await addAll(inserter, [1]);
  await inserter[Symbol.asyncDispose]();
  assert.deepEqual(reported, [[1]]);
});

test("inserter: one without rows sends nothing", async () => {
  const table = standInTable();
  await open(table)[0].close();
  assert.deepEqual([table.queries, table.inserts], [[], []]);
});

test("inserter: bad options fail at once", () => {
  const { client } = standInTable();
  for (const [options, message] of [
    [{ maxRows: 0 }, /maxRows/],
    [{ maxBytes: 1.5 }, /maxBytes/],
    [{ maxAge: -1 }, /maxAge/],
    [{ maxAge: "1" }, /maxAge/],
    [{ max_age: 1 }, /maxAge/],
    [{ dedup: "yes" }, /dedup/],
    [{ onFlush: 1 }, /onFlush/],
    [{ format: "CSVWithNames" }, /format/],
    [{ columns: "id" }, /columns/],
    [{ settings: { insert_deduplication_token: "a" } }, /insert_deduplication_token/],
  ]) {
    assert.throws(() => client.inserter("t", options), { code: "INVALID_ARGUMENT", message });
  }
});
