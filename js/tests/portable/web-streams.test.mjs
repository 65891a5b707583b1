import assert from "node:assert/strict";
import { test } from "node:test";

import { clickhouse } from "tightwire";

import { rows } from "../support/rows.mjs";
import { collect, cut, pause, streamOf } from "../support/streams.mjs";
import { assertBytes, concat } from "../support/vectors.mjs";

const { CompressionStream, DecompressionStream, compressSync } = clickhouse;
const ROWS = rows(2_500_000);

test("Web streams give the one-call bytes, however the data is cut", async () => {
  for (const size of [4001, 1 << 20, ROWS.length]) {
    const blocks = streamOf(cut(ROWS, size)).pipeThrough(new CompressionStream());
    const [kept, passed] = blocks.tee();
    await assertBytes(await collect(kept), compressSync(ROWS));
    await assertBytes(await collect(passed.pipeThrough(new DecompressionStream())), ROWS);
  }
});

test("Web streams take every kind of input, and refuse the rest", async () => {
  const chunks = ["é", new Uint16Array([0x6261]), Uint8Array.of(99).buffer];
  await assertBytes(
    await collect(streamOf(chunks).pipeThrough(new CompressionStream())),
    compressSync("éabc"),
  );
  await assert.rejects(collect(streamOf([5]).pipeThrough(new CompressionStream())), TypeError);
});

test("a chunk that is transferred in mid-write is an error, and not a shorter body", async () => {
  const { readable, writable } = new CompressionStream({ threads: 1 });
  const [chunk, writer] = [new ArrayBuffer(32 << 20), writable.getWriter()];
  const written = writer.write(chunk).then(() => writer.close());
  const reader = readable.getReader();
  await reader.read();
  reader.releaseLock();
  structuredClone(chunk, { transfer: [chunk] });
  const expected = /INVALID_ARGUMENT: a chunk that was still being written was transferred/;
  await Promise.all([written, collect(readable)].map((end) => assert.rejects(end, expected)));
});

test("a small body can be written and closed before it is read", async () => {
  const { readable, writable } = new CompressionStream();
  const writer = writable.getWriter();
  await writer.write("rows");
  await writer.close();
  await assertBytes(await collect(readable), compressSync("rows"));
});

test("a reader that waits stops the source", async () => {
  let taken = 0;
  function* endless() {
    for (; ; taken++) yield ROWS.subarray(0, 1 << 20);
  }
  const reader = streamOf(endless()).pipeThrough(new CompressionStream()).getReader();
  await reader.read();
  await pause(200);
  assert.ok(taken <= 5, `${taken} chunks were taken`);
  await reader.cancel();
});

test("one chunk that expands to gigabytes is decompressed only as it is read", async () => {
  const block = compressSync(new Uint8Array(1 << 20), { method: "zstd" });
  const { readable, writable } = new DecompressionStream();
  let isWritten = false;
  const writing = writable
    .getWriter()
    .write(concat(Array(8192).fill(block)))
    .then(() => (isWritten = true));
  const reader = readable.getReader();
  assert.equal((await reader.read()).value.length, 1 << 20);
  await pause(200);
  assert.equal(isWritten, false);
  await reader.cancel(new Error("enough"));
  await assert.rejects(writing, /enough/);
});

test("a slow reader gets every valid block before the error", async () => {
  const valid = compressSync(ROWS);
  for (const [tail, code] of [
    [compressSync("rows").with(0, 0), "CHECKSUM_MISMATCH"],
    [[1], "TRUNCATED"],
  ]) {
    const stream = streamOf([concat([valid, tail])]).pipeThrough(new DecompressionStream());
    const seen = [];
    const readSlowly = async () => {
      for await (const chunk of stream) {
        seen.push(chunk);
        await pause(30);
      }
    };
    await assert.rejects(readSlowly, { code, offset: valid.length });
    await assertBytes(concat(seen), ROWS);
  }
});

test("a failing source fails the reader, and a leaving reader cancels the source", async () => {
  const failing = new ReadableStream({ pull: (controller) => controller.error(new Error("gone")) });
  await assert.rejects(collect(failing.pipeThrough(new CompressionStream())), /gone/);

  const reason = await new Promise((cancel) => {
    new ReadableStream({ cancel }).pipeThrough(new DecompressionStream()).cancel("enough");
  });
  assert.equal(reason, "enough");
});

test("an abort ends a write that waits for the reader", async () => {
  const { readable, writable } = new DecompressionStream();
  const writer = writable.getWriter();
  const writing = assert.rejects(writer.write(compressSync(ROWS)), /enough/);
  await pause(50);
  await writer.abort(new Error("enough")).catch(() => {});
  await writing;
  await assert.rejects(collect(readable), /enough/);
});
