// Node's part of bench_client.py. Usage: client_node.mjs URL QUERY FILE ROUNDS

import { readFileSync } from "node:fs";
import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";

import { createClient } from "@clickhouse/client";
import { clickhouse } from "tightwire";

const [url, query, path, rounds] = process.argv.slice(2);
const rows = readFileSync(path);
const ours = new clickhouse.Client({ url });
const theirs = createClient({ url, compression: { request: true }, request_timeout: 300_000 });
// It does not report its bytes, and uses zlib's defaults.
const gzipBytes = gzipSync(rows).length;

const contenders = {
  "tightwire, Node": async () => (await ours.insert(query, rows)).wireBytes,
  "@clickhouse/client, gzip": async () => {
    const values = Readable.from([rows], { objectMode: false });
    await (await theirs.exec({ query, values })).stream.toArray();
    return gzipBytes;
  },
};

const results = {};
for (let round = 0; round < Number(rounds); round++) {
  for (const [name, insert] of Object.entries(contenders)) {
    const result = (results[name] ??= { cpu: [], wall: [] });
    const [cpu, wall] = [process.cpuUsage(), performance.now()];
    result.bytes = await insert();
    const { user, system } = process.cpuUsage(cpu);
    result.cpu.push((user + system) / 1e6);
    result.wall.push((performance.now() - wall) / 1000);
  }
}
await theirs.close();
console.log(JSON.stringify(results));
