// The inserter against a real server. Runs in Node and in a browser.
// Run by tests/interop/test_inserter_javascript.py, which starts the server and the fault proxy.

import assert from "node:assert/strict";
import { test } from "node:test";

import { clickhouse } from "tightwire";

const { url, faultyUrl } = JSON.parse(process.env.SETUP);
const client = new clickhouse.Client({ url });
const ENGINE = "MergeTree ORDER BY id SETTINGS non_replicated_deduplication_window = 100";
const range = (count) => Array.from({ length: count }, (_, index) => index);
const read = (table) => client.queryRows(`SELECT * FROM ${table} ORDER BY id`, { tuples: true });

function withTable(title, columns, work) {
  test(title, async () => {
    const table = `t_${crypto.randomUUID().replaceAll("-", "")}`;
    await client.query(`CREATE TABLE ${table} (${columns}) ENGINE = ${ENGINE}`);
    try {
      await work(table);
    } finally {
      await client.query(`DROP TABLE ${table}`);
    }
  });
}

withTable("a reported row can be read", "id UInt32, at DateTime", async (table) => {
  const seen = [];
  const onFlush = async ({ writtenRows }, marks) =>
    seen.push([writtenRows, marks.at(-1), (await read(table)).length]);
  const settings = { session_timezone: "Asia/Tokyo" };
  const inserter = client.inserter(table, { maxRows: 4, maxAge: Infinity, onFlush, settings });
  for (const id of range(10)) {
    await inserter.add({ id, at: "2024-01-01 09:00:00" }, id);
    const bad = inserter.add({ id, at: "2024-02-30 09:00:00" }, "bad");
    await assert.rejects(bad, { code: "INVALID_ROW", column: "at", row: 2 * id + 1 });
  }
  await inserter.close();
  assert.deepEqual(seen, [
    [4, 3, 4],
    [4, 7, 8],
    [2, 9, 10],
  ]);
  const times = (await read(table)).map(([, at]) => at.toISOString());
  assert.deepEqual([...new Set(times)], ["2024-01-01T00:00:00.000Z"]);
});

withTable(
  "missing keys get their DEFAULT",
  "id UInt32, n Int32 DEFAULT -id, z UInt8",
  async (table) => {
    const inserter = client.inserter(table, { maxRows: 1200, maxAge: Infinity });
    for (const id of range(1210)) {
      await inserter.add(id % 2 ? { id } : { id, n: 7 });
      if (id % 100 === 0)
        await assert.rejects(inserter.add({ id, z: -1 }), { code: "INVALID_ROW" });
    }
    await inserter.close();
    assert.deepEqual(
      await read(table),
      range(1210).map((id) => [id, id % 2 ? -id : 7, 0]),
    );
  },
);

withTable(
  "serialised rows are stored, equal batches too",
  "id UInt8, note String",
  async (table) => {
    const rows = {
      JSONEachRow: '{"id":1,"note":"é"}',
      CSV: '1,"é"\r\n',
      TSV: new TextEncoder().encode("1\té"),
      RowBinary: Uint8Array.of(1, 2, 0xc3, 0xa9),
    };
    for (const [format, row] of Object.entries(rows)) {
      const inserter = client.inserter(table, { format, maxRows: 2, maxAge: Infinity });
      await Promise.all(range(4).map(() => inserter.add(row)));
      await inserter.close();
    }
    assert.deepEqual(
      await read(table),
      range(16).map(() => [1, "é"]),
    );
  },
);

withTable(
  "an altered column stops it, an added one does not",
  "id UInt8, n UInt8",
  async (table) => {
    const inserter = client.inserter(table, { maxAge: Infinity });
    await inserter.add([1, 1], 1);
    await client.query(`ALTER TABLE ${table} ADD COLUMN extra UInt8 DEFAULT 9`);
    await inserter.flush();
    await inserter.add([2, 2], 2);
    await client.query(`ALTER TABLE ${table} MODIFY COLUMN n Bool`);
    const expected = { code: "SERVER_ERROR", column: "n", marksInDoubt: [], marksUnsent: [2] };
    await assert.rejects(inserter.close(), expected);
    assert.deepEqual(await read(table), [[1, true, 9]]);
  },
);

test("the rows for a table that does not exist are unsent", async () => {
  const inserter = client.inserter("nowhere");
  const expected = { code: "SERVER_ERROR", serverCode: 60, marksInDoubt: [], marksUnsent: [1, 2] };
  await assert.rejects(Promise.all([inserter.add([1], 1), inserter.add([2], 2)]), expected);
  await assert.rejects(inserter.close(), expected);
});

// The resets also make Chromium send requests again by itself.
withTable("with dedup, faults repeat no row and lose none", "id UInt32", async (table) => {
  const faulty = new clickhouse.Client({ url: faultyUrl, retries: 5 });
  const reported = [];
  const onFlush = (result, marks) => reported.push(...marks);
  const inserter = faulty.inserter(table, { dedup: true, maxRows: 10, maxAge: Infinity, onFlush });
  for (const id of range(80)) await inserter.add([id], id);
  await inserter.close();
  assert.deepEqual([(await read(table)).flat(), reported], [range(80), range(80)]);
});
