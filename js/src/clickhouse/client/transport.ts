// What all the calls of one client share.

import type { State } from "../../backend.js";
import type { HttpRequest } from "../../operations/http.js";
import { Exchange } from "./exchange.js";
import type { Body, ClientOptions, Connections } from "./types.js";
import { sleep } from "./waiting.js";

const NO_BLOCKS = new Uint8Array();

export class Transport {
  readonly endpoint: State<"http.Endpoint">;
  readonly onRetry: ClientOptions["onRetry"];
  /** Whether the client's own settings fix the query id. */
  readonly namesQueryId: boolean;
  readonly #connections: Connections;
  readonly #timeout: number;
  readonly #unanswered = new Set<Promise<void>>();

  constructor(
    endpoint: State<"http.Endpoint">,
    connections: Connections,
    timeout: number,
    onRetry: ClientOptions["onRetry"],
    namesQueryId: boolean,
  ) {
    this.namesQueryId = namesQueryId;
    this.endpoint = endpoint;
    this.onRetry = onRetry;
    this.#connections = connections;
    this.#timeout = timeout;
  }

  /** `blocks` is the body of a request that has none of its own. */
  exchange(request: HttpRequest, blocks: Body = NO_BLOCKS): Exchange {
    return new Exchange(this.#connections.fetch, this.#timeout, request, blocks);
  }

  /**
   * Sends a request whose reply does not matter, if there turns out to be one, and again after
   * `repeatAfter` milliseconds unless that is 0. The promise never rejects.
   */
  sendAndForget(pending: Promise<HttpRequest | null>, repeatAfter: number): Promise<void> {
    const sending = pending.then(async (request) => {
      if (!request) return;
      await discardReply(this.exchange(request));
      if (repeatAfter === 0) return;
      await sleep(repeatAfter);
      await discardReply(this.exchange(request));
    });
    this.#unanswered.add(sending);
    return sending.finally(() => this.#unanswered.delete(sending));
  }

  async close(): Promise<void> {
    await Promise.all(this.#unanswered);
    this.#connections.close();
  }
}

async function discardReply(exchange: Exchange): Promise<void> {
  for (;;) {
    const { type } = await exchange.next();
    if (type === "end" || type === "failure") return exchange.close();
  }
}
