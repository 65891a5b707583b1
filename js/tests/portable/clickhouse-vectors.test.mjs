import assert from "node:assert/strict";

import { clickhouse } from "tightwire";

import { collect, cutFinely, streamOf } from "../support/streams.mjs";
import { assertBytes, build, each, options } from "../support/vectors.mjs";

const through = (pair, bytes) => collect(streamOf(cutFinely(bytes)).pipeThrough(pair));

each("clickhouse", "decode", "bodies decompress", async (vector) => {
  const [body, raw] = [build(vector.body), vector.raw];
  await assertBytes(clickhouse.decompressSync(body), raw);
  await assertBytes(await clickhouse.decompress(body), raw);
  await assertBytes(await through(new clickhouse.DecompressionStream(), body), raw);
});

each("clickhouse", "encode", "data compresses to the same bytes as in Rust", async (vector) => {
  const [raw, given] = [build(vector.raw), options(vector)];
  await assertBytes(clickhouse.compressSync(raw, given), vector.body);
  await assertBytes(await clickhouse.compress(raw, given), vector.body);
  await assertBytes(await through(new clickhouse.CompressionStream(given), raw), vector.body);
});

each("clickhouse", "invalid", "bad bodies give their code and offset", async (vector) => {
  const [body, given] = [build(vector.body), options(vector)];
  assert.throws(() => clickhouse.decompressSync(body, given), vector.error);
  await assert.rejects(clickhouse.decompress(body, given), vector.error);
  await assert.rejects(through(new clickhouse.DecompressionStream(given), body), vector.error);
});
