// The ClickHouse client.

import { type Bytes, checkOptionNames, copyBytes, toOptions } from "../arguments.js";
import { State } from "../backend.js";
import { TightwireError } from "../error.js";
import type { Arguments } from "../operations/plain.js";
import { type BodyOptions, BodyWriter } from "./client/body.js";
import { Call } from "./client/call.js";
import { callable, forCore, positive } from "./client/options.js";
import { flattenHeaders, flattenSettings } from "./client/pairs.js";
import { discard, readInBatches } from "./client/source.js";
import { Transport } from "./client/transport.js";
import type {
  Body,
  ClientOptions,
  Connections,
  Fetch,
  Host,
  InsertData,
  InsertOptions,
  InsertResult,
  Param,
  Params,
  QueryOptions,
  Settings,
} from "./client/types.js";
import { Compressor } from "./coders.js";
import { Inserter } from "./inserter/inserter.js";
import { Intake } from "./inserter/intake.js";
import { planInserter } from "./inserter/plan.js";
import type { FlushResult, InserterFailure, InserterOptions } from "./inserter/types.js";
import { COMPRESS_OPTIONS } from "./options.js";
import { type InsertRowsOptions, type QueryRowsOptions, RowCalls } from "./rows/calls.js";
import { Tables } from "./rows/tables.js";
import type { InputRows, RowFor } from "./rows/values.js";

export { Inserter };
export type {
  ClientOptions,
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
};

const QUERY_OPTIONS = ["params", "settings", "signal"];
/** The core checks these as they are. */
const CORE_OPTIONS = ["user", "password", "token", "database", "retries", "maxOutput"] as const;
const OTHER_OPTIONS = [
  ...["url", "headers", "settings", "timeout", "retryFor", "onRetry", "maxBody", "fetch"],
  ...COMPRESS_OPTIONS,
];

/** Talks to ClickHouse over HTTP, in the server's own compressed blocks. */
export class Client {
  /** The server's address, without credentials. */
  readonly url: string;
  readonly #transport: Transport;
  readonly #bodyOptions: BodyOptions;
  readonly #tables: Tables;
  readonly #rows: RowCalls;

  /** `host` is for the package's own use: Node's client passes its connections in it. */
  constructor(options: ClientOptions, host?: Host) {
    checkOptionNames(options, [...OTHER_OPTIONS, ...CORE_OPTIONS]);
    const compression = pick(options, COMPRESS_OPTIONS);
    new Compressor(compression).free(); // A bad option should fail here, not in an insert.
    const maxBody = positive("maxBody", options.maxBody ?? 1 << 30);
    const timeout = positive("timeout", options.timeout ?? 300_000);
    const { retryFor = 0 } = options;
    const addresses = { url: asText(options.url), proxy: asText(host?.proxy) };
    const endpoint = new State("http.Endpoint", {
      ...pick(options, CORE_OPTIONS),
      ...pick(addresses, ["url", "proxy"]),
      headers: flattenHeaders(options.headers),
      settings: flattenSettings(options.settings),
      timeout: forCore(timeout),
      retryFor: retryFor === 0 ? 0 : forCore(positive("retryFor", retryFor)),
    });
    const { address, proxy } = endpoint.call("describe");
    this.url = address;
    const connections = host?.connect(proxy) ?? connectionsOf(callable("fetch", options.fetch));
    const onRetry = callable("onRetry", options.onRetry);
    const namesQueryId =
      options.settings?.query_id !== undefined || /[?&]query_id=/.test(String(options.url));
    this.#transport = new Transport(endpoint, connections, timeout, onRetry, namesQueryId);
    this.#bodyOptions = { compression, maxBody, openSpool: connections.openSpool };
    this.#tables = new Tables(this.#transport);
    this.#rows = new RowCalls(this, this.#tables, options.maxOutput);
  }

  /**
   * Inserts objects or arrays into `table`, whose columns give their types. All rows are encoded
   * before any is sent, so after `INVALID_ROW` nothing is stored. Retries are those of `insert`.
   */
  insertRows(
    table: string,
    rows: InputRows,
    options: InsertRowsOptions = {},
  ): Promise<InsertResult> {
    return this.#rows.insert(table, rows, options);
  }

