import assert from "node:assert/strict";
import { Readable } from "node:stream";
import { buffer, text } from "node:stream/consumers";

import { backend, type Bytes, clickhouse, type ErrorCode, type Input } from "tightwire";
import { TightwireError } from "tightwire";

const writing: clickhouse.CompressOptions = { method: "zstd", level: 2, blockSize: 3, threads: 1 };
const reading: clickhouse.DecompressOptions = { maxOutput: 100, threads: 1 };
const rows: Input = "rows";
assert.ok(backend === "native" || backend === "wasm");

const body: Bytes = clickhouse.compressSync(rows, writing);
assert.deepEqual(await clickhouse.compress(rows, writing), body);
assert.deepEqual(clickhouse.decompressSync(body, reading), Buffer.from(rows));
assert.deepEqual(await clickhouse.decompress(body, reading), Buffer.from(rows));

assert.deepEqual(await buffer(Readable.from(rows).pipe(clickhouse.createCompress(writing))), body);
assert.equal(await text(Readable.from([body]).pipe(clickhouse.createDecompress(reading))), rows);

const piped = new Blob([rows])
  .stream()
  .pipeThrough(new clickhouse.CompressionStream(writing))
  .pipeThrough(new clickhouse.DecompressionStream(reading));
assert.equal(await new Response(piped).text(), rows);

const code: ErrorCode = "TRUNCATED";
assert.throws(() => clickhouse.decompressSync("!"), TightwireError);
assert.throws(() => clickhouse.decompressSync("!"), { code, offset: 0, serverCode: null });
