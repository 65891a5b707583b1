// A part of bench_client.py: many short rows. Usage: client_generator.mjs URL TABLE ROUNDS

import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";

import { clickhouse } from "tightwire";

const ROWS = 1_000_000;
const [url, table, rounds] = process.argv.slice(2);
const client = new clickhouse.Client({ url });

const row = (id) => `${id}\tname ${id % 97}\n`;
const sources = {
  "Rows joined into one string": () => Array.from({ length: ROWS }, (_, id) => row(id)).join(""),
  *"A generator"() {
    for (let id = 0; id < ROWS; id++) yield row(id);
  },
  async *"An async generator"() {
    for (let id = 0; id < ROWS; id++) yield row(id);
  },
};

const results = {};
for (let round = 0; round < Number(rounds); round++) {
  for (const [name, source] of Object.entries(sources)) {
    const result = (results[name] ??= { cpu: [], stall: [] });
    const delays = monitorEventLoopDelay({ resolution: 1 });
    delays.enable();
    await sleep(5); // The monitor measures from its first tick on.
    const before = process.cpuUsage();
    await client.insert(`INSERT INTO ${table} FORMAT TabSeparated`, source());
    const { user, system } = process.cpuUsage(before);
    delays.disable();
    result.cpu.push((user + system) / 1e3);
    result.stall.push(delays.max / 1e6);
  }
}
console.log(JSON.stringify(results));
