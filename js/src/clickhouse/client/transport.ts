// Carries a call's attempts over `fetch`. The core decides what each of them means.

import type { Bytes } from "../../arguments.js";
import type { State } from "../../backend.js";
import { type Interruption, interruptionOf } from "./interruption.js";
import { readAhead } from "./read-ahead.js";
import type { Fetch } from "./types.js";
import { sleep, startTimeout } from "./waiting.js";

export interface Transport {
  fetch: Fetch;
  headers: Record<string, string>;
  timeout: number;
}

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
  let broken: Interruption | undefined;

  const inTime = async <T>(work: () => Promise<T>): Promise<T> => {
    const giveUp = () => connection.abort(new Error(`timed out after ${timeout} ms`));
    const cancelTimeout = startTimeout(timeout, giveUp);
    try {
      return await work();
    } catch (error) {
      broken = interruptionOf(error, connection.signal.reason);
      throw error;
    } finally {
      cancelTimeout();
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
    call.call("interrupt", { how: broken.how, cause: broken.message });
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
