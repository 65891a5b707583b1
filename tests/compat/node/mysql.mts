import assert from "node:assert/strict";

import { type Bytes, mysql } from "tightwire";

const writing: mysql.CompressOptions = { level: 9 };
const reading: mysql.DecompressOptions = { maxOutput: 4, strict: true };

const blob: Bytes = mysql.compressSync("rows", writing);
assert.deepEqual(await mysql.compress("rows", writing), blob);
assert.deepEqual(mysql.decompressSync(blob, reading), Buffer.from("rows"));
assert.deepEqual(await mysql.decompress(blob, reading), Buffer.from("rows"));
assert.equal(mysql.uncompressedLength(blob) satisfies number, 4);
assert.equal(mysql.decompressSync(null) satisfies null, null);

const uuid = "0b6f1c52-9d3e-11f0-8a47-42010a800007";
const text = `MySQL56/${uuid}:nightly:1-5`;
assert.deepEqual(mysql.encodePosition(text), Buffer.from(text));
const stored: Bytes = mysql.encodePosition(text, { compress: true });
assert.equal(mysql.decodePosition(stored, { maxOutput: 100 }) satisfies string, text);

const set: mysql.MySQL56Entry = { uuid, tag: "nightly", intervals: [[1n, 5n]] };
const gtid: mysql.MariaDBEntry = { domain: 0, server: 1, sequence: 5n };
const place: mysql.FilePosEntry = { file: "log", offset: 4n };
const positions: mysql.Position[] = [
  { flavour: "MySQL56", entries: [set] },
  { flavour: "MariaDB", entries: [gtid] },
  { flavour: "FilePos", entries: [place] },
  { flavour: null, entries: [] },
];
const given = [stored, "MariaDB/0-1-5", "FilePos/log:4", ""];
assert.deepEqual(given.map(mysql.parsePosition) satisfies mysql.Position[], positions);
