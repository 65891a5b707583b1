// Run by tests/interop/test_clickhouse_18.py, which starts the server and makes the table.

import assert from "node:assert/strict";
import { text } from "node:stream/consumers";
import { test } from "node:test";

import { clickhouse } from "tightwire";

const { CLICKHOUSE_URL: url, TABLE: table } = process.env;
const client = new clickhouse.Client({ url });

test("rows arrive intact", async () => {
  const rows = "1\té\n2\t😀\n";
  const { attempts } = await client.insert(`INSERT INTO ${table} FORMAT TabSeparated`, rows);
  assert.equal(attempts, 1);
  assert.equal(String(await client.query(`SELECT * FROM ${table}`)), rows);
  assert.equal(await text(client.stream(`SELECT * FROM ${table}`)), rows);
});

test("errors are raised, before rows and after them", async () => {
  await assert.rejects(client.query("SELECT * FROM nowhere"), { serverCode: 60 });
  const failsLate = "SELECT number, throwIf(number = 500000) FROM system.numbers";
  await assert.rejects(text(client.stream(failsLate)), { serverCode: 395 });
});
