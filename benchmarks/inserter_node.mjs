// Node's part of bench_inserter_node.py. Usage: inserter_node.mjs URL cpu|memory

import { clickhouse } from "tightwire";

import { TABLES } from "./rows_node_data.mjs";

const ROUNDS = Number(process.env.ROUNDS ?? 7);
const MEMORY_ROWS = 10_000_000;
const [url, mode] = process.argv.slice(2);
const client = new clickhouse.Client({ url });

/** Each contender's least CPU time, on all threads, over interleaved rounds. */
async function leastCpu(contenders) {
  const least = contenders.map(() => Infinity);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, work] of contenders.entries()) {
      globalThis.gc();
      const start = process.cpuUsage();
      await work();
      const { user, system } = process.cpuUsage(start);
      least[index] = Math.min(least[index], (user + system) / 1000);
    }
  }
  return least;
}

async function withSink(structure, work) {
  await client.query(`CREATE TABLE inserter_sink (${structure}) ENGINE = Null`);
  try {
    return await work("inserter_sink");
  } finally {
    await client.query("DROP TABLE inserter_sink");
  }
}

async function addEach(table, rows, hasMarks) {
  const inserter = client.inserter(table);
  for (let index = 0; index < rows.length; index++) {
    await inserter.add(rows[index], hasMarks ? index : undefined);
  }
  await inserter.close();
}

/** What the language itself charges for awaiting each row. */
async function awaitEach(rows) {
  const done = Promise.resolve();
  for (let index = 0; index < rows.length; index++) await done;
}

async function measureCpu() {
  const results = {};
  for (const [name, { structure, count, makeRow }] of Object.entries(TABLES)) {
    const rows = Array.from({ length: count }, (_, index) => makeRow(index));
    results[name] = await withSink(structure, (table) =>
      leastCpu([
        () => client.insertRows(table, rows),
        () => addEach(table, rows, false),
        () => addEach(table, rows, true),
        () => awaitEach(rows),
      ]),
    );
  }
  return results;
}

/** The highest resident size, in MiB, during each tenth of the rows. */
function measureMemory() {
  const { structure, makeRow } = TABLES.narrow;
  const rows = Array.from({ length: 10_000 }, (_, index) => makeRow(index));
  return withSink(structure, async (table) => {
    const peaks = new Array(10).fill(0);
    const inserter = client.inserter(table);
    for (let index = 0; index < MEMORY_ROWS; index++) {
      await inserter.add(rows[index % rows.length], index);
      if (index % rows.length !== 0) continue;
      const tenth = Math.floor((10 * index) / MEMORY_ROWS);
      peaks[tenth] = Math.max(peaks[tenth], process.memoryUsage.rss() / 2 ** 20);
    }
    await inserter.close();
    return peaks;
  });
}

console.log(JSON.stringify(await (mode === "cpu" ? measureCpu() : measureMemory())));
