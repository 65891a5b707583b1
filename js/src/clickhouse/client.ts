// The ClickHouse client.

import {
  type Bytes,
  checkOptionNames,
  copyBytes,
  invalid,
  toBytes,
  toOptions,
  wrongType,
} from "../arguments.js";
import { call, State } from "../backend.js";
import type { Arguments } from "../operations/plain.js";
import { compressBody } from "./client/body.js";
import { run, type Transport } from "./client/transport.js";
import type {
  ClientOptions,
  InsertData,
  InsertOptions,
  InsertResult,
  QueryOptions,
  Settings,
} from "./client/types.js";
import { Compressor } from "./coders.js";
import { COMPRESS_OPTIONS, type CompressOptions, DEFAULT_BLOCK_SIZE } from "./options.js";

export type { ClientOptions, InsertData, InsertOptions, InsertResult, QueryOptions, Settings };

const QUERY_OPTIONS = ["settings", "signal"];
const ENDPOINT_OPTIONS = ["user", "password", "database", "retries", "maxOutput"] as const;
const HOST_OPTIONS = ["url", "timeout", "settings", "maxBody", "fetch"];
const VERSION_QUERY = "SELECT version()";

/** Sends bytes to ClickHouse and takes bytes back, in its own compressed blocks. */
export class Client {
  /** The server's address, without credentials. */
  readonly url: string;
  readonly #endpoint: Arguments;
  readonly #transport: Transport;
  readonly #settings: string[];
  readonly #compression: CompressOptions;
  readonly #maxBody: number;
  #version: Bytes | undefined;

  constructor(options: ClientOptions) {
    checkOptionNames(options, [...HOST_OPTIONS, ...ENDPOINT_OPTIONS, ...COMPRESS_OPTIONS]);
    const url = options.url instanceof URL ? options.url.href : options.url;
    this.#endpoint = { ...pick(options, ENDPOINT_OPTIONS), ...pick({ url }, ["url"]) };
    const { address, authorization } = call("http.describe", this.#endpoint);
    this.url = address;
    this.#settings = asText(options.settings);
    this.#compression = pick(options, COMPRESS_OPTIONS);
    new Compressor(this.#compression).free(); // A bad option should fail here, not in an insert.
    this.#maxBody = positive("maxBody", options.maxBody ?? 1 << 30);
    const send = options.fetch ?? ((...request) => fetch(...request));
    if (typeof send !== "function") throw wrongType("fetch", "a function", send);
    this.#transport = {
      fetch: send,
      // Blocks gain nothing from gzip. A browser asks for it all the same.
      headers: { "accept-encoding": "identity", ...(authorization && { authorization }) },
      timeout: positive("timeout", options.timeout ?? 300_000),
    };
  }

  /**
   * Runs `query`, such as `INSERT INTO t FORMAT JSONEachRow`, with `data` as its rows. All of it is
   * read and compressed before any is sent. A failure that may have stored rows is
   * `OUTCOME_UNKNOWN`.
   */
  async insert(
    query: string,
    data: InsertData,
    options: InsertOptions = {},
  ): Promise<InsertResult> {
    checkOptionNames(options, [...QUERY_OPTIONS, "dedupToken"]);
    const { signal } = options;
    const request = this.#request("insert", query, options);
    try {
      const { body, rawBytes } = await compressBody(data, this.#compression, this.#maxBody, signal);
      await whole(run(this.#transport, request, body, signal));
      const blocks = Math.ceil(
        rawBytes / Number(this.#compression.blockSize ?? DEFAULT_BLOCK_SIZE),
      );
      const attempts = request.call("attempts");
      return { rawBytes, wireBytes: body.length, blocks, attempts };
    } finally {
      request.free();
    }
  }

  /** Runs any statement and gives its whole result, in the format that it names. */
  query(sql: string, options: QueryOptions = {}): Promise<Bytes> {
    return whole(this.#read("query", sql, options));
  }

  /**
   * Yields a result in chunks as it arrives. A chunk may end within a row. An error can come after
   * rows, so the result is whole only once the loop has ended.
   */
  stream(sql: string, options: QueryOptions = {}): AsyncGenerator<Bytes, void> {
    return this.#read("stream", sql, options);
  }

  /**
   * Closes the client's connections, each as soon as no call uses it. A later call opens a new one.
   * This does nothing where `fetch` owns the connections, as in a browser.
   */
  close(): Promise<void> {
    return Promise.resolve();
  }

  async *#read(kind: string, sql: string, options: QueryOptions): AsyncGenerator<Bytes, void> {
    checkOptionNames(options, QUERY_OPTIONS);
    const request = this.#request(kind, sql, options);
    try {
      if (request.call("needsVersion")) {
        const version = this.#version ?? (await this.#askVersion(options.signal));
        request.call("negotiate", { version });
        this.#version = version;
      }
      yield* this.#post(request, sql, options.signal);
    } finally {
      request.free();
    }
  }

  async #askVersion(signal?: AbortSignal): Promise<Bytes> {
    const args = { ...this.#endpoint, kind: "query", sql: VERSION_QUERY, settings: [] };
    const request = new State("http.Call", args);
    try {
      return await whole(this.#post(request, VERSION_QUERY, signal));
    } finally {
      request.free();
    }
  }

  #post(
    request: State<"http.Call">,
    sql: string,
    signal?: AbortSignal,
  ): AsyncGenerator<Bytes, void> {
    return run(this.#transport, request, toBytes(sql) as Uint8Array<ArrayBuffer>, signal);
  }

  #request(kind: string, sql: string, options: InsertOptions): State<"http.Call"> {
    if (typeof sql !== "string") throw wrongType("the query", "a string", sql);
    const settings = [...this.#settings, ...asText(options.settings)];
    const token = pick(options, ["dedupToken"]);
    return new State("http.Call", { ...this.#endpoint, ...token, kind, sql, settings });
  }
}

/** The result of a call that gives its rows in one piece, or none. */
async function whole(rows: AsyncIterable<Bytes>): Promise<Bytes> {
  let result = copyBytes(new Uint8Array());
  for await (const all of rows) result = all;
  return result;
}

function pick<Options extends object>(
  options: Options,
  names: readonly (keyof Options & string)[],
): Arguments {
  const picked = Object.fromEntries(names.map((name) => [name, options[name]]));
  return toOptions(picked as Options, names);
}

/** Names and values in turn. */
function asText(settings: Settings | undefined): string[] {
  if (settings === undefined) return [];
  if (Object.prototype.toString.call(settings) !== "[object Object]") {
    throw wrongType("settings", "an object", settings);
  }
  return Object.entries(settings).flatMap(([name, value]) => {
    if (value === undefined) return [];
    if (typeof value === "boolean") return [name, value ? "1" : "0"];
    if (["string", "number", "bigint"].includes(typeof value)) return [name, String(value)];
    throw wrongType(`setting ${name}`, "a string, a number or a boolean", value);
  });
}

function positive(name: string, value: number): number {
  if (typeof value !== "number") throw wrongType(name, "a number", value);
  if (!(value > 0)) throw invalid(`${name} must be above 0, found ${value}`);
  return value;
}
