import assert from "node:assert/strict";

import { clickhouse } from "tightwire";

let isReachable = true;
const fetch = async () => (isReachable ? new Response() : Promise.reject(new TypeError("lost")));
const client = new clickhouse.Client({ url: "http://127.0.0.1", fetch, retries: 0 });

const reported: number[] = [];
const options: clickhouse.InserterOptions<number> = {
  maxRows: 2,
  maxBytes: 1 << 20,
  maxAge: Infinity,
  dedup: true,
  format: "JSONEachRow",
  columns: ["id"],
  settings: { max_threads: 1 },
  onFlush(result: clickhouse.FlushResult, marks: number[]) {
    const { rows, rawBytes, wireBytes, blocks, attempts, writtenRows, elapsed, queryId } = result;
    assert.deepEqual([rows, rawBytes, blocks, attempts, writtenRows], [2, 18, 1, 1, null]);
    assert.ok(wireBytes > 0 && elapsed >= 0 && queryId.length > 0);
    reported.push(...marks);
  },
};
const inserter: clickhouse.Inserter<number> = client.inserter("t", options);
await inserter.add('{"id":1}', 1);
await inserter.add(Buffer.from('{"id":2}\n'));
await inserter.flush();
assert.deepEqual(reported, [1]);

isReachable = false;
await inserter.add('{"id":3}', 3);
await assert.rejects(inserter.close(), (error: clickhouse.InserterFailure<number>) => {
  assert.deepEqual([error.marksInDoubt, error.marksUnsent], [[3], []]);
  return true;
});
await client.inserter("t")[Symbol.asyncDispose]();