  /**
   * Makes an inserter, which takes rows for `table` one at a time and inserts them in batches.
   * Nothing is sent before its first row.
   */
  inserter<Mark = unknown>(table: string, options: InserterOptions<Mark> = {}): Inserter<Mark> {
    const plan = planInserter(table, options as InserterOptions, {
      transport: this.#transport,
      tables: this.#tables,
      bodyOptions: this.#bodyOptions,
    });
    return new Inserter(new Intake(plan));
  }

  /** Runs a query that names no format, and returns its rows as objects, or as arrays. */
  queryRows<const Options extends QueryRowsOptions = QueryRowsOptions>(
    sql: string,
    options?: Options,
  ): Promise<RowFor<Options>[]> {
    return this.#rows.query(sql, options ?? {}) as Promise<RowFor<Options>[]>;
  }

  /** As `queryRows`, but yields the rows as they arrive. An error can come after rows. */
  streamRows<const Options extends QueryRowsOptions = QueryRowsOptions>(
    sql: string,
    options?: Options,
  ): AsyncGenerator<RowFor<Options>, void> {
    return this.#rows.stream(sql, options ?? {}) as AsyncGenerator<RowFor<Options>, void>;
  }

  /**
   * Runs `query`, such as `INSERT INTO t FORMAT JSONEachRow`, with `data` as its rows. All the data
   * is read and compressed before any is sent. A failure that may have stored rows is
   * `OUTCOME_UNKNOWN`.
   */
  async insert(
    query: string,
    data: InsertData,
    options: InsertOptions = {},
  ): Promise<InsertResult> {
    checkOptionNames(options, [...QUERY_OPTIONS, "dedupToken"]);
    const call = new Call(this.#transport, "insert", query, options);
    const body = new BodyWriter(this.#bodyOptions, options.signal);
    try {
      for await (const piece of readInBatches(data, body.slice, options.signal)) {
        await body.write(piece);
      }
      await body.end();
    } catch (error) {
      discard(data);
      await Promise.all([call.close(), body.close()]);
      throw error;
    }
    return await body.send(call).finally(() => body.close());
  }

  /** Runs any statement and returns its whole result, in the format that the statement names. */
  async query(sql: string, options: QueryOptions = {}): Promise<Bytes> {
    checkOptionNames(options, QUERY_OPTIONS);
    const { rows } = await new Call(this.#transport, "query", sql, options).complete();
    return rows ?? copyBytes(new Uint8Array());
  }

  /**
   * Yields a result in chunks as it arrives. A chunk may end within a row. An error can come after
   * rows, so the result is whole only once the loop has ended. Leaving the loop stops the query.
   */
  async *stream(sql: string, options: QueryOptions = {}): AsyncGenerator<Bytes, void> {
    checkOptionNames(options, QUERY_OPTIONS);
    yield* new Call(this.#transport, "stream", sql, options).stream();
  }

  /** Returns whether the server runs a query for this user now. It makes one attempt. */
  async ping(options: Pick<QueryOptions, "signal"> = {}): Promise<boolean> {
    checkOptionNames(options, ["signal"]);
    try {
      await new Call(this.#transport, "ping", "", options).complete();
      return true;
    } catch (error) {
      if (error instanceof TightwireError) return false;
      throw error;
    }
  }

  /**
   * Waits until the queries of aborted calls have been told to stop. Node's client then closes each
   * connection as soon as no call uses it. A later call opens a new one.
   */
  close(): Promise<void> {
    return this.#transport.close();
  }
}

/** The connections of a `fetch` are its own, so there are none to close. */
function connectionsOf(send: Fetch = (...request) => fetch(...request)): Connections {
  // A browser ignores our Accept-Encoding, and a server that encodes its blocks once more sends
  // errors without their text. With a Range, which a POST ignores, browsers ask for no encoding.
  const unencoded: Fetch = (url, request) =>
    send(url, { ...request, headers: { range: "bytes=0-", ...request.headers } });
  return { fetch: unencoded as Fetch<Body>, close: () => undefined };
}

function pick<Options extends object>(
  options: Options,
  names: readonly (keyof Options & string)[],
): Arguments {
  const picked = Object.fromEntries(names.map((name) => [name, options[name]]));
  return toOptions(picked as Options, names);
}

function asText(address: string | URL | undefined): string | undefined {
  return address instanceof URL ? address.href : address;
}
