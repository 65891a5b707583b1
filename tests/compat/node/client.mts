import assert from "node:assert/strict";
import { once } from "node:events";
import { open, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer, text } from "node:stream/consumers";
import { rootCertificates } from "node:tls";

import { type Bytes, clickhouse } from "tightwire";

const INSERT = "INSERT INTO t FORMAT TSV";
const seen: Record<string, unknown> = {};

// Stores any insert, and answers a query with its own text.
const server = createServer(async (request, response) => {
  const body = await buffer(request);
  const parameters = Object.fromEntries(new URLSearchParams(request.url?.slice(1)));
  Object.assign(seen, parameters, { body, login: request.headers.authorization });
  if (parameters.query) response.end();
  else if (String(body) === "SELECT version()") response.end("26.11.1\n");
  else if (String(body) !== "SELECT nothing") response.end(clickhouse.compressSync(body));
  else response.writeHead(404).end("Code: 47. DB::Exception: Unknown identifier\n");
});
await once(server.listen(0, "127.0.0.1"), "listening");
const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;

const writing: clickhouse.CompressOptions = { method: "zstd", level: 2, blockSize: 3, threads: 1 };
const settings: clickhouse.Settings = { a: true };
const options: clickhouse.ClientOptions = {
  url,
  user: "me",
  password: "secret",
  database: "d",
  timeout: 120_000,
  retries: 0,
  settings,
  ca: rootCertificates[0],
  maxOutput: 100,
  maxBody: 1000,
  ...writing,
};
const client = new clickhouse.Client(options);
assert.equal(client.url, url);

const { signal } = new AbortController();
const inserting: clickhouse.InsertOptions = { dedupToken: "once", settings: { b: 2n }, signal };
const result: clickhouse.InsertResult = await client.insert(INSERT, "rows", inserting);
const body = clickhouse.compressSync("rows", writing);
assert.deepEqual([result.rawBytes, result.blocks, result.attempts], [4, 2, 1]);
assert.deepEqual([result.wireBytes, seen.body], [body.length, body]);
assert.deepEqual([seen.login, seen.database], ["Basic bWU6c2VjcmV0", "d"]);
assert.deepEqual([seen.a, seen.b, seen.insert_deduplication_token], ["1", "2", "once"]);

await writeFile("rows", "rows");
const blob = new Blob(["rows"]);
const kinds: clickhouse.InsertData[] = [blob, blob.stream(), ["ro", "ws"], await open("rows")];
for (const data of [Buffer.from("rows"), ...kinds]) {
  assert.deepEqual(await client.insert(INSERT, data), result);
}

const reading: clickhouse.QueryOptions = { settings: { c: 0.5 }, signal };
const rows: Bytes = await client.query("SELECT 1", reading);
assert.deepEqual([String(rows), seen.c], ["SELECT 1", "0.5"]);
assert.equal(await text(client.stream("SELECT 2", reading)), "SELECT 2");

const fetching = new clickhouse.Client({ url: new URL(url), fetch });
await assert.rejects(fetching.query("SELECT nothing"), { code: "SERVER_ERROR", serverCode: 47 });
server.close().closeAllConnections();
