// A `fetch` on Node's own HTTP. The global one takes a chunked reply that is cut short for a whole
// one if it says `Connection: close`. It also has no option for a CA, and waits 300 s at most.

import type { ClientRequest, IncomingMessage } from "node:http";
import { finished } from "node:stream";

import { Unsent } from "../../../js/src/clickhouse/client/transport.js";
import type { Fetch } from "../../../js/src/clickhouse/client/types.js";

type Chunks = AsyncGenerator<Uint8Array<ArrayBuffer>, void>;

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
    const [client, agent] = url.startsWith("https:") ? [https, secure] : [http, plain];
    const named = { "user-agent": "tightwire", ...headers };
    const request = client.request(url, { method, headers: named, agent, signal });
    const reply = await send(request, body);
    const fields = Object.entries(reply.headers).map(([name, value]) => [name, String(value)]);
    // Node ends a reply that has no length at a reset, just as at a clean close.
    if (!reply.headers["content-length"] && !reply.headers["transfer-encoding"]) {
      request.on("error", (error) => reply.destroy(error));
    }
    return {
      status: reply.statusCode ?? 0,
      headers: new Headers(fields as [string, string][]),
      body: toWebStream(decoded(reply)),
    };
  };
}

function send(request: ClientRequest, body: Uint8Array): Promise<IncomingMessage> {
  let isOpening = false;
  request.on("socket", (socket) => {
    isOpening = socket.connecting;
    const opened = request.protocol === "https:" ? "secureConnect" : "connect";
    if (isOpening) socket.once(opened, () => (isOpening = false));
  });
  return new Promise((resolve, reject) => {
    request.on("error", (cause) => reject(isOpening ? new Unsent("unsent", { cause }) : cause));
    request.on("response", resolve).end(body);
  });
}

async function* decoded(reply: IncomingMessage): Chunks {
  const encoding = reply.headers["content-encoding"]?.toLowerCase() ?? "identity";
  if (encoding === "identity") return yield* reply[Symbol.asyncIterator]() as Chunks;
  if (!/^(gzip|x-gzip|deflate|br)$/.test(encoding)) {
    throw new Error(`there is no decoder for the Content-Encoding ${encoding}`);
  }
  const zlib = process.getBuiltinModule("node:zlib");
  const decoder = encoding === "br" ? zlib.createBrotliDecompress() : zlib.createUnzip();
  // What came before a break may be the server's message, so it is decoded first.
  finished(reply, (error) => {
    if (error) decoder.flush(() => setImmediate(() => decoder.destroy(error)));
  });
  try {
    yield* reply.pipe(decoder);
  } catch (error) {
    // zlib refuses a reply with no content, such as that to an insert.
    if (reply.readableDidRead || !reply.readableEnded) throw error;
  }
}

/** `Readable.toWeb` buffers thousands of chunks in Node 20. */
function toWebStream(chunks: Chunks): ReadableStream<Uint8Array<ArrayBuffer>> {
  const pull = async (output: ReadableStreamDefaultController<Uint8Array<ArrayBuffer>>) => {
    const next = await chunks.next();
    if (next.done) output.close();
    else output.enqueue(next.value);
  };
  return new ReadableStream({ pull }, { highWaterMark: 0 });
}
