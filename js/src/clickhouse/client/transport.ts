// Carries a call's attempts over `fetch`. The core decides what each of them means.

import type { Bytes } from "../../arguments.js";
import type { State } from "../../backend.js";
import { readAhead } from "./read-ahead.js";
import type { Fetch } from "./types.js";
import { sleep } from "./waiting.js";

export interface Transport {
  fetch: Fetch;
  headers: Record<string, string>;
  timeout: number;
}

/** What a `fetch` throws if it knows that its connection never opened. */
export class Unsent extends Error {}

/** The longest that a timer can run. */
const MAX_TIMEOUT = 2 ** 31 - 1;

/** Yields the call's rows, and makes as many attempts as it allows. */
export async function* run(
  transport: Transport,
  call: State<"http.Call">,
  body: Uint8Array<ArrayBuffer>,
  signal?: AbortSignal,
): AsyncGenerator<Bytes, void> {
  for (;;) {
    const cause = yield* attempt(transport, call, body, signal);
    yield* rowsOf(call, signal);
    let delay;
    try {
      delay = call.call("verdict", { jitter: Math.random() });
    } catch (error) {
      throw cause === undefined ? error : Object.assign(error as Error, { cause });
    }
    if (delay === null) return;
    await sleep(delay, signal);
  }
}

/** Returns what broke the transport, if anything did. */
async function* attempt(
  { fetch, headers, timeout }: Transport,
  call: State<"http.Call">,
  body: Uint8Array<ArrayBuffer>,
  signal?: AbortSignal,
): AsyncGenerator<Bytes, unknown> {
  signal?.throwIfAborted();
  const connection = new AbortController();
  const drop = () => connection.abort();
  let broken: { cause: unknown; isUnsent: boolean } | undefined;

  const inTime = async <T>(work: () => Promise<T>): Promise<T> => {
    const giveUp = () => connection.abort(new Error(`timed out after ${timeout} ms`));
    const timer = setTimeout(giveUp, Math.min(timeout, MAX_TIMEOUT));
    try {
      return await work();
    } catch (error) {
      const isUnsent = error instanceof Unsent;
      const cause = isUnsent ? error.cause : error;
      broken = { cause: connection.signal.aborted ? connection.signal.reason : cause, isUnsent };
      throw error;
    } finally {
      clearTimeout(timer);
    }
  };

  signal?.addEventListener("abort", drop);
  let isWhole = false;
  try {
    const url = call.call("url");
    const request = { method: "POST", redirect: "manual", signal: connection.signal } as const;
    const reply = await inTime(() => fetch(url, { ...request, headers, body }));
    call.call("begin", { status: reply.status, headers: [...reply.headers].flat() });
    const reader = reply.body?.getReader();
    const read = async () => reader && (await inTime(() => reader.read())).value;
    isWhole = yield* receive(call, readAhead(read), signal);
    call.call("end");
    return undefined;
  } catch (error) {
    signal?.throwIfAborted();
    if (!broken) throw error;
    call.call("interrupt", interruption(broken.cause, broken.isUnsent));
    return broken.cause;
  } finally {
    signal?.removeEventListener("abort", drop);
    if (!isWhole) drop();
  }
}

/** Returns whether the reply was read to its end. */
async function* receive(
  call: State<"http.Call">,
  chunks: AsyncIterable<Uint8Array>,
  signal?: AbortSignal,
): AsyncGenerator<Bytes, boolean> {
  for await (const chunk of chunks) {
    call.call("feed", { chunk });
    yield* rowsOf(call, signal);
    if (!call.call("wantsMore")) return false;
  }
  return true;
}

function* rowsOf(call: State<"http.Call">, signal?: AbortSignal): Generator<Bytes, void> {
  for (;;) {
    const rows = call.call("read");
    if (rows.length === 0) return;
    signal?.throwIfAborted();
    yield rows;
  }
}

interface NodeError {
  message?: string;
  code?: string;
  syscall?: string;
  cause?: unknown;
  errors?: unknown[];
}

/** Node names the step that failed. A browser does not, so there the request counts as lost. */
function interruption(error: unknown, neverOpened: boolean): { how: string; cause: string } {
  const outer = Object(error) as NodeError;
  const inner = Object(outer.cause ?? outer) as NodeError;
  // One for each of the host's addresses.
  const { message, code, syscall } = Object(inner.errors?.[0] ?? inner) as NodeError;
  const cause = String(message ?? error);
  if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY|INVALID_CA/.test(String(code))) {
    return { how: "untrusted", cause };
  }
  const isUnsent =
    neverOpened ||
    syscall === "connect" ||
    syscall === "getaddrinfo" ||
    /^(UND_ERR_CONNECT_TIMEOUT|ERR_INVALID_URL|ERR_SSL_WRONG_VERSION_NUMBER)$/.test(String(code)) ||
    /^bad port$|before secure TLS connection/.test(cause);
  return { how: isUnsent ? "unsent" : "lost", cause };
}
