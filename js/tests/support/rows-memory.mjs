// Usage: rows-memory.mjs URL TABLE COUNT. Streams rows of random bytes in and out again.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";

import { clickhouse } from "tightwire";

const [url, table, count] = process.argv.slice(2);
const client = new clickhouse.Client({ url });
const noise = randomBytes(1 << 20);

function* rows() {
  for (let id = 0; id < Number(count); id++)
    yield { id, data: noise.subarray((id % 512) * 2048).subarray(0, 2048) };
}

const { wireBytes } = await client.insertRows(table, rows());
assert.ok(wireBytes > 2048 * Number(count));

let found = 0;
const settings = { max_block_size: 1000, max_threads: 1 };
for await (const { id, data } of client.streamRows(`SELECT * FROM ${table}`, { settings })) {
  assert.equal(noise.compare(data, 0, 2048, (id % 512) * 2048, ((id % 512) + 1) * 2048), 0);
  found++;
}
assert.equal(found, Number(count));
