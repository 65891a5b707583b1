// The client against a real server, under each settings profile. Runs in Node and in a browser.
// Run by tests/interop/test_client_javascript.py, which starts the server.

import assert from "node:assert/strict";
import { test } from "node:test";

import { clickhouse } from "tightwire";

import { concat } from "../support/vectors.mjs";

const { url, users, password } = JSON.parse(process.env.SETUP);
const admin = new clickhouse.Client({ url });
const text = (bytes) => new TextDecoder().decode(bytes);

async function collect(chunks, into = []) {
  for await (const chunk of chunks) into.push(chunk);
  return concat(into);
}

async function withTable(columns, work) {
  const table = `t_${crypto.randomUUID().replaceAll("-", "")}`;
  await admin.query(`CREATE TABLE ${table} (${columns}) ENGINE = MergeTree ORDER BY tuple()`);
  try {
    await work(table);
  } finally {
    await admin.query(`DROP TABLE ${table}`);
  }
}

/** Declares a test for each profile. `run` gets a maker of clients, and the profile's name. */
function eachProfile(title, run) {
  for (const [profile, user] of Object.entries(users)) {
    const clientOf = (options) => new clickhouse.Client({ url, user, password, ...options });
    test(`${title} (${profile})`, () => run(clientOf, profile));
  }
}

eachProfile("rows arrive intact", (clientOf, profile) =>
  withTable("id UInt32, note String", async (table) => {
    const client = clientOf();
    const insert = `INSERT INTO ${table} FORMAT TabSeparated\n`;
    const rows = Array.from({ length: 100_000 }, (_, id) => `${id}\tné & ${id % 7}\n`);
    if (profile === "readonly") {
      await assert.rejects(client.insert(insert, rows), { code: "SERVER_ERROR", serverCode: 164 });
    }
    const result = await (profile === "readonly" ? admin : client).insert(insert, rows);
    assert.deepEqual([result.blocks, result.attempts], [2, 1]);
    const select = `SELECT * FROM ${table} ORDER BY id`;
    assert.ok(text(await client.query(select)) === rows.join(""));
    assert.ok(text(await collect(client.stream(select))) === rows.join(""));
  }),
);

eachProfile("a small reply may be left, aborted or refused", async (clientOf) => {
  const client = clientOf();
  for await (const chunk of client.stream("SELECT 1")) if (chunk) break;

  const control = new AbortController();
  const rows = client.stream("SELECT 1", { signal: control.signal });
  await rows.next();
  control.abort();
  await collect(rows).catch((error) => assert.equal(error.name, "AbortError"));

  const tooLong = clientOf({ maxOutput: 20 }).query("SELECT repeat('a', 100)");
  await assert.rejects(tooLong, { code: "LIMIT_EXCEEDED" });
  assert.equal(text(await client.query("SELECT 'é&+%'")), "é&+%\n");
});
