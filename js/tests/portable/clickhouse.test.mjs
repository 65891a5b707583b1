import assert from "node:assert/strict";
import { test } from "node:test";

import { clickhouse, TightwireError } from "tightwire";

import { rows } from "../support/rows.mjs";
import { assertBytes, concat, hex } from "../support/vectors.mjs";

const ROWS = rows(2_500_000);
const roundTrip = (data) => hex(clickhouse.decompressSync(clickhouse.compressSync(data)));

test("every method gives the data back, in both kinds of call", async () => {
  for (const [method, byte] of Object.entries({ lz4: 0x82, zstd: 0x90, none: 0x02 })) {
    const body = clickhouse.compressSync(ROWS, { method });
    assert.equal(body[16], byte);
    assert.equal(body.length < ROWS.length / 2, method !== "none");
    await assertBytes(await clickhouse.compress(ROWS, { method, threads: 1 }), body);
    await assertBytes(clickhouse.decompressSync(body), ROWS);
    await assertBytes(await clickhouse.decompress(body), ROWS);
  }
});

test("input is any view at its own offset, an ArrayBuffer or a string", () => {
  const { buffer } = Uint8Array.from({ length: 24 }, (_, index) => index);
  assert.equal(roundTrip(new Uint8Array(buffer, 3, 2)), "0304");
  assert.equal(roundTrip(new Uint16Array(buffer, 2, 2)), "02030405");
  assert.equal(roundTrip(new Float64Array(buffer, 8, 1)), "08090a0b0c0d0e0f");
  assert.equal(roundTrip(new DataView(buffer, 22)), "1617");
  assert.equal(roundTrip(buffer.slice(0, 2)), "0001");
  assert.equal(roundTrip("é😀\0"), "c3a9f09f988000");
  assert.equal(roundTrip(""), "");
  assert.equal(roundTrip(new Uint8Array(buffer, 24)), "");
});

test("other input is a TypeError that says what was found", async () => {
  const found = { number: 5, null: null, undefined, Array: [1], Object: {}, Blob: new Blob() };
  for (const [kind, input] of Object.entries(found)) {
    const expected = {
      name: "TypeError",
      code: "INVALID_ARGUMENT",
      message: new RegExp(`found ${kind}$`),
    };
    assert.throws(() => clickhouse.compressSync(input), expected);
    await assert.rejects(clickhouse.decompress(input), expected);
  }
});

test("a transferred buffer is refused, and not taken as empty", () => {
  const view = new Uint8Array(8);
  structuredClone(view.buffer, { transfer: [view.buffer] });
  for (const input of [view, view.buffer]) {
    assert.throws(() => clickhouse.compressSync(input), /INVALID_ARGUMENT: data was transferred/);
  }
});

test("a resizable buffer is read as it is now, and a view past its end is refused", async () => {
  const buffer = new ArrayBuffer(8, { maxByteLength: 16 });
  const tracking = new Uint8Array(buffer).fill(7);
  const outside = [
    new Uint8Array(buffer, 0, 8),
    new Uint16Array(buffer, 6),
    new DataView(buffer, 6),
  ];
  buffer.resize(4);
  for (const input of outside) {
    assert.throws(() => clickhouse.compressSync(input), /INVALID_ARGUMENT: .* has shrunk/);
  }
  const expected = clickhouse.compressSync(Uint8Array.of(7, 7, 7, 7));
  await assertBytes(clickhouse.compressSync(tracking), expected);
  const pending = clickhouse.compress(buffer);
  buffer.resize(0);
  await assertBytes(await pending, expected);
});

test("a bad option is named", async () => {
  const cycle = {};
  cycle.self = cycle;
  for (const [options, message] of [
    [{ method: "gzip" }, 'method must be lz4, zstd or none, found "gzip"'],
    [{ method: 1 }, "method must be a string, found a number"],
    [{ method: "zstd", level: 0 }, "level must be from 1 to 22, found 0"],
    [{ method: "zstd", level: 2 ** 32 + 1 }, "level is out of range: 4294967297"],
    [{ level: 3 }, "level applies only to ZSTD, found level 3 with LZ4"],
    [{ level: cycle }, "level must be an integer, found an object"],
    [{ blockSize: -1 }, "blockSize is out of range: -1"],
    [{ blockSize: 0 }, "blockSize must be from 1 to 1073741824, found 0"],
    [{ blockSize: 2 ** 32 + 1 }, "blockSize must be from 1 to 1073741824"],
    [{ blockSize: 1.5 }, "blockSize must be an integer, found a fraction"],
    [{ blockSize: NaN }, "blockSize must be an integer, found NaN"],
    [{ blockSize: "64" }, "blockSize must be an integer, found a string"],
    [{ threads: 0 }, "threads must be at least 1"],
    [{ block_size: 64 }, 'unknown option "block_size": expected blockSize'],
  ]) {
    const expected = { code: "INVALID_ARGUMENT", offset: null, message: new RegExp(message) };
    assert.throws(() => clickhouse.compressSync("rows", options), expected);
    assert.throws(() => new clickhouse.CompressionStream(options), expected);
    await assert.rejects(clickhouse.compress("rows", options), expected);
  }
  assert.throws(() => clickhouse.compressSync("rows", "zstd"), /options must be an object/);
});

test("maxOutput caps the total, and may be a BigInt or Infinity", () => {
  const body = clickhouse.compressSync("abcdef", { blockSize: 3, level: undefined });
  for (const maxOutput of [6, 6n, 2 ** 32, Infinity, undefined, null]) {
    assert.equal(clickhouse.decompressSync(body, { maxOutput }).length, 6);
  }
  const expected = { code: "LIMIT_EXCEEDED", offset: 29, message: /maxOutput is 5/ };
  assert.throws(() => clickhouse.decompressSync(body, { maxOutput: 5 }), expected);
});

test("an error has a class, a code, an offset and the message that Python gives", () => {
  const body = concat([clickhouse.compressSync("rows"), [10]]);
  assert.throws(() => clickhouse.decompressSync(body), TightwireError);
  assert.throws(() => clickhouse.decompressSync(body), {
    code: "TRUNCATED",
    offset: 30,
    serverCode: null,
    message: "TRUNCATED at byte 30: expected a block header of 25 bytes, found 1",
  });
});

test("every cut and every changed byte is an error, and the backend works afterwards", async () => {
  const data = rows(300);
  for (const method of ["lz4", "zstd", "none"]) {
    const body = clickhouse.compressSync(data, { method });
    for (let at = 1; at < body.length; at++) {
      assert.throws(() => clickhouse.decompressSync(body.subarray(0, at)), { code: "TRUNCATED" });
      assert.throws(
        () => clickhouse.decompressSync(body.with(at, body[at] ^ 0x40)),
        TightwireError,
      );
    }
    await assertBytes(clickhouse.decompressSync(body), data);
  }
});

test("a promise call works on a copy of its input", async () => {
  const data = ROWS.slice();
  const pending = clickhouse.compress(data);
  data.fill(0);
  const body = await pending;
  const restored = clickhouse.decompress(body);
  body.fill(0);
  await assertBytes(await restored, ROWS);
});

test("a result is not changed by later calls", async () => {
  const first = clickhouse.decompressSync(clickhouse.compressSync("first"));
  clickhouse.decompressSync(clickhouse.compressSync(new Uint8Array(20 << 20)));
  await assertBytes(first, { text: "first" });
});
