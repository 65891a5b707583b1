// One statement, from its first request to its result.
//
// The core's `Call` makes every decision: what to send, what a reply means, and whether to retry.
// This loop asks it for its next event, does the I/O that the event names, and reports back.
//
// A query's result gathers in the core. One step may then expand a chunk a thousandfold, or search
// or free all of the result, so those steps leave the event loop once a reply is more than tiny.

import { type Bytes, toOptions, wrongType } from "../../arguments.js";
import { State } from "../../backend.js";
import { errorFrom } from "../../error.js";
import { finalizers } from "../../finalizers.js";
import type { CallEvent, HttpRequest, Summary } from "../../operations/http.js";
import type { Arrival, Exchange } from "./exchange.js";
import { joinInSlices, PIECE_BYTES } from "./join.js";
import { flattenSettings } from "./pairs.js";
import { flattenParams } from "./params.js";
import type { Transport } from "./transport.js";
import type { Body, InsertOptions } from "./types.js";
import { abortable, sleep, TimeSlice } from "./waiting.js";

export type Kind = "insert" | "query" | "stream" | "ping";

/** Up to this many bytes of a reply cost less than a trip to the thread pool. */
const TINY_REPLY = 1024;

/** Stops the query of a stream that its consumer dropped without ending it. */
const abandoned = finalizers((call: Call) => void call.close());

export class Call {
  /** The reply's `X-ClickHouse-Timezone`. It is known once a query has its result. */
  serverTimezone: string | null = null;

  readonly #transport: Transport;
  readonly #state: State<"http.Call">;
  readonly #signal: AbortSignal | undefined;
  readonly #namesQueryId: boolean;
  readonly #kind: Kind;
  readonly #slice = new TimeSlice();
  /** The bytes of the current reply that the core is gathering. */
  #gathered = 0;
  /** The step that is on the thread pool. The core's call takes no other until it has settled. */
  #step: Promise<CallEvent> | undefined;
  #exchange: Exchange | undefined;
  /** The host's own error, if the network broke the current attempt. */
  #broken: { cause: unknown } | undefined;
  #closing: Promise<void> | undefined;

  /** Checks the statement and its options. Nothing is sent yet. */
  constructor(transport: Transport, kind: Kind, sql: string, options: InsertOptions) {
    if (typeof sql !== "string") throw wrongType("the query", "a string", sql);
    this.#transport = transport;
    this.#kind = kind;
    this.#signal = options.signal;
    this.#namesQueryId = transport.namesQueryId || options.settings?.query_id !== undefined;
    this.#state = new State("http.Call", {
      ...toOptions({ dedupToken: options.dedupToken }, ["dedupToken"]),
      state: transport.endpoint.handle,
      kind,
      sql,
      settings: flattenSettings(options.settings),
      params: flattenParams(options.params),
      random: crypto.getRandomValues(new Uint8Array(16)),
    });
  }

  /** Yields the result's bytes as they arrive, and closes the call. */
  stream(): AsyncGenerator<Bytes, Summary> {
    const rows = this.#run();
    abandoned.register(rows, this, this);
    return rows;
  }

  /** Runs any call but a stream, and closes it. `blocks` is an insert's body. */
  async complete(blocks?: Body): Promise<Summary & { rows?: Bytes }> {
    const steps = this.#run(blocks);
    let result = {};
    for (;;) {
      const step = await steps.next();
      if (step.done) return { ...step.value, ...result };
      result = { rows: step.value };
    }
  }

  /** Drops the connection, and asks the server to stop the query if it may still be running. */
  close(): Promise<void> {
    return (this.#closing ??= this.#release());
  }

  #release(): Promise<void> {
    abandoned.unregister(this);
    this.#exchange?.close();
    // The KILL can overtake a query that has only just been sent, and is then needed once more.
    // By that time, an id of the user's may belong to their next query.
    const repeatAfter = this.#namesQueryId ? 0 : (this.#exchange?.timeToArrive ?? 0);
    return this.#transport.sendAndForget(this.#cancel(), repeatAfter);
  }

  /** Frees the core's call, and gives the request that stops the query, if one is needed. */
  async #cancel(): Promise<HttpRequest | null> {
    if (this.#step) await this.#step.catch(() => undefined);
    const isTiny = this.#gathered <= TINY_REPLY;
    const kill = isTiny ? this.#state.call("cancel") : await this.#state.callAsync("cancel");
    this.#state.free();
    return kill;
  }

  async *#run(blocks?: Body): AsyncGenerator<Bytes, Summary> {
    const signal = this.#signal;
    // The query must stop at once, even if the consumer is busy and never asks for more.
    const onAbort = () => void this.close();
    signal?.addEventListener("abort", onAbort);
    try {
      for (;;) {
        await this.#slice.renewIfOver();
        signal?.throwIfAborted();
        const event = await this.#nextEvent();
        signal?.throwIfAborted();
        if (event.type === "send" || event.type === "retry" || event.type === "done") {
          this.#exchange?.close();
          this.#gathered = 0;
        }
        switch (event.type) {
          case "send":
            this.#exchange = this.#transport.exchange(event.request, blocks);
            await this.#receive();
            break;
          case "needData":
            await this.#receive();
            break;
          case "rows":
            yield event.rows;
            break;
          case "result":
            this.serverTimezone = this.#state.call("serverTimezone");
            yield await joinInSlices(event.length, this.#result(event.length), this.#slice, signal);
            break;
          case "retry":
            await this.#waitToRetry(event);
            break;
          case "done":
            return event;
        }
      }
    } finally {
      signal?.removeEventListener("abort", onAbort);
      // Waiting lets the next statement use the same session. An abort does not wait.
      if (signal?.aborted) onAbort();
      else await this.close();
    }
  }

  async #nextEvent(): Promise<CallEvent> {
    const args = { isStream: this.#kind === "stream" };
    try {
      if (this.#gathered <= TINY_REPLY) return this.#state.call("nextEvent", args);
      return await (this.#step = this.#state.callAsync("nextEvent", args));
    } catch (error) {
      throw Object.assign(error as Error, this.#broken);
    } finally {
      this.#step = undefined;
    }
  }

  *#result(total: number): Iterable<Uint8Array> {
    for (let start = 0; start < total; start += PIECE_BYTES) {
      yield this.#state.call("readResult", { start, length: Math.min(PIECE_BYTES, total - start) });
    }
  }

  async #receive(): Promise<void> {
    const arrival = (await this.#exchange?.next()) as Arrival;
    this.#signal?.throwIfAborted();
    switch (arrival.type) {
      case "head":
        this.#state.call("receiveHead", arrival);
        break;
      case "data":
        this.#state.call("receiveData", arrival);
        if (this.#kind === "query") this.#gathered += arrival.chunk.length;
        break;
      case "end":
        this.#state.call("receiveEnd");
        break;
      case "failure":
        this.#broken ??= { cause: arrival.cause };
        this.#state.call("receiveFailure", { how: arrival.how, message: arrival.message });
    }
  }

  async #waitToRetry({ error, delay }: CallEvent & { type: "retry" }): Promise<void> {
    const { onRetry } = this.#transport;
    await abortable(onRetry?.(errorFrom({ ...error, ...this.#broken }), delay), this.#signal);
    this.#broken = undefined;
    await sleep(delay, this.#signal);
  }
}
