import assert from "node:assert/strict";
import { once } from "node:events";
import { Readable, Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { test } from "node:test";

import { clickhouse } from "tightwire";

import { rows } from "../../js/tests/support/rows.mjs";
import { collect, cut, cutFinely, pause } from "../../js/tests/support/streams.mjs";
import { assertBytes, build, concat, each, options } from "../../js/tests/support/vectors.mjs";

const ROWS = rows(2_500_000);
const through = (stream, chunks) => collect(Readable.from(chunks).pipe(stream));

each("clickhouse", "decode", "bodies decompress in a Node stream", async ({ body, raw }) => {
  await assertBytes(await through(clickhouse.createDecompress(), cutFinely(build(body))), raw);
});

each("clickhouse", "invalid", "bad bodies fail a Node stream", async (vector) => {
  const stream = clickhouse.createDecompress(options(vector));
  await assert.rejects(through(stream, cutFinely(build(vector.body))), vector.error);
});

test("Node streams give the one-call bytes, however the data is cut", async () => {
  for (const [size, given] of [
    [97, {}],
    [ROWS.length, {}],
    [70_001, { method: "zstd", blockSize: 50_000 }],
  ]) {
    const body = await through(clickhouse.createCompress(given), cut(ROWS, size));
    await assertBytes(body, clickhouse.compressSync(ROWS, given));
    await assertBytes(await through(clickhouse.createDecompress(), cut(body, size)), ROWS);
  }
});

test("Node streams take every kind of input, and give Buffers", async () => {
  const stream = clickhouse.createCompress();
  stream.write("é");
  stream.write("61", "hex");
  stream.write(new Uint16Array([0x6362]));
  assert.throws(() => stream.write({}), TypeError);
  await new Promise((resolve) => stream.end(Uint8Array.of(100).buffer, resolve));
  assert.deepEqual(await stream.toArray(), [clickhouse.compressSync("éabcd")]);
});

test("a sink that waits stops the source", async () => {
  let taken = 0;
  function* endless() {
    for (; ; taken++) yield ROWS.subarray(0, 1 << 20);
  }
  const sink = new Writable({ write: () => sink.emit("stalled") });
  const source = Readable.from(endless(), { objectMode: false });
  const piping = pipeline(source, clickhouse.createCompress(), sink);
  await once(sink, "stalled");
  await pause(200);
  assert.ok(taken <= 5, `${taken} chunks were taken`);
  sink.destroy(new Error("enough"));
  await assert.rejects(piping, /enough/);
});

test("one chunk that expands to gigabytes is decompressed only as it is read", async () => {
  const block = clickhouse.compressSync(Buffer.alloc(1 << 20), { method: "zstd" });
  const stream = clickhouse.createDecompress().end(concat(Array(8192).fill(block)));
  await once(stream, "readable");
  await pause(200);
  assert.equal(stream.readableLength, 1 << 20);
  await once(stream.destroy(), "close");
});

test("a slow reader gets every valid block before the error", async () => {
  const body = clickhouse.compressSync(ROWS);
  const seen = [];
  const readSlowly = async () => {
    for await (const chunk of clickhouse.createDecompress().end(concat([body, [1]]))) {
      seen.push(chunk);
      await pause(30);
    }
  };
  await assert.rejects(readSlowly, { code: "TRUNCATED", offset: body.length });
  await assertBytes(concat(seen), ROWS);
});

test("a stream can be destroyed while a block is being compressed", async () => {
  const stream = clickhouse.createCompress();
  stream.write(ROWS);
  await once(stream.destroy(), "close");
  await assertBytes(
    await through(clickhouse.createCompress(), [ROWS]),
    clickhouse.compressSync(ROWS),
  );
});

test("offsets are exact past 4 GiB", async () => {
  const blocks = clickhouse.compressSync(Buffer.alloc(1 << 20), { method: "none" });
  const count = 4100;
  let length = 0;
  const streaming = pipeline(
    [...Array(count).fill(blocks), Buffer.alloc(25)],
    clickhouse.createDecompress(),
    async (data) => {
      for await (const chunk of data) length += chunk.length;
    },
  );
  await assert.rejects(streaming, { offset: count * blocks.length });
  assert.equal(length, count * 2 ** 20);
});
