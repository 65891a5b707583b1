// Usage: memory-growth.mjs CALL. Prints the MiB by which 2,000 calls on 1 MiB raise resident memory.

import { setImmediate } from "node:timers/promises";

import { clickhouse } from "tightwire";

import { rows } from "../../../js/tests/support/rows.mjs";

const data = rows(1 << 20);
const body = clickhouse.compressSync(data);
const damaged = body.with(-1, body.at(-1) ^ 1);

const call = {
  compressSync: () => clickhouse.compressSync(data),
  decompressSync: () => clickhouse.decompressSync(body),
  compress: () => clickhouse.compress(data),
  decompress: () => clickhouse.decompress(body),
  failure: () => clickhouse.decompress(damaged).catch(() => {}),
  stream: () => clickhouse.createDecompress().end(body).toArray(),
  // The stream holds this much back, since it is less than a block, and is then never ended.
  droppedStream: async () => {
    await new Promise((done) => clickhouse.createCompress().write(data.subarray(1 << 19), done));
    await setImmediate();
  },
}[process.argv[2]];

const before = process.memoryUsage.rss();
let peak = before;
for (let count = 0; count < 2000; count++) {
  const result = call();
  // A loop of synchronous calls must stay flat with no turn of the event loop.
  if (result instanceof Promise) await result;
  peak = Math.max(peak, process.memoryUsage.rss());
}
console.log(Math.round((peak - before) / 2 ** 20));
