// A client's connections to its server, direct or through a proxy.

import type { Agent, ClientRequest, RequestOptions } from "node:http";
import type { Duplex } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";

import { Unsent } from "../../../js/src/clickhouse/client/interruption.js";
import type { ForwardProxy } from "../../../js/src/operations/http.js";
import type { Certificates } from "./certificates.js";
import { httpModule, openTunnel, proxyHeaders, tlsNames } from "./proxy.js";

/** In milliseconds, and below the shortest keep-alive of any ClickHouse version. */
const IDLE_TIMEOUT = 2000;

/** TCP probes start after this silence, so that a firewall keeps a long query's connection. */
const TCP_KEEP_ALIVE = 30_000;

/** `send_progress_in_http_headers` adds about 2 KB a second, so this lasts for nine hours. */
const MAX_HEADER_BYTES = 64 << 20;

/** The agent hands a request's options on to the function that opens its connection. */
type Options = RequestOptions & { tunnelSignal: AbortSignal };

export class ConnectionPool {
  readonly #certificates: Certificates;
  readonly #proxy: ForwardProxy | null;
  #agent: Agent | undefined;

  constructor(certificates: Certificates, proxy: ForwardProxy | null) {
    this.#certificates = certificates;
    this.#proxy = proxy;
  }

  /** Begins a request. Every `url` must have the same origin. */
  async request(
    url: URL,
    method: string,
    headers: Record<string, string>,
    signal: AbortSignal,
  ): Promise<ClientRequest> {
    await this.#dropDeadConnections();
    if (signal.aborted) throw new Unsent(signal.reason);

    // A proxy reads a plain request and passes it on. An encrypted one needs a tunnel.
    const forwarder = url.protocol === "http:" ? this.#proxy : null;
    const peer = forwarder ? new URL(forwarder.address) : url;
    const options: Options = {
      method,
      headers,
      agent: (this.#agent ??= this.#newAgent(peer, forwarder ? null : this.#proxy)),
      maxHeaderSize: MAX_HEADER_BYTES,
      tunnelSignal: signal,
      ...(forwarder && {
        path: url.href,
        headers: { ...proxyHeaders(forwarder, url), ...headers },
      }),
    };
    const request = httpModule(peer).request(peer, options);
    request.maxHeadersCount = 0; // Otherwise Node drops all after the first 2,000.
    request.setSocketKeepAlive(true, TCP_KEEP_ALIVE);
    return request;
  }

  /** Closes idle connections now, and each of the others when its request ends. */
  close(): void {
    if (this.#agent) this.#agent.maxFreeSockets = 0;
    for (const socket of this.#idleSockets()) socket.destroy();
    this.#agent = undefined;
  }

  #newAgent(peer: URL, tunnelThrough: ForwardProxy | null): Agent {
    const agent = new (httpModule(peer).Agent)({
      keepAlive: true,
      keepAliveMsecs: TCP_KEEP_ALIVE,
      timeout: IDLE_TIMEOUT,
      servername: tlsNames(peer).servername,
      ...this.#certificates,
    });
    if (!tunnelThrough) return agent;
    const createConnection = (
      { tunnelSignal }: Options,
      done: (error: unknown, socket?: Duplex) => void,
    ) => {
      const opening = openTunnel(tunnelThrough, peer, this.#certificates, tunnelSignal);
      opening.then((socket) => done(null, socket), done);
    };
    return Object.assign(agent, { createConnection });
  }

  /**
   * While the event loop is busy, Node neither expires an idle connection nor sees the server close
   * it. An insert sent on such a connection would fail with an unknown outcome.
   */
  async #dropDeadConnections(): Promise<void> {
    if (this.#idleSockets().length === 0) return;
    // Timers and I/O are certain to run only between two turns.
    await nextTurn();
    await nextTurn();
    for (const socket of this.#idleSockets()) {
      if (!socket.readable || !socket.writable) socket.destroy();
    }
  }

  #idleSockets(): Duplex[] {
    return Object.values(this.#agent?.freeSockets ?? {}).flatMap((sockets) => sockets ?? []);
  }
}
