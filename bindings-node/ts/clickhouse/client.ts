// The ClickHouse client for Node: the portable one, with connections of its own.

import { invalid, typeName } from "../../../js/src/arguments.js";
import {
  Client as PortableClient,
  type ClientOptions as PortableOptions,
} from "../../../js/src/clickhouse/client.js";
import type { Host } from "../../../js/src/clickhouse/client/types.js";
import { type CertificateOptions, readCertificates } from "./certificates.js";
import { ConnectionPool } from "./connections.js";
import { nodeFetch } from "./node-fetch.js";
import { openSpool } from "./spool.js";

export { Inserter } from "../../../js/src/clickhouse/client.js";
export type {
  FlushResult,
  InsertData,
  InserterFailure,
  InserterOptions,
  InsertOptions,
  InsertResult,
  Param,
  Params,
  QueryOptions,
  Settings,
} from "../../../js/src/clickhouse/client.js";

export interface ClientOptions extends PortableOptions, CertificateOptions {
  /** A forward proxy, such as `http://name:password@proxy:3128`. `HTTP_PROXY` is never read. */
  proxy?: string | URL | undefined;
}

/** Talks to ClickHouse over HTTP, in the server's own compressed blocks. */
export class Client extends PortableClient {
  constructor(options: ClientOptions) {
    super(...splitOptions(options));
  }

  /** For `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

/** The portable client's options, and a host that takes Node's own unless there is a `fetch`. */
function splitOptions(options: ClientOptions): [PortableOptions, Host?] {
  // The portable client reports an argument that is no options object.
  if (typeName(options) !== "Object") return [options];
  const { ca, caFile, certFile, keyFile, proxy, ...portable } = options;
  const forNode = { ca, caFile, certFile, keyFile, proxy };
  if (portable.fetch !== undefined && (portable.fetch as unknown) !== null) {
    const [name] = Object.entries(forNode).find(([, value]) => value !== undefined) ?? [];
    if (name) throw invalid(`${name} cannot apply to a fetch of your own`);
    return [portable];
  }
  const certificates = readCertificates(forNode);
  const connect: Host["connect"] = (through) => {
    const pool = new ConnectionPool(certificates, through);
    return { fetch: nodeFetch(pool), openSpool, close: () => pool.close() };
  };
  return [portable, { proxy, connect }];
}
