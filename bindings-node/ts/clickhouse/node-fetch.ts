// A `fetch` built on `node:http`.
//
// Node's global `fetch` mistakes a chunked reply that was cut short for a whole one if the reply says
// `Connection: close`. It also has no options for certificates or a proxy, and waits 300 s at most.

import type { ClientRequest, IncomingMessage } from "node:http";
import { finished, Readable } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";

import { Unsent } from "../../../js/src/clickhouse/client/interruption.js";
import { piecesOf } from "../../../js/src/clickhouse/client/join.js";
import type { Body, Fetch } from "../../../js/src/clickhouse/client/types.js";
import type { ConnectionPool } from "./connections.js";

type Chunks = AsyncGenerator<Uint8Array<ArrayBuffer>, void>;

const MAX_WRITE = 1 << 20;

/** The result has no time limit of its own: it ends a request when its signal is aborted. */
export function nodeFetch(pool: ConnectionPool): Fetch<Body> {
  return async (url, { method, headers, body, signal }) => {
    const named = { "user-agent": "tightwire", ...headers };
    const request = await pool.request(new URL(url), method, named, signal);
    const reply = await send(request, body, signal);
    const fields = Object.entries(reply.headers)
      .filter(([name]) => name !== "x-clickhouse-progress")
      .map(([name, value]): [string, string] => [name, String(value)]);
    // Without this, Node would take a reset for the end of a reply that has no length.
    if (!reply.headers["content-length"] && !reply.headers["transfer-encoding"]) {
      request.on("error", (error) => reply.destroy(error));
    }
    return {
      status: reply.statusCode ?? 0,
      headers: new Headers(fields),
      body: toWebStream(decoded(reply)),
    };
  };
}

function send(request: ClientRequest, body: Body, signal: AbortSignal): Promise<IncomingMessage> {
  let isConnecting = false;
  request.on("socket", (socket) => {
    isConnecting = socket.connecting;
    const connected = request.protocol === "https:" ? "secureConnect" : "connect";
    if (isConnecting) socket.once(connected, () => (isConnecting = false));
  });

  // Node's own `signal` option destroys the socket with an error. Once the reply is complete,
  // nothing listens for that error, and it ends the process.
  let reply: IncomingMessage | undefined;
  signal.addEventListener("abort", () => {
    request.destroy();
    // Left alone, a reply that has no length would seem to have ended normally.
    reply?.destroy();
  });

  return new Promise((resolve, reject) => {
    const fail = (cause: Error) => reject(isConnecting ? new Unsent(cause) : cause);
    request.on("error", fail);
    request.on("close", () => fail(new Error("the connection was closed")));
    request.on("response", (response) => resolve((reply = response)));
    const isBytes = ArrayBuffer.isView(body);
    // TLS would encrypt all of a large write in one turn of the event loop.
    if (isBytes && body.length <= MAX_WRITE) return void request.end(body);
    request.setHeader("content-length", body.length);
    const source = Readable.from(isBytes ? inTurns(body) : body.chunks(), { objectMode: false });
    source.on("error", (error) => request.destroy(error)).pipe(request);
    request.on("close", () => source.destroy());
  });
}

async function* inTurns(body: Uint8Array): AsyncIterable<Uint8Array> {
  for (const piece of piecesOf(body)) yield await nextTurn(piece);
}

async function* decoded(reply: IncomingMessage): Chunks {
  const encoding = reply.headers["content-encoding"]?.toLowerCase() ?? "identity";
  if (encoding === "identity") return yield* reply[Symbol.asyncIterator]() as Chunks;
  if (!/^(gzip|x-gzip|deflate|br)$/.test(encoding)) {
    throw new Error(`there is no decoder for the Content-Encoding ${encoding}`);
  }
  const zlib = process.getBuiltinModule("node:zlib");
  const decoder = encoding === "br" ? zlib.createBrotliDecompress() : zlib.createUnzip();
  // The last bytes before a broken connection may be the server's message, so decode them first.
  finished(reply, (error) => {
    if (error) decoder.flush(() => setImmediate(() => decoder.destroy(error)));
  });
  try {
    yield* reply.pipe(decoder);
  } catch (error) {
    // zlib refuses empty input, but the reply to an insert is empty.
    if (reply.readableDidRead || !reply.readableEnded) throw error;
  }
}

/** `Readable.toWeb` would buffer thousands of chunks in Node 20. */
function toWebStream(chunks: Chunks): ReadableStream<Uint8Array<ArrayBuffer>> {
  const pull = async (output: ReadableStreamDefaultController<Uint8Array<ArrayBuffer>>) => {
    const next = await chunks.next();
    if (next.done) output.close();
    else output.enqueue(next.value);
  };
  return new ReadableStream({ pull }, { highWaterMark: 0 });
}
