// A `fetch` on Node's own HTTP, for what the global one has no option for.

import type { IncomingMessage } from "node:http";
import { pipeline, type Readable } from "node:stream";

import type { Fetch } from "./types.js";

/** Below the shortest keep-alive of any ClickHouse version. */
const IDLE_TIMEOUT = 2000;

/** It has no time limit of its own, and trusts only `ca` if that is given. */
export function nodeFetch(ca: string | undefined): Fetch {
  // Importing these would slow down every program that loads the package.
  const http = process.getBuiltinModule("node:http");
  const https = process.getBuiltinModule("node:https");
  const reuse = { keepAlive: true, timeout: IDLE_TIMEOUT };
  const [plain, secure] = [new http.Agent(reuse), new https.Agent({ ...reuse, ca })];

  return async (url, { method, headers, body, signal }) => {
    const [{ request }, agent] = url.startsWith("https:") ? [https, secure] : [http, plain];
    const reply = await new Promise<IncomingMessage>((resolve, reject) => {
      request(url, { method, headers, agent, signal }, resolve).on("error", reject).end(body);
    });
    const fields = Object.entries(reply.headers).map(([name, value]) => [name, String(value)]);
    return {
      status: reply.statusCode ?? 0,
      headers: new Headers(fields as [string, string][]),
      body: toWebStream(decoded(reply)),
    };
  };
}

function decoded(reply: IncomingMessage): Readable {
  const encoding = reply.headers["content-encoding"]?.toLowerCase() ?? "identity";
  if (encoding === "identity") return reply;
  if (!/^(gzip|x-gzip|deflate|br)$/.test(encoding)) {
    throw new Error(`there is no decoder for the Content-Encoding ${encoding}`);
  }
  const zlib = process.getBuiltinModule("node:zlib");
  const decoder = encoding === "br" ? zlib.createBrotliDecompress() : zlib.createUnzip();
  return pipeline(reply, decoder, () => undefined);
}

/** `Readable.toWeb` buffers thousands of chunks in Node 20. */
function toWebStream(source: Readable): ReadableStream<Uint8Array<ArrayBuffer>> {
  const chunks = source[Symbol.asyncIterator]() as AsyncIterator<Uint8Array<ArrayBuffer>>;
  const pull = async (output: ReadableStreamDefaultController<Uint8Array<ArrayBuffer>>) => {
    const next = await chunks.next();
    if (next.done) output.close();
    else output.enqueue(next.value);
  };
  return new ReadableStream({ pull }, { highWaterMark: 0 });
}
