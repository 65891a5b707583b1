// Node's part of bench_rows_node.py. Usage: rows_node.mjs URL

import { createClient } from "@clickhouse/client";
import { clickhouse } from "tightwire";

import { TABLES } from "./rows_node_data.mjs";

const ROUNDS = Number(process.env.ROUNDS ?? 7);
const [url] = process.argv.slice(2);
const ours = new clickhouse.Client({ url });
const theirs = createClient({
  url,
  clickhouse_settings: { date_time_input_format: "best_effort" },
});

/** The CPU time of the server's queries so far, and the bytes that it has read and written. */
async function serverTotals() {
  const [totals] = await ours.queryRows(`SELECT
    sumIf(value, event IN ('UserTimeMicroseconds', 'SystemTimeMicroseconds')) / 1000 AS cpu,
    toFloat64(sumIf(value, event IN ('NetworkReceiveBytes', 'NetworkSendBytes'))) AS bytes
    FROM system.events`);
  return totals;
}

/** Each contender's best figures over interleaved rounds. */
async function measure(contenders) {
  const best = contenders.map(() => ({ cpu: Infinity, wall: Infinity, server: Infinity }));
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, work] of contenders.entries()) {
      globalThis.gc();
      const before = await serverTotals();
      const [cpu, start] = [process.cpuUsage(), performance.now()];
      await work();
      const [{ user, system }, wall] = [process.cpuUsage(cpu), performance.now() - start];
      const after = await serverTotals();
      const found = { cpu: (user + system) / 1000, wall, server: after.cpu - before.cpu };
      for (const name in found) best[index][name] = Math.min(best[index][name], found[name]);
      best[index].bytes = after.bytes - before.bytes;
    }
  }
  return best;
}

const results = {};
for (const [name, { structure, count, makeRow }] of Object.entries(TABLES)) {
  const rows = Array.from({ length: count }, (_, index) => makeRow(index));
  await ours.query(`CREATE TABLE ${name}_sink (${structure}) ENGINE = Null`);
  await ours.query(`CREATE TABLE ${name} (${structure}) ENGINE = Memory`);
  await ours.insertRows(name, rows);
  results[`${name}, in`] = await measure([
    () => ours.insertRows(`${name}_sink`, rows),
    () => theirs.insert({ table: `${name}_sink`, values: rows, format: "JSONEachRow" }),
  ]);
  const query = `SELECT * FROM ${name}`;
  results[`${name}, out`] = await measure([
    () => ours.queryRows(query),
    async () => (await theirs.query({ query, format: "JSONEachRow" })).json(),
  ]);
  await ours.query(`DROP TABLE ${name}`);
}
await theirs.close();
console.log(JSON.stringify(results));
