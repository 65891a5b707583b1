// What the client takes and returns.

import type { Input } from "../../arguments.js";
import type { TightwireError } from "../../error.js";
import type { ForwardProxy } from "../../operations/http.js";
import type { CompressOptions } from "../options.js";

/** ClickHouse's settings, by their own names. */
export type Settings = Readonly<Record<string, string | number | bigint | boolean | undefined>>;

/** Settings in which `role` may be an array of several roles. */
export type SettingsWithRoles = Readonly<Record<string, Settings[string] | readonly string[]>>;

/** The value for a placeholder such as `{name:Type}`. An array also fits a tuple. */
export type Param =
  | null
  | boolean
  | number
  | bigint
  | string
  | Date
  | ArrayBuffer
  | ArrayBufferView
  | readonly Param[]
  | ReadonlySet<Param>
  | ReadonlyMap<Param, Param>
  | { readonly [key: string]: Param };

/** Values by the names of their placeholders. */
export type Params = Readonly<Record<string, Param | undefined>>;

/**
 * Rows in the format that the INSERT names: whole, as a file, or in chunks. A `File` or a
 * `fs.ReadStream` whose name ends in `.gz` is read through gzip.
 */
export type InsertData =
  | Input
  | Blob
  | ReadableStream<Input>
  | Iterable<Input>
  | AsyncIterable<Input>
  | { createReadStream(): AsyncIterable<Input> };

/** The part of `fetch` that the client uses. */
export type Fetch<Content = Uint8Array<ArrayBuffer>> = (
  url: string,
  request: {
    method: "POST";
    headers: Record<string, string>;
    body: Content;
    redirect: "manual";
    signal: AbortSignal;
  },
) => Promise<Pick<Response, "status" | "headers" | "body">>;

/** A temporary file in which a large body waits. */
export interface Spool {
  readonly length: number;
  append(bytes: Uint8Array): Promise<void>;
  /** Reads it from the start. Every attempt does so anew. */
  chunks(): AsyncIterable<Uint8Array>;
  close(): Promise<void>;
}

export type Body = Uint8Array<ArrayBuffer> | Spool;

/** How a client's requests travel. */
export interface Connections {
  fetch: Fetch<Body>;
  /** Gives nothing if no file can be made. Without this, `fetch` is only ever given bytes. */
  openSpool?: () => Promise<Spool | undefined>;
  close(): void;
}

/** A runtime that opens connections itself, and so can use a proxy. */
export interface Host {
  proxy: string | URL | undefined;
  connect(proxy: ForwardProxy | null): Connections;
}

export interface ClientOptions extends CompressOptions {
  /** Such as `http://localhost:8123`. */
  url: string | URL;
  user?: string | undefined;
  password?: string | undefined;
  /** A bearer token, in place of `user` and `password`. */
  token?: string | undefined;
  /** Added to every request. */
  headers?: Readonly<Record<string, string | undefined>> | undefined;
  database?: string | undefined;
  /** The milliseconds to wait for a reply to begin, and for each part of it. 300,000 if unset. */
  timeout?: number | undefined;
  /** How many attempts may follow the first. 3 if unset. */
  retries?: number | undefined;
  /** Allows more attempts than `retries`, until the waits add up to this many milliseconds. */
  retryFor?: number | undefined;
  /** Runs before each wait of `delay` milliseconds for a retry. If it throws, the call ends. */
  onRetry?: ((error: TightwireError, delay: number) => unknown) | undefined;
  /** The settings of every call. */
  settings?: SettingsWithRoles | undefined;
  /** The most bytes in a query's result, or in one block of a stream. 1 GiB if unset. */
  maxOutput?: number | undefined;
  /** The most compressed bytes in an insert. 1 GiB if unset. */
  maxBody?: number | undefined;
  /** Replaces the client's own `fetch`. It must not retry or follow redirects. */
  fetch?: Fetch | undefined;
}

export interface QueryOptions {
  /** The values for the statement's placeholders. The server binds them. */
  params?: Params | undefined;
  /** These override the client's. */
  settings?: SettingsWithRoles | undefined;
  /** Ends the call with the signal's reason. What was already sent may still be stored. */
  signal?: AbortSignal | undefined;
}

export interface InsertOptions extends QueryOptions {
  /**
   * Allows a retry after a failure that may have stored rows. Pass one only if the table
   * deduplicates, and never the same one for other data.
   */
  dedupToken?: string | undefined;
}

/** Describes an insert that was stored. The byte counts are those of one attempt. */
export interface InsertResult {
  rawBytes: number;
  wireBytes: number;
  blocks: number;
  attempts: number;
  /** The server's count, which includes rows written by materialized views. Null if it gave none. */
  writtenRows: number | null;
  /**
   * The id under which the server logs the insert. It is not enumerable, so that the results of
   * equal inserts are deeply equal.
   */
  queryId: string;
}
