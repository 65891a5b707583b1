// One request over `fetch`, and its reply.

import type { HttpRequest } from "../../operations/http.js";
import { type Interruption, interruptionOf } from "./interruption.js";
import { readAhead } from "./read-ahead.js";
import type { Body, Fetch } from "./types.js";
import { startTimeout } from "./waiting.js";

/** What came from the network. A failure is a value here, because the core decides what it means. */
export type Arrival =
  | { type: "head"; status: number; headers: string[] }
  | { type: "data"; chunk: Uint8Array }
  | { type: "end" }
  | ({ type: "failure" } & Interruption);

/** The most milliseconds that a server is expected to need to take in a request. */
const ARRIVAL_TIME = 500;

export class Exchange {
  readonly #arrivesBy = performance.now() + ARRIVAL_TIME;
  readonly #connection = new AbortController();
  readonly #timeout: number;
  readonly #send: () => ReturnType<Fetch>;
  #chunks: AsyncIterator<Uint8Array, void> | undefined;
  #isComplete = false;

  constructor(fetch: Fetch<Body>, timeout: number, request: HttpRequest, blocks: Body) {
    // Blocks gain nothing from gzip.
    const headers: Record<string, string> = { "accept-encoding": "identity" };
    for (const [name, value] of request.headers) headers[name.toLowerCase()] = value;
    const [body, { signal }] = [request.body ?? blocks, this.#connection];
    this.#timeout = Math.min(timeout, request.timeout ?? Infinity);
    this.#send = () =>
      fetch(request.url, { method: "POST", redirect: "manual", headers, body, signal });
  }

  /** The first call sends the request and gives the reply's head. Later ones give its body. */
  async next(): Promise<Arrival> {
    try {
      if (!this.#chunks) return await this.#head();
      const { done, value } = await this.#chunks.next();
      if (!done) return { type: "data", chunk: value };
      this.#isComplete = true;
      return { type: "end" };
    } catch (error) {
      return { type: "failure", ...interruptionOf(error, this.#connection.signal.reason) };
    }
  }

  /** For how many more milliseconds the request may be on its way to the server. */
  get timeToArrive(): number {
    return this.#chunks ? 0 : Math.max(this.#arrivesBy - performance.now(), 0);
  }

  /** Drops the connection, unless its reply was read to the end. */
  close(): void {
    if (!this.#isComplete) this.#connection.abort();
  }

  async #head(): Promise<Arrival> {
    const { status, headers, body } = await this.#inTime(this.#send);
    const reader = body?.getReader();
    const read = async () => reader && (await this.#inTime(() => reader.read())).value;
    this.#chunks = readAhead(read);
    return { type: "head", status, headers: [...headers].flat() };
  }

  async #inTime<T>(work: () => Promise<T>): Promise<T> {
    const giveUp = () => this.#connection.abort(new Error(`timed out after ${this.#timeout} ms`));
    const cancelTimeout = startTimeout(this.#timeout, giveUp);
    try {
      return await work();
    } finally {
      cancelTimeout();
    }
  }
}
