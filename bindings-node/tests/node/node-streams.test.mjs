import assert from "node:assert/strict";
import { Readable } from "node:stream";

import { clickhouse } from "tightwire";

import { collect, cutFinely } from "../support/streams.mjs";
import { assertBytes, build, each, options } from "../support/vectors.mjs";

const through = (stream, chunks, seen) => collect(Readable.from(chunks).pipe(stream), seen);

each("clickhouse", "decode", "bodies decompress in a Node stream", async ({ body, raw }) => {
  await assertBytes(await through(clickhouse.createDecompress(), cutFinely(build(body))), raw);
});

each("clickhouse", "invalid", "bad bodies fail a Node stream", async (vector) => {
  const stream = clickhouse.createDecompress(options(vector));
  await assert.rejects(through(stream, cutFinely(build(vector.body))), vector.error);
});
