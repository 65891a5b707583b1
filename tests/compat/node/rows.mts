import assert from "node:assert/strict";

import { clickhouse, type TightwireError } from "tightwire";

const structure = "id UInt64, at DateTime, any Dynamic";
const rows: clickhouse.InputRow[] = [
  { id: 1, at: "2024-01-01 09:00:00", any: new clickhouse.Typed("UInt8", 2) },
  [2n, new Date(0), null],
];
const native: Uint8Array = clickhouse.encodeRows(structure, rows, { timezone: "Asia/Tokyo" });
const objects: clickhouse.Row[] = clickhouse.decodeRows(native);
assert.deepEqual(objects[0], { id: 1n, at: new Date("2024-01-01"), any: 2 });
const arrays: unknown[][] = clickhouse.decodeRows(native, { tuples: true, exact: true });
const { type, value } = arrays[0][2] as clickhouse.Typed;
assert.deepEqual([type, value], ["UInt8", 2]);

assert.throws(
  () => clickhouse.encodeRows(structure, [{ id: -1 }]),
  (error: TightwireError) => error.code === "INVALID_ROW" && error.row === 0 && error.column === "id",
);

const client = new clickhouse.Client({ url: "http://127.0.0.1" });
const signal = AbortSignal.abort();
const aborted = { name: "AbortError" };
await assert.rejects(client.insertRows("t", rows, { columns: ["id"], dedupToken: "a", settings: {}, signal }), aborted);
await assert.rejects(client.queryRows("SELECT 1", { tuples: true, exact: true, settings: {}, signal }), aborted);
await assert.rejects(client.streamRows("SELECT 1", { tuples: false, signal }).next(), aborted);
