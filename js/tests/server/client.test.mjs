// The client against a real server, under each settings profile. Runs in Node and in a browser.
// Run by tests/interop/test_client_javascript.py, which starts the server.

import assert from "node:assert/strict";
import { test } from "node:test";

import { clickhouse } from "tightwire";

import { eachProfile, password, text, url, userWithRoles } from "../support/clickhouse.mjs";
import { concat } from "../support/vectors.mjs";
import "./client-params.mjs";

const admin = new clickhouse.Client({ url });
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const uniqueName = () => `t_${crypto.randomUUID().replaceAll("-", "")}`;
const failureOf = (promise) => promise.then(() => assert.ok(false, "expected a failure"), Object);

async function collect(chunks, into = []) {
  for await (const chunk of chunks) into.push(chunk);
  return concat(into);
}

async function withTable(columns, work, engine = "MergeTree ORDER BY tuple()") {
  const table = uniqueName();
  await admin.query(`CREATE TABLE ${table} (${columns}) ENGINE = ${engine}`);
  try {
    await work(table);
  } finally {
    await admin.query(`DROP TABLE ${table}`);
  }
}

/** A query that takes minutes, and a way to count its running copies. */
function slowQuery(columns) {
  const mark = uniqueName();
  const sql = `SELECT ${columns}, sleep(0.05) AS ${mark} FROM numbers(2e8) FORMAT RowBinary`;
  const counting = `SELECT count() FROM system.processes
    WHERE query LIKE '%${mark}%' AND query NOT LIKE '%system.processes%'`;
  const copies = async () => Number(text(await admin.query(counting)));
  const reaches = async (count) => {
    for (const end = Date.now() + 20_000; (await copies()) !== count; await sleep(20)) {
      assert.ok(Date.now() < end, `the number of running copies never became ${count}`);
    }
  };
  return { sql, copies, reaches };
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
    assert.deepEqual([result.blocks, result.attempts, result.writtenRows], [2, 1, rows.length]);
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

eachProfile("an error has the server's code and text, and the query's id", async (clientOf) => {
  const client = clientOf();
  const sql = "SELECT throwIf(1, 'no luck')";
  for (const reading of [() => client.query(sql), () => collect(client.stream(sql))]) {
    const { message, serverCode, attempts, queryId } = await failureOf(reading());
    assert.match(message, /^SERVER_ERROR: Code: 395\. DB::Exception: no luck/);
    assert.deepEqual([serverCode, attempts], [395, 1]);
    assert.match(queryId, /^[\w-]{32,}$/);
  }
  const denied = await failureOf(clientOf({ password: "not the one" }).query("SELECT 1"));
  assert.equal(denied.serverCode, 516);
  assert.ok(!denied.message.includes("not the one"));
});

eachProfile("an error after rows is raised, and is not among them", async (clientOf) => {
  // The server holds back its first MiB, so random rows bring status 200 and plain ones 500.
  for (const column of ["rand64()", "'a private row'"]) {
    for (const format of ["TSV", "JSONEachRow"]) {
      const sql = `SELECT ${column} AS a, throwIf(number = 300000) AS b, sleep(0.01) AS c
        FROM numbers() FORMAT ${format}`;
      const chunks = [];
      const error = await failureOf(collect(clientOf().stream(sql), chunks));
      // When the server breaks the connection, a browser may discard the message just before it.
      const isLostInBrowser = "document" in globalThis && error.code === "CONNECTION_FAILED";
      if (!isLostInBrowser) assert.match(error.message, /^SERVER_ERROR: Code: 395/);
      assert.ok(error.message.length < 2000, `the message has ${error.message.length} characters`);
      assert.ok(!/exception/i.test(text(concat(chunks.slice(-3)))), `it is in the ${format}`);
    }
  }
});

eachProfile("a very long error is whole, and rows that quote one are rows", async (clientOf) => {
  const long = "long ".repeat(18_000);
  const error = await failureOf(collect(clientOf().stream(`SELECT throwIf(1, '${long}')`)));
  assert.ok(error.message.startsWith(`SERVER_ERROR: Code: 395. DB::Exception: ${long}`));
  const quoted = "Code: 60. DB::Exception: Unknown table. (UNKNOWN_TABLE)";
  const rows = clientOf().stream(`SELECT '${quoted}' AS exception FORMAT JSONEachRow`);
  assert.deepEqual(JSON.parse(text(await collect(rows))), { exception: quoted });
});

eachProfile("a read that times out runs once at a time, and then not at all", async (clientOf) => {
  const { sql, copies, reaches } = slowQuery("1");
  const client = clientOf({ timeout: 500, retries: 1 });
  await client.ping();
  let error;
  void failureOf(client.query(sql)).then((failure) => (error = failure));
  for (; !error; await sleep(50)) assert.ok((await copies()) <= 1, "two copies ran at once");
  assert.match(error.message, /^CONNECTION_FAILED.*timed out/);
  await reaches(0);
});

eachProfile("a query stops when its call is aborted or left", async (clientOf) => {
  const client = clientOf();
  const silent = slowQuery("1");
  let control = new AbortController();
  const aborted = failureOf(client.query(silent.sql, { signal: control.signal }));
  await silent.reaches(1);
  control.abort();
  assert.equal((await aborted).name, "AbortError");
  await silent.reaches(0);

  const { sql, reaches } = slowQuery("rand64()");
  for await (const chunk of client.stream(sql)) if (chunk) break;
  await reaches(0);

  // Nobody asks this stream for more until its query has gone.
  control = new AbortController();
  const rows = client.stream(sql, { signal: control.signal });
  await rows.next();
  control.abort();
  await reaches(0);
  await assert.rejects(rows.next(), { name: "AbortError" });
  await client.close();
});

eachProfile("ping tells whether the user can run a query", async (clientOf) => {
  assert.equal(await clientOf().ping(), true);
  assert.equal(await clientOf({ password: "not the one" }).ping(), false);
  await assert.rejects(clientOf().ping({ signal: AbortSignal.abort() }), { name: "AbortError" });
});

eachProfile("the URL's default format is not that of the version probe", async (clientOf) => {
  const client = clientOf({ url: `${url}/?default_format=Parquet` });
  assert.equal(text((await client.query("SELECT 1")).subarray(0, 4)), "PAR1");
});

test("a query's own limit is not retried", async () => {
  const settings = { max_execution_time: 0.05 };
  const error = await failureOf(admin.query(slowQuery("1").sql, { settings }));
  assert.deepEqual([error.serverCode, error.attempts], [159, 1]);
});

test("an insert has the id that the server saw", () =>
  withTable("id UInt8, query String DEFAULT queryID()", async (table) => {
    const insert = "INSERT INTO {table:Identifier} (id) FORMAT TSV";
    const { queryId } = await admin.insert(insert, "1\n", { params: { table } });
    assert.equal(text(await admin.query(`SELECT query FROM ${table}`)), `${queryId}\n`);
  }));

test("an insert that a materialized view fails with code 202 is sent once", () =>
  withTable("id UInt8", async (table) => {
    const view = uniqueName();
    await admin.query(`CREATE MATERIALIZED VIEW ${view} ENGINE = Null
      AS SELECT throwIf(id > 0, 'busy', toInt16(202)) AS busy FROM ${table}
      SETTINGS allow_custom_error_code_in_throwif = 1`);
    const error = await failureOf(admin.insert(`INSERT INTO ${table} FORMAT TSV`, "1\n"));
    await admin.query(`DROP VIEW ${view}`);
    assert.deepEqual([error.code, error.serverCode, error.attempts], ["OUTCOME_UNKNOWN", 202, 1]);
    assert.match(text(await admin.query(`SELECT count() FROM ${table}`)), /^[01]\n$/);
  }));

test("too many partitions is a refusal", () =>
  withTable(
    "id UInt8",
    async (table) => {
      const rows = Array.from({ length: 200 }, (_, id) => `${id}\n`);
      const error = await failureOf(admin.insert(`INSERT INTO ${table} FORMAT TSV`, rows));
      assert.deepEqual([error.code, error.serverCode, error.attempts], ["SERVER_ERROR", 252, 1]);
    },
    "MergeTree PARTITION BY id ORDER BY id",
  ));

test("a .gz file is read through gzip, and other compressions are refused", () =>
  withTable("id UInt32", async (table) => {
    const insert = (...file) =>
      admin.insert(`INSERT INTO ${table} FORMAT CSVWithNames`, new File(...file));
    const rows = new Blob(["id\n", "7\n".repeat(100_000)]).stream();
    const gzip = await new Response(rows.pipeThrough(new CompressionStream("gzip"))).blob();
    await assert.rejects(insert([gzip.slice(0, -1)], "rows.csv.gz"), { code: "CORRUPT" });
    await assert.rejects(insert(["id\n7\n"], "rows.csv.gz"), { code: "CORRUPT" });
    const refused = { code: "INVALID_ARGUMENT", message: /zst/ };
    await assert.rejects(insert([gzip], "rows.csv.zst"), refused);
    assert.equal((await insert([gzip], "ROWS.CSV.GZ")).writtenRows, 100_000);
    assert.equal(text(await admin.query(`SELECT sum(id) FROM ${table}`)), "700000\n");
  }));

test("several roles reach the server, and a call's replace the client's", async () => {
  const settings = { role: ["analyst", "loader"] };
  const client = new clickhouse.Client({ url, user: userWithRoles, password, settings });
  const roles = async (options) => text(await client.query("SELECT currentRoles()", options));
  assert.equal(await roles(), "['analyst','loader']\n");
  assert.equal(await roles({ settings: { role: "auditor" } }), "['auditor']\n");
  await assert.rejects(roles({ settings: { role: [] } }), { code: "INVALID_ARGUMENT" });
});

test("headers reach the server", async () => {
  const headers = { "X-Requested-With": "a test" }; // The server's CORS rules allow this one.
  const settings = { allow_get_client_http_header: true };
  const client = new clickhouse.Client({ url, headers, settings });
  const sql = "SELECT getClientHTTPHeader('x-requested-with')";
  assert.equal(text(await client.query(sql)), "a test\n");
});
