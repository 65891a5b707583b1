// The ClickHouse client for Node: the portable one, with connections of its own.

import { invalid } from "../../../js/src/arguments.js";
import {
  Client as PortableClient,
  type ClientOptions as PortableOptions,
} from "../../../js/src/clickhouse/client.js";
import { type CertificateOptions, readCertificates } from "./certificates.js";
import { ConnectionPool } from "./connections.js";
import { nodeFetch } from "./node-fetch.js";
import { parseProxy } from "./proxy.js";

export type {
  InsertData,
  InsertOptions,
  InsertResult,
  QueryOptions,
  Settings,
} from "../../../js/src/clickhouse/client.js";

export interface ClientOptions extends PortableOptions, CertificateOptions {
  /** A forward proxy, such as `http://name:password@proxy:3128`. `HTTP_PROXY` is never read. */
  proxy?: string | URL | undefined;
}

/** Sends bytes to ClickHouse and takes bytes back, in its own compressed blocks. */
export class Client extends PortableClient {
  readonly #pool: ConnectionPool | undefined;

  constructor(options: ClientOptions) {
    const [portable, pool] = splitOptions(options);
    super(portable);
    this.#pool = pool;
  }

  override close(): Promise<void> {
    this.#pool?.close();
    return super.close();
  }

  /** For `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

/** The portable client's options, and the pool that takes Node's own, unless there is a `fetch`. */
function splitOptions(options: ClientOptions): [PortableOptions, ConnectionPool?] {
  // The portable client reports an argument that is no options object.
  if (Object.prototype.toString.call(options) !== "[object Object]") return [options];
  const { ca, caFile, certFile, keyFile, proxy, ...portable } = options;
  const forNode = { ca, caFile, certFile, keyFile, proxy };
  if (portable.fetch) {
    const [name] = Object.entries(forNode).find(([, value]) => value !== undefined) ?? [];
    if (name) throw invalid(`${name} cannot apply to a fetch of your own`);
    return [portable];
  }
  const through = proxy === undefined ? undefined : parseProxy(proxy);
  const pool = new ConnectionPool(readCertificates(forNode), through);
  return [{ ...portable, fetch: portable.fetch ?? nodeFetch(pool) }, pool];
}
