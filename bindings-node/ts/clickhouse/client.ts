// The ClickHouse client as Node gets it.

import { invalid, toBytes } from "../../../js/src/arguments.js";
import {
  Client as PortableClient,
  type ClientOptions as PortableOptions,
} from "../../../js/src/clickhouse/client.js";
import { nodeFetch } from "./node-fetch.js";

export type {
  InsertData,
  InsertOptions,
  InsertResult,
  QueryOptions,
  Settings,
} from "../../../js/src/clickhouse/client.js";

export interface ClientOptions extends PortableOptions {
  /** The certificates to trust in place of the system's, as PEM text. */
  ca?: string | Uint8Array | undefined;
}

/** Sends bytes to ClickHouse and takes bytes back, in its own compressed blocks. */
export class Client extends PortableClient {
  constructor(options: ClientOptions) {
    // The portable client names the mistake if these are no options.
    super(
      Object.prototype.toString.call(options) === "[object Object]" ? portable(options) : options,
    );
  }
}

function portable({ ca, ...options }: ClientOptions): PortableOptions {
  if (ca === undefined) return { ...options, fetch: options.fetch ?? nodeFetch(undefined) };
  if (options.fetch) throw invalid("ca cannot apply to a fetch of your own");
  const pem = new TextDecoder().decode(toBytes(ca, "ca"));
  if (!pem.includes("CERTIFICATE-----")) {
    throw invalid("ca must be the content of a PEM file, but it holds no certificate");
  }
  return { ...options, fetch: nodeFetch(pem) };
}
