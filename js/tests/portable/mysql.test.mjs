import assert from "node:assert/strict";
import { test } from "node:test";

import { mysql } from "tightwire";

import { assertBytes, build, each, options } from "../support/vectors.mjs";

each("mysql", "decode", "values decompress", async (vector) => {
  const blob = build(vector.blob);
  await assertBytes(mysql.decompressSync(blob), vector.raw);
  await assertBytes(await mysql.decompress(blob), vector.raw);
  assert.equal(mysql.uncompressedLength(blob), vector.length);
  const strictly = () => mysql.decompressSync(blob, { strict: true });
  if (vector.strict_error) assert.throws(strictly, vector.strict_error);
  else await assertBytes(strictly(), vector.raw);
});

each("mysql", "encode", "data compresses", async ({ raw, level, blob }) => {
  await assertBytes(mysql.compressSync(build(raw), { level }), blob);
  await assertBytes(await mysql.compress(build(raw), { level }), blob);
});

test("the host's zlib reads long values, whose bytes depend on the backend", async () => {
  for (const length of [4097, 16384, 16385, 70_000]) {
    const raw = { seed: length, length, words: ["wire", "tight ", "27", "é"] };
    for (const level of [0, 1, 6, 9]) {
      const blob = mysql.compressSync(build(raw), { level });
      const hasDot = blob.at(-2) === 0x20 && blob.at(-1) === 0x2e;
      const stream = new Blob([blob.subarray(4, hasDot ? -1 : undefined)]).stream();
      const read = new Response(stream.pipeThrough(new DecompressionStream("deflate")));
      await assertBytes(new Uint8Array(await read.arrayBuffer()), raw);
    }
  }
});

each("mysql", "invalid", "bad values are refused", async (vector) => {
  const blob = build(vector.blob);
  assert.throws(() => mysql.decompressSync(blob, options(vector)), vector.error);
  await assert.rejects(mysql.decompress(blob, options(vector)), vector.error);
  if (vector.length === null) assert.throws(() => mysql.uncompressedLength(blob), vector.error);
  else assert.equal(mysql.uncompressedLength(blob), vector.length);
});

each("positions", "stored", "either form decodes", async ({ stored, text }) => {
  assert.equal(mysql.decodePosition(build(stored)), text);
  assert.equal(mysql.decodePosition(text), text);
  await assertBytes(mysql.encodePosition(text), { text });
  await assertBytes(mysql.encodePosition(text, { compress: true }), mysql.compressSync(text));
});

each("positions", "damaged", "damage is named", ({ stored, error }) => {
  assert.throws(() => mysql.decodePosition(build(stored)), error);
  assert.throws(() => mysql.parsePosition(build(stored)), error);
});

each("positions", "parse", "text parses, with 64-bit numbers as BigInt", ({ text, position }) => {
  const entries = position.entries.map(({ intervals, sequence, offset, ...rest }) => {
    if (intervals) return { ...rest, intervals: intervals.map((pair) => pair.map(BigInt)) };
    return sequence ? { ...rest, sequence: BigInt(sequence) } : { ...rest, offset: BigInt(offset) };
  });
  const stored = [false, true].map((compress) => mysql.encodePosition(text, { compress }));
  for (const given of [text, ...stored]) {
    assert.deepEqual(mysql.parsePosition(given), { flavour: position.flavour, entries });
  }
});

each("positions", "unparsable", "bad text is refused", ({ text, error }) => {
  assert.throws(() => mysql.parsePosition(text), error);
});

test("null passes through every function, and undefined is a mistake", async () => {
  const functions = Object.values(mysql).filter((value) => value !== mysql.GtidSet);
  assert.equal(functions.length, 9);
  for (const call of functions) {
    assert.equal(await call(null), null);
    await assert.rejects(async () => call(undefined), { name: "TypeError" });
  }
});

test("a bad option is refused", () => {
  const refused = { code: "INVALID_ARGUMENT" };
  assert.throws(() => mysql.compressSync("a", { level: 10 }), refused);
  assert.throws(() => mysql.decompressSync("", { max_output: 1 }), refused);
  assert.throws(() => mysql.encodePosition("MariaDB/0-1-5", { compress: "yes" }), refused);
});

test("a claimed gibibyte is read, and maxOutput caps what is declared", async () => {
  const blob = mysql.encodePosition("MariaDB/0-1-5", { compress: true });
  assert.throws(() => mysql.decodePosition(blob, { maxOutput: 12 }), {
    message: "LIMIT_EXCEEDED at byte 0: the value declares 13 bytes, but maxOutput is 12",
  });
  blob.set([0xff, 0xff, 0xff, 0x3f]);
  await assertBytes(mysql.decompressSync(blob), { text: "MariaDB/0-1-5" });
});
