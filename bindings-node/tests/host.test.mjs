// What only Node can show: threads, realms and the limits of memory.

import assert from "node:assert/strict";
import { constants } from "node:buffer";
import { once } from "node:events";
import { test } from "node:test";
import { runInNewContext } from "node:vm";
import { Worker } from "node:worker_threads";

import { backend, clickhouse } from "tightwire";

import { rows } from "../../js/tests/support/rows.mjs";

const roundTrip = (data) => clickhouse.decompressSync(clickhouse.compressSync(data));

test("the backend is the one that was asked for", () => {
  assert.equal(backend, process.env.TIGHTWIRE_BACKEND || "native");
});

test("results are Buffers that can be transferred", async () => {
  const body = await clickhouse.compress(Buffer.from("some rows here").subarray(5, 9));
  const data = clickhouse.decompressSync(body);
  assert.deepEqual(data, Buffer.from("rows"));
  assert.ok(Buffer.isBuffer(body));
  assert.equal(data.buffer.byteLength, 4);
  assert.equal(structuredClone(data.buffer, { transfer: [data.buffer] }).byteLength, 4);
});

test("input may be shared memory, or come from another realm", () => {
  const shared = new Uint8Array(new SharedArrayBuffer(3)).fill(7);
  const foreign = runInNewContext("new Uint8Array([7, 7, 7])");
  for (const input of [shared, shared.buffer, foreign, foreign.buffer]) {
    assert.deepEqual(roundTrip(input), Buffer.of(7, 7, 7));
  }
});

test("accessors on Object.prototype cannot resize an input that is borrowed", () => {
  const data = rows(4 << 20);
  const buffer = new ArrayBuffer(data.length, { maxByteLength: data.length });
  new Uint8Array(buffer).set(data);
  const shrink = () => buffer.resize(0);
  const trap = { get: shrink, set: shrink, enumerable: true, configurable: true };
  Object.defineProperty(Object.prototype, "trap", trap);
  let body;
  try {
    body = clickhouse.compressSync(buffer, {});
  } finally {
    delete Object.prototype.trap;
  }
  assert.equal(buffer.byteLength, data.length);
  assert.ok(clickhouse.decompressSync(body).equals(data));
});

test("only the addon's promise calls leave the event loop free", async () => {
  const data = rows(1 << 20);
  let turns = 0;
  const ticking = setInterval(() => turns++, 1);
  const level = backend === "native" ? 15 : 1;
  await clickhouse.compress(data, { method: "zstd", level });
  clearInterval(ticking);
  assert.equal(turns > 0, backend === "native");
});

test("many promise calls at once each get their own result", async () => {
  const inputs = Array.from({ length: 64 }, (_, index) => Buffer.alloc(100_000 + index, index));
  const there = (data) => clickhouse.compress(data).then(clickhouse.decompress);
  assert.deepEqual(await Promise.all(inputs.map(there)), inputs);
});

test("worker threads can load it, and be ended in mid-call", async () => {
  const program = `
    import(${JSON.stringify(import.meta.resolve("tightwire"))}).then(async ({ clickhouse }) => {
      require("node:worker_threads").parentPort.postMessage(clickhouse.compressSync("rows"));
      for (;;) await clickhouse.compress(Buffer.alloc(4 << 20));
    });`;
  for (let round = 0; round < 3; round++) {
    const worker = new Worker(program, { eval: true });
    const [body] = await once(worker, "message");
    await worker.terminate();
    assert.equal(clickhouse.decompressSync(body).toString(), "rows");
  }
});

test("a result too large for the backend is an error, and the backend works afterwards", async () => {
  const block = clickhouse.compressSync(Buffer.alloc(16 << 20), {
    method: "zstd",
    blockSize: 16 << 20,
  });
  const body = Buffer.concat(Array(257).fill(block));
  assert.throws(() => clickhouse.decompressSync(body), {
    code: "LIMIT_EXCEEDED",
    message: /maxOutput/,
  });
  // Node 22 and later allow Buffers of any size.
  if (backend === "wasm" || constants.MAX_LENGTH <= 2 ** 32) {
    assert.throws(() => clickhouse.decompressSync(body, { maxOutput: Infinity }), {
      code: "LIMIT_EXCEEDED",
    });
  }
  if (backend === "wasm") {
    for (const length of [2 ** 31, 2 ** 32]) {
      await assert.rejects(clickhouse.compress(new ArrayBuffer(length)), {
        code: "LIMIT_EXCEEDED",
      });
    }
  }
  assert.equal(roundTrip("rows").toString(), "rows");
});
