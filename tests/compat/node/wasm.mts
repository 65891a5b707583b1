import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";

import * as node from "tightwire";
import * as web from "tightwire/wasm";
import defaultInit, { backend, clickhouse, init, TightwireError } from "tightwire/wasm";
import type { Bytes, ErrorCode, Input, WasmSource } from "tightwire/wasm";

const url = new URL(import.meta.resolve("tightwire/tightwire.wasm"));
const file = await readFile(url);
const compiled = await WebAssembly.compile(file);
const sources: WasmSource[] = [url, url.href, new Response(file), file, compiled];

// Only the first success loads anything, so each source gets a copy of the module.
for (const [index, source] of [...sources, Promise.resolve(compiled)].entries()) {
  const copy: typeof web = await import(`${import.meta.resolve("tightwire/wasm")}?${index}`);
  await copy.init(source);
  assert.deepEqual(copy.clickhouse.compressSync("rows"), node.clickhouse.compressSync("rows"));
}

await init();
assert.equal(defaultInit, init);
assert.equal(backend, "wasm");

// The other programs use each of these names through the Node entry.
const missing = (all: object, some: object) => Object.keys(all).filter((name) => !(name in some));
assert.deepEqual(missing(node, web), []);
assert.deepEqual(missing(node.clickhouse, clickhouse), ["createCompress", "createDecompress"]);
assert.deepEqual(missing(node.mysql, web.mysql), []);
assert.deepEqual(missing(node.vtp, web.vtp), []);

const writing: clickhouse.CompressOptions = { method: "zstd", level: 2, blockSize: 3, threads: 1 };
const reading: clickhouse.DecompressOptions = { maxOutput: 100, threads: 1 };
const rows: Input = "rows";
const body: Bytes = clickhouse.compressSync(rows, writing);
assert.deepEqual(await clickhouse.compress(rows, writing), body);
assert.deepEqual(clickhouse.decompressSync(body, reading), Buffer.from(rows));
assert.deepEqual(await clickhouse.decompress(body, reading), Buffer.from(rows));
assert.equal(web.inspect(body).format, "clickhouse");

const piped = new Blob([rows])
  .stream()
  .pipeThrough(new clickhouse.CompressionStream(writing))
  .pipeThrough(new clickhouse.DecompressionStream(reading));
assert.equal(await new Response(piped).text(), rows);

const code: ErrorCode = "TRUNCATED";
assert.throws(() => clickhouse.decompressSync("!"), TightwireError);
assert.throws(() => clickhouse.decompressSync("!"), { code, offset: 0, serverCode: null });
