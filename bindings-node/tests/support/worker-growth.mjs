// Prints the MiB by which resident memory rises when 8 workers in turn exit with 50 MiB in streams.

import { once } from "node:events";
import { isMainThread, Worker } from "node:worker_threads";

import { clickhouse } from "tightwire";

if (isMainThread) {
  const runWorker = () => once(new Worker(import.meta.filename), "exit");
  await runWorker();
  const before = process.memoryUsage.rss();
  for (let count = 0; count < 8; count++) await runWorker();
  console.log(Math.round((process.memoryUsage.rss() - before) / 2 ** 20));
} else {
  const data = Buffer.alloc(1 << 19, "rows");
  globalThis.streams = Array.from({ length: 100 }, () => clickhouse.createCompress());
  for (const stream of globalThis.streams) await new Promise((done) => stream.write(data, done));
}
