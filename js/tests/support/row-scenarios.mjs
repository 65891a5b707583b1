// Rows against the real server. Each scenario runs in Node and in a page.

import assert from "node:assert/strict";

import { clickhouse } from "tightwire";

import { comparable, toValue } from "./row-values.mjs";
import { build, load } from "./vectors.mjs";

const SETTINGS = {
  allow_suspicious_low_cardinality_types: 1,
  allow_suspicious_variant_types: 1,
  allow_experimental_nullable_tuple_type: 1,
};
const assertSame = (found, expected, message) =>
  assert.deepEqual(comparable(found), comparable(expected), message);

/** A client, with helpers that name each table anew. */
export function connect(url, options = {}) {
  const client = new clickhouse.Client({ url, ...options });
  const text = async (sql, data) =>
    data
      ? client.insert(sql, data)
      : new TextDecoder().decode(await client.query(sql, { settings: SETTINGS })).trim();
  const table = async (columns) => {
    const name = `t_${crypto.randomUUID().replaceAll("-", "")}`;
    await text(`CREATE TABLE ${name} (${columns}) ENGINE = Memory`);
    return name;
  };
  /** The server's own bytes of each row, so that nothing of ours takes part in a comparison. */
  const dump = (name, format = "RowBinary") =>
    text(`SELECT hex(formatRow('${format}', *)) AS row FROM ${name} ORDER BY row`);
  return { client, text, table, dump };
}

