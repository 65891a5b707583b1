// What the client takes and gives.

import type { Input } from "../../arguments.js";
import type { CompressOptions } from "../options.js";

/** ClickHouse's settings, by their own names. */
export type Settings = Readonly<Record<string, string | number | bigint | boolean | undefined>>;

/** Rows in the format that the INSERT names: whole, as a file, or in chunks. */
export type InsertData =
  | Input
  | Blob
  | ReadableStream<Input>
  | Iterable<Input>
  | AsyncIterable<Input>
  | { createReadStream(): AsyncIterable<Input> };

/** As much of `fetch` as the client uses. */
export type Fetch = (
  url: string,
  request: {
    method: "POST";
    headers: Record<string, string>;
    body: Uint8Array<ArrayBuffer>;
    redirect: "manual";
    signal: AbortSignal;
  },
) => Promise<Pick<Response, "status" | "headers" | "body">>;

export interface ClientOptions extends CompressOptions {
  /** Such as `http://localhost:8123`. */
  url: string | URL;
  user?: string | undefined;
  password?: string | undefined;
  database?: string | undefined;
  /** The milliseconds to wait for a reply to begin, and for each part of it. 300,000 if unset. */
  timeout?: number | undefined;
  /** How many attempts may follow the first. 3 if unset. */
  retries?: number | undefined;
  /** For every call. */
  settings?: Settings | undefined;
  /** The most bytes in a query's result, or in one block of a stream. 1 GiB if unset. */
  maxOutput?: number | undefined;
  /** The most compressed bytes in an insert, which wait in memory. 1 GiB if unset. */
  maxBody?: number | undefined;
  /** In place of the client's own. It must not retry or follow redirects. */
  fetch?: Fetch | undefined;
}

export interface QueryOptions {
  /** These win over the client's. */
  settings?: Settings | undefined;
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

/** What a stored insert took. The bytes are those of one attempt. */
export interface InsertResult {
  rawBytes: number;
  wireBytes: number;
  blocks: number;
  attempts: number;
}
