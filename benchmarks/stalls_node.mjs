// Node's part of bench_stalls_node.py. Usage: stalls_node.mjs URL CALL
//
// Prints the longest time for which one call kept the event loop from a 1 ms timer.

import { openSync, readSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

import { clickhouse } from "tightwire";

const [url, name] = process.argv.slice(2);
const BYTES = 256 << 20;
const ROW_BYTES = 128;
const COUNT = BYTES / ROW_BYTES;
const INSERT = "INSERT INTO sink FORMAT TSV";

const client = new clickhouse.Client({ url });
const tsv = () => client.query("SELECT * FROM source FORMAT TSV");
const NOTES = Array.from({ length: 4096 }, (_, index) => String(index ** 5).padEnd(119, "abc "));
const rowAt = (id) => ({ id, note: NOTES[Math.imul(id, 2654435761) >>> 20] });

function* rows() {
  for (let id = 0; id < COUNT; id++) yield rowAt(id);
}

async function drain(items) {
  let last;
  for await (const item of items) last = item;
  return last;
}

/** Each prepares its input, and returns the call to watch. */
const CALLS = {
  query: () => tsv,
  "query, of zeros": () => () =>
    client.query(`SELECT 0::UInt64 FROM numbers(${BYTES / 8}) FORMAT RowBinary`),
  stream: () => () => drain(client.stream("SELECT * FROM source FORMAT TSV")),
  queryRows: () => () => client.queryRows("SELECT * FROM source"),
  streamRows: () => () => drain(client.streamRows("SELECT * FROM source")),
  async "insert, of a Buffer"() {
    const bytes = await tsv();
    return () => client.insert(INSERT, bytes);
  },
  async "insert, of a string"() {
    const text = (await tsv()).toString("latin1");
    return () => client.insert(INSERT, text);
  },
  insertRows: () => () => client.insertRows("sink", rows()),
  inserter: () => async () => {
    const inserter = client.inserter("sink");
    for (const row of rows()) await inserter.add(row);
    await inserter.close();
  },
};

// Node 20 has no CPU clock for one thread. Linux counts that time here, in nanoseconds.
const schedstat = openSync("/proc/thread-self/schedstat");
const line = Buffer.alloc(128);
const threadCpu = () =>
  parseInt(line.toString("latin1", 0, readSync(schedstat, line, 0, 128, 0))) / 1e6;

const work = await CALLS[name]();
await client.query("SELECT 1");
globalThis.gc();
await sleep(100);

const longest = { cpu: 0, wall: 0 };
let [cpu, wall] = [threadCpu(), performance.now()];
const start = cpu;
const ticker = setInterval(() => {
  const [cpuBefore, wallBefore] = [cpu, wall];
  [cpu, wall] = [threadCpu(), performance.now()];
  longest.cpu = Math.max(longest.cpu, cpu - cpuBefore);
  longest.wall = Math.max(longest.wall, wall - wallBefore);
}, 1);
await work();
await sleep(5);
clearInterval(ticker);
console.log(JSON.stringify({ ...longest, total: cpu - start }));
