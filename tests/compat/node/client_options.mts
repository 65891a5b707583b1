import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

import { clickhouse, type TightwireError } from "tightwire";

const INSERT = "INSERT INTO t FORMAT TSV";
let seen = { target: new URL("http://127.0.0.1"), headers: {} as Record<string, unknown> };
let refusals = 0;

// Stores any insert, and answers a query with "1". It takes requests as a proxy, too.
const server = createServer(async (request, response) => {
  const body = await text(request);
  if (body.startsWith("SELECT version()")) return response.end("26.11.1\n");
  seen = { target: new URL(request.url ?? "", url), headers: request.headers };
  const { searchParams } = seen.target;
  if (refusals-- > 0) response.writeHead(429).end();
  else if (searchParams.has("query")) {
    response.writeHead(200, { "x-clickhouse-summary": '{"written_rows":"2"}' }).end();
  } else response.end(searchParams.has("compress") ? clickhouse.compressSync("1\n") : "1\n");
});
await once(server.listen(0, "127.0.0.1"), "listening");
const url: string = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;

const retried: [number | null, number][] = [];
const options: clickhouse.ClientOptions = {
  url,
  token: "secret",
  headers: { "X-Team": "data" },
  settings: { role: ["a", "b"] },
  proxy: url.replace("//", "//me:secret@"),
  retries: 0,
  retryFor: 60_000,
  onRetry: (error: TightwireError, delay: number) => retried.push([error.attempts, delay]),
};
const client = new clickhouse.Client(options);
const isUp: boolean = await client.ping({ signal: AbortSignal.timeout(120_000) });
assert.ok(isUp);

refusals = 1;
const result = await client.insert(INSERT, "1\n2\n");
const [writtenRows, queryId]: [number | null, string] = [result.writtenRows, result.queryId];
assert.deepEqual([writtenRows, queryId], [2, seen.target.searchParams.get("query_id")]);
assert.deepEqual([result.attempts, retried.length, retried[0]?.[0]], [2, 1, 1]);
assert.deepEqual([seen.headers.authorization, seen.headers["x-team"]], ["Bearer secret", "data"]);
assert.equal(seen.headers["proxy-authorization"], "Basic bWU6c2VjcmV0");
assert.deepEqual(seen.target.searchParams.getAll("role"), ["a", "b"]);

const values: clickhouse.Param[] = [new Date(0), 1n, new Uint8Array(1), new Map(), { a: null }];
const params: clickhouse.Params = { n: 7, values };
const sql = `SELECT {n:UInt8},
  {values:Tuple(DateTime, Int64, String, Map(String, Bool), Tuple(a Nullable(Bool)))}`;
assert.equal(String(await client.query(sql, { params })), "1\n");
assert.equal(await text(client.stream(sql, { params })), "1\n");
assert.equal(seen.target.searchParams.get("param_n"), "7");
await client.close();
await client[Symbol.asyncDispose]();

refusals = 1;
const failing = new clickhouse.Client({ url, retries: 0 }).insert(INSERT, "1\n");
await assert.rejects(failing, { attempts: 1, queryId: /./ });

for (const files of [{ caFile: "missing" }, { certFile: "missing", keyFile: "missing" }]) {
  assert.throws(() => new clickhouse.Client({ url, ...files }), { message: /cannot be read/ });
}
server.close().closeAllConnections();
