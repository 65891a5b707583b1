// Blocks from Node, on both backends, beside lz4-napi and gzip.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";

import lz4 from "lz4-napi";
import * as native from "tightwire";
import * as wasm from "tightwire/wasm";

const [CALL_SIZE, CALLS, ROUNDS] = [1 << 20, 8, 25];

assert.equal(native.backend, "native");
await wasm.init();

const sample = readFileSync(new URL("../.tools/corpus/json.bin", import.meta.url));
const inputs = Array.from({ length: CALLS }, (_, index) =>
  sample.subarray(index * CALL_SIZE, (index + 1) * CALL_SIZE),
);

const ours = ({ clickhouse }, options) => ({
  compress: (data) => clickhouse.compressSync(data, options),
  decompress: (body) => clickhouse.decompressSync(body),
});
const CODECS = {
  "Native LZ4": ours(native),
  "Native ZSTD 1": ours(native, { method: "zstd" }),
  "wasm LZ4": ours(wasm),
  "wasm ZSTD": ours(wasm, { method: "zstd" }),
  "lz4-napi": { compress: lz4.compressSync, decompress: lz4.uncompressSync },
  "zlib.gzipSync": { compress: gzipSync, decompress: gunzipSync },
};

const results = Object.entries(CODECS).map(([name, codec]) => {
  const bodies = inputs.map((data) => codec.compress(data));
  assert.deepEqual(
    bodies.map((body) => codec.decompress(body)),
    inputs,
  );
  const size = bodies.reduce((sum, body) => sum + body.length, 0);
  return { name, codec, bodies, size, compress: Infinity, decompress: Infinity };
});

function seconds(work, items) {
  const start = performance.now();
  for (const item of items) work(item);
  return (performance.now() - start) / 1000;
}

// In turn, so that a busy machine slows them all alike.
for (let round = 0; round < ROUNDS; round++) {
  for (const result of results) {
    result.compress = Math.min(result.compress, seconds(result.codec.compress, inputs));
    result.decompress = Math.min(
      result.decompress,
      seconds(result.codec.decompress, result.bodies),
    );
  }
}

const [lz4Napi, gzip] = results.slice(-2);
const rawSize = CALLS * CALL_SIZE;
const speed = (time) => `${Math.round(rawSize / time / 1e6).toLocaleString("en")} MB/s`;
const beside = (peer, result) =>
  ["compress", "decompress"].map((way) => `${(peer[way] / result[way]).toFixed(2)}x`).join(" / ");

const columns = ["Codec", "Size", "Compress", "Decompress", "Beside lz4-napi", "Beside gzip"];
const rows = results.map((result) => [
  result.name,
  `${((100 * result.size) / rawSize).toFixed(1)}%`,
  speed(result.compress),
  speed(result.decompress),
  beside(lz4Napi, result),
  beside(gzip, result),
]);
console.log(
  `\nNode ${process.versions.node}, 1 MiB of JSON rows to a call (ratios: compress / decompress)\n`,
);
for (const cells of [columns, columns.map(() => "---"), ...rows])
  console.log(`| ${cells.join(" | ")} |`);
