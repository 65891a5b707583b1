// Run by tests/interop/test_javascript.py, which starts the server.

import assert from "node:assert/strict";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";

import { backend, clickhouse } from "tightwire";

import { openPage } from "../support/browser.mjs";

const SERVER = process.env.CLICKHOUSE_URL;
const METHODS = ["lz4", "zstd", "none"];
const ROWS = Array.from(
  { length: 60_000 },
  (_, id) => `{"id":${id},"note":"é ${id % 97} of ${id}"}\n`,
).join("");

async function post(parameters, body) {
  const reply = await fetch(`${SERVER}/?${new URLSearchParams(parameters)}`, {
    method: "POST",
    body,
    duplex: "half",
  });
  if (!reply.ok) assert.fail(await reply.text());
  return reply;
}

/** Checks that `insert`, given a query string, leaves exactly ROWS in a new table. */
async function assertStores(insert) {
  const table = `t_${crypto.randomUUID().replaceAll("-", "")}`;
  await post({}, `CREATE TABLE ${table} (id UInt32, note String) ENGINE = Memory`);
  const select = `SELECT * FROM ${table} ORDER BY id FORMAT JSONEachRow`;
  try {
    await insert({ query: `INSERT INTO ${table} FORMAT JSONEachRow`, decompress: 1 }, select);
    assert.ok((await (await post({}, select)).text()) === ROWS, "the stored rows differ");
  } finally {
    await post({}, `DROP TABLE ${table}`);
  }
}

for (const method of METHODS) {
  test(`the server stores ${method} blocks from Node`, () =>
    assertStores(async (insert) => post(insert, await clickhouse.compress(ROWS, { method }))));
}

test("the server stores a Node stream, and its reply reads back as one", () =>
  assertStores(async (insert, select) => {
    await post(
      insert,
      Readable.from([ROWS]).pipe(clickhouse.createCompress({ blockSize: 100_000 })),
    );
    const reply = Readable.fromWeb((await post({ compress: 1 }, select)).body);
    const found = await buffer(reply.pipe(clickhouse.createDecompress()));
    assert.ok(found.toString() === ROWS, "the reply differs");
  }));

async function insertAndReadInPage({ server, rows, method, insert, select }) {
  const { clickhouse } = await import("tightwire");
  const post = (parameters, body) =>
    fetch(`${server}/?${new URLSearchParams(parameters)}`, { method: "POST", body });
  const stored = await post(insert, clickhouse.compressSync(rows, { method }));
  if (!stored.ok) throw new Error(await stored.text());
  const reply = await post({ compress: 1 }, select);
  return (
    rows ===
    (await new Response(reply.body.pipeThrough(new clickhouse.DecompressionStream())).text())
  );
}

if (backend === "wasm") {
  test("the server stores blocks that a page sends by fetch, and the page reads its reply", async (t) => {
    const page = await openPage(t);
    for (const method of METHODS) {
      await assertStores(async (insert, select) => {
        assert.ok(
          await page.evaluate(insertAndReadInPage, {
            server: SERVER,
            rows: ROWS,
            method,
            insert,
            select,
          }),
        );
      });
    }
  });
}
