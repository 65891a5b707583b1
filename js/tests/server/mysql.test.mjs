// tests/interop/test_mysql.py starts the server and makes the table.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import mysql2 from "mysql2/promise";
import { backend, mysql } from "tightwire";

import { build } from "../support/vectors.mjs";

const server = await mysql2.createConnection({ socketPath: process.env.SOCKET, user: "root" });
after(() => server.end());

async function select(columns, ...values) {
  const [[row]] = await server.query({ sql: `SELECT ${columns}`, rowsAsArray: true }, values);
  return row;
}

/** Of every size up to 64 KiB. One in ten has an Adler-32 that ends in a space. */
function seededValue(seed) {
  const length = Math.floor(2 ** (((seed * 37) % 1600) / 100));
  const words = seed % 3 ? ["tight", "wire", " ", "7", "é"] : undefined;
  const data = Buffer.from(build({ seed, length, words }));
  if (seed % 10) return data;
  const endings = Array.from({ length: 256 }, (_, byte) => byte);
  const sum = data.reduce((total, byte) => total + byte, 1);
  const last = endings.find((byte) => ((sum + byte) % 65521) % 256 === 0x20);
  return Buffer.concat([data, Buffer.of(last)]);
}

test("values cross in both directions", async () => {
  let dots = 0;
  for (let seed = 0; seed < 1000; seed++) {
    const data = seededValue(seed);
    const ours = mysql.compressSync(data, { level: Math.floor(seed / 10) % 10 });
    const [read, theirs] = await select("UNCOMPRESS(?), COMPRESS(?)", ours, data);
    assert.deepEqual(read, data);
    assert.deepEqual(mysql.decompressSync(theirs, { strict: true }), data);
    assert.equal(mysql.uncompressedLength(theirs), data.length);
    assert.deepEqual(ours.subarray(-4), theirs.subarray(-4));
    if (ours.toString("latin1").endsWith(" .")) dots++;
  }
  assert.ok(dots >= 100);
});

test("NULL and the empty value pass through", async () => {
  const [nothing, empty] = await select("COMPRESS(?), COMPRESS('')", mysql.compressSync(null));
  assert.equal(mysql.decompressSync(nothing), null);
  assert.equal(mysql.decompressSync(empty).length, 0);
});

test("a position in the vreplication table", async () => {
  const text = "MySQL56/0b6f1c52-9d3e-11f0-8a47-42010a800007:1-9007199254740993";
  await server.execute("INSERT INTO _vt.vreplication (workflow, pos, stop_pos) VALUES (?, ?, ?)", [
    backend,
    mysql.encodePosition(text, { compress: true }),
    mysql.encodePosition(text),
  ]);
  const [read, ...stored] = await select(
    "UNCOMPRESS(pos), pos, stop_pos, COMPRESS(stop_pos) FROM _vt.vreplication WHERE workflow = ?",
    backend,
  );
  assert.equal(read.toString(), text);
  for (const value of stored) {
    const { entries } = mysql.parsePosition(mysql.decodePosition(value));
    assert.deepEqual(entries[0].intervals, [[1n, 9007199254740993n]]);
  }
});