export const scenarios = {
  async "random types and values are read and written back unchanged"(
    { client, text, table, dump },
    { seeds },
  ) {
    for (let seed = 1; seed <= seeds; seed++) {
      const structure = await text(`SELECT generateRandomStructure(6, ${seed}) FORMAT TSVRaw`);
      const literal = `'${structure.replace(/['\\]/g, "\\$&")}'`;
      const [source, copy] = [await table(structure), await table(structure)];
      await text(
        `INSERT INTO ${source} SELECT * FROM generateRandom(${literal}, ${seed}, 12, 3) LIMIT 40`,
      );
      const options = { exact: true, tuples: seed % 2 === 0 };
      await client.insertRows(copy, client.streamRows(`SELECT * FROM ${source}`, options));
      assert.ok((await dump(copy)) === (await dump(source)), `seed ${seed}: ${structure}`);
    }
  },

  async "every vector's values are stored, and come back"({ client, table, dump }) {
    for (const { type, values, needs_exact: exact, native } of await load("rows", "types")) {
      if (type.startsWith("Nested")) continue; // A table has one column for each of its parts.
      const name = await table(`v ${type}`);
      const rows = values.map((value) => ({ v: toValue(value, exact ? "exact" : "natural") }));
      await client.insertRows(name, rows);
      assertSame(await client.queryRows(`SELECT v FROM ${name}`, { exact }), rows, type);
      if (!/JSON|Dynamic|Variant|Geometry/.test(type)) continue;
      // These have several forms, so only the server can say that a copy is the same.
      const [original, copy] = [await table(`v ${type}`), await table(`v ${type}`)];
      await client.insert(`INSERT INTO ${original} FORMAT Native`, build(native));
      await client.insertRows(
        copy,
        await client.queryRows(`SELECT v FROM ${original}`, { exact: true }),
      );
      assert.equal(await dump(copy), await dump(original), type);
    }
  },

  async "a row stores what its JSONEachRow stores"({ client, text, table, dump }) {
    const columns = `id UInt64, at DateTime64(6, 'America/New_York'), second DateTime, day Date, u UUID,
      price Decimal(18, 4), ip IPv6, level Enum8('a' = 1, 'b' = 2), f Float32, tags Map(UInt8, Array(String)),
      pair Tuple(x Int8, y String), doc JSON(n UInt8, t DateTime('Asia/Tokyo')), note String DEFAULT concat('row ', toString(id)),
      maybe Nullable(UInt8) DEFAULT 7, twice UInt64 MATERIALIZED id * 2`;
    const rows = [
      {
        id: "18446744073709551615",
        at: "2024-07-01 12:00:00.123456",
        second: 1_700_000_000,
        day: "2024-02-29",
      },
      // The first time is skipped by a change of the clocks, and the second occurs twice.
      {
        id: 2,
        at: "2024-03-10 02:30:00",
        u: "61F0C404-5CB3-11E7-907B-A6006AD3DBA0",
        note: "own",
        maybe: null,
      },
      { id: 3, at: "2024-11-03 01:30:00", price: 12.34, ip: "1.2.3.4", level: "b", f: 0.1 },
      {
        id: 4,
        at: new Date("2024-01-02T03:04:05.678Z"),
        second: "2024-01-02T03:04:05+02:00",
        price: "-0.0001",
      },
      { tags: { 1: ["x"], 2: [] }, pair: { y: "only" }, maybe: 1 },
      {
        id: 6,
        pair: { x: 1, y: "both" },
        doc: { n: 1, t: new Date("2024-01-02"), a: { b: [1.5], c: "2024-01-02" } },
      },
    ];
    const [ours, theirs] = [await table(columns), await table(columns)];
    await client.insertRows(ours, rows);
    await text(
      `INSERT INTO ${theirs} FORMAT JSONEachRow`,
      rows.map((row) => JSON.stringify(row)).join("\n"),
    );
    assert.equal(await text(`SELECT * FROM ${ours}`), await text(`SELECT * FROM ${theirs}`));
    assert.equal(await dump(ours), await dump(theirs));
  },

  async "keys that come and go get their defaults, in order"({ client, table }) {
    const name = await table("id UInt32, note String DEFAULT toString(id)");
    const rows = Array.from({ length: 3000 }, (_, id) => (id % 2 ? { id } : { id, note: "own" }));
    await client.insertRows(name, rows);
    const expected = rows.map(({ id, note = String(id) }) => ({ id, note }));
    assert.deepEqual(
      await client.queryRows(`SELECT * FROM ${name}`, { settings: { max_threads: 1 } }),
      expected,
    );
  },

  async "JSON that was read exactly keeps the types of its paths"({ client, text, table }) {
    const [source, copy] = [await table("v JSON(a UInt8)"), await table("v JSON(a UInt8)")];
    const paths = new Map([
      ["a", 1],
      ["b.c", new clickhouse.Typed("UInt16", 2)],
    ]);
    await client.insertRows(source, [{ v: new clickhouse.Typed("JSON", paths) }, {}]);
    await client.insertRows(
      copy,
      await client.queryRows(`SELECT * FROM ${source}`, { exact: true }),
    );
    const types = await text(`SELECT JSONAllPathsWithTypes(v) FROM ${copy}`);
    assert.equal(types, "{'a':'UInt8','b.c':'UInt16'}\n{'a':'UInt8'}");
  },

  async "a naive time is in the server's zone"({ client, table }) {
    const name = await table("at DateTime");
    await client.insertRows(name, [["2024-07-01 12:00:00"]]);
    await client.insertRows(name, [["2024-07-01 12:00:00"]], {
      settings: { session_timezone: "Asia/Tokyo" },
    });
    const found = await client.queryRows(`SELECT at FROM ${name} ORDER BY at`, { tuples: true });
    assertSame(found, [[new Date("2024-07-01T03:00Z")], [new Date("2024-07-01T12:00Z")]]);
  },

  async "a bad row sends nothing, however late it comes"({ client, text, table }) {
    const name = await table("id UInt32, text String");
    const rows = Array.from({ length: 50_000 }, (_, id) => ({ id, text: "x".repeat(200) }));
    await assert.rejects(client.insertRows(name, [...rows, { id: -1 }]), {
      code: "INVALID_ROW",
      row: 50_000,
      column: "id",
    });
    await assert.rejects(client.insertRows(name, [{ text: "a" }], { columns: ["id"] }), {
      code: "INVALID_ROW",
      column: "text",
    });
    await client.insertRows(name, []);
    assert.equal(await text(`SELECT count() FROM ${name}`), "0");
  },

  async "a table that is altered meanwhile refuses the rows"({ client, text, table }) {
    for (const change of ["MODIFY COLUMN b UInt8", "DROP COLUMN b"]) {
      const name = await table("a UInt8, b UInt64");
      async function* rows() {
        await text(`ALTER TABLE ${name} ${change}`);
        yield { a: 1, b: 2 ** 32 + 6 };
      }
      await assert.rejects(client.insertRows(name, rows()), { code: "SERVER_ERROR" });
      assert.equal(await text(`SELECT count() FROM ${name}`), "0");
    }
  },

  async "odd names stay names"({ client, text }) {
    const name = `o'dd "${crypto.randomUUID()}"; --`;
    await text(
      `CREATE TABLE \`${name}\` (\`a\\\`b\` UInt8, \`c.d\` String, __proto__ UInt8) ENGINE = Memory`,
    );
    const rows = JSON.parse('[{"a`b": 1, "c.d": "x", "__proto__": 2}]');
    await client.insertRows(name, rows);
    assert.equal(
      JSON.stringify(await client.queryRows(`SELECT * FROM \`${name}\``)),
      JSON.stringify(rows),
    );
  },

  async "a query with a format of its own is explained"({ client }) {
    for (const name of ["JSONEachRow", "Null", "RowBinary"]) {
      const sql = `SELECT toUInt16(0) FORMAT ${name}`;
      await assert.rejects(client.queryRows(sql), { code: "INVALID_ARGUMENT" });
      await assert.rejects(client.streamRows(sql).next(), { code: "INVALID_ARGUMENT" });
    }
  },

  async "a query that fails after rows throws"({ client }) {
    const sql = "SELECT hex(randomString(500)), throwIf(number = 7000) FROM numbers(8000)";
    const settings = { max_block_size: 500 };
    let count = 0;
    const read = async () => {
      for await (const row of client.streamRows(sql, { tuples: true, settings }))
        count += row.length / 2;
    };
    // When the connection breaks, a browser discards what it has not yet handed over.
    const inBrowser = "document" in globalThis;
    const isLost = (error) => inBrowser && error.code === "CONNECTION_FAILED";
    await assert.rejects(read, (error) => error.serverCode === 395 || isLost(error));
    assert.ok((count > 0 || inBrowser) && count <= 7000);
    await assert.rejects(client.queryRows(sql, { settings }), {
      code: "SERVER_ERROR",
      serverCode: 395,
    });
    assert.deepEqual(await client.queryRows("SELECT 1 WHERE 0"), []);
  },
};
