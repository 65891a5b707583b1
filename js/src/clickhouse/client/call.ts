// One statement, from its first request to its result.
//
// The core's `Call` makes every decision: what to send, what a reply means, and whether to retry.
// This loop asks it for its next event, does the I/O that the event names, and reports back.

import { type Bytes, toOptions, wrongType } from "../../arguments.js";
import { State } from "../../backend.js";
import { errorFrom } from "../../error.js";
import type { CallEvent, Summary } from "../../operations/http.js";
import type { Arrival, Exchange } from "./exchange.js";
import { flattenSettings } from "./pairs.js";
import { flattenParams } from "./params.js";
import type { Transport } from "./transport.js";
import type { Body, InsertOptions } from "./types.js";
import { abortable, sleep } from "./waiting.js";

export type Kind = "insert" | "query" | "stream" | "ping";

/** Stops the query of a stream that its consumer dropped without ending it. */
const abandoned = new FinalizationRegistry((call: Call) => void call.close());

export class Call {
  /** The reply's `X-ClickHouse-Timezone`. It is known from the first rows on. */
  serverTimezone: string | null = null;

  readonly #transport: Transport;
  readonly #state: State<"http.Call">;
  readonly #signal: AbortSignal | undefined;
  readonly #namesQueryId: boolean;
  #exchange: Exchange | undefined;
  /** The host's own error, if the network broke the current attempt. */
  #broken: { cause: unknown } | undefined;
  #closing: Promise<void> | undefined;

  /** Checks the statement and its options. Nothing is sent yet. */
  constructor(transport: Transport, kind: Kind, sql: string, options: InsertOptions) {
    if (typeof sql !== "string") throw wrongType("the query", "a string", sql);
    this.#transport = transport;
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

  async #release(): Promise<void> {
    abandoned.unregister(this);
    this.#exchange?.close();
    const kill = this.#state.call("cancel");
    this.#state.free();
    // The KILL can overtake a query that has only just been sent, and is then needed once more.
    // By that time, an id of the user's may belong to their next query.
    const repeatAfter = this.#namesQueryId ? 0 : (this.#exchange?.timeToArrive ?? 0);
    if (kill) await this.#transport.sendAndForget(kill, repeatAfter);
  }

  async *#run(blocks?: Body): AsyncGenerator<Bytes, Summary> {
    const signal = this.#signal;
    // The query must stop at once, even if the consumer is busy and never asks for more.
    const onAbort = () => void this.close();
    signal?.addEventListener("abort", onAbort);
    try {
      for (;;) {
        signal?.throwIfAborted();
        const event = this.#nextEvent();
        if (event.type !== "needData" && event.type !== "rows") this.#exchange?.close();
        switch (event.type) {
          case "send":
            this.#exchange = this.#transport.exchange(event.request, blocks);
            await this.#receive();
            break;
          case "needData":
            await this.#receive();
            break;
          case "rows":
            this.serverTimezone ??= this.#state.call("serverTimezone");
            yield event.rows;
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

  #nextEvent(): CallEvent {
    try {
      return this.#state.call("nextEvent");
    } catch (error) {
      throw Object.assign(error as Error, this.#broken);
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
