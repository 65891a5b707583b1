// The client's calls for rows, made of its calls for bytes.

import { type Bytes, checkOptionNames, typeName, wrongType } from "../../arguments.js";
import { call, State } from "../../backend.js";
import type {
  InsertData,
  InsertOptions,
  InsertResult,
  QueryOptions,
  Settings,
} from "../client/types.js";
import { abortable, TimeSlice } from "../client/waiting.js";
import { appendRows, DECODE_OPTIONS, RowDecoder } from "./read/decoder.js";
import type { DecodeOptions, InputRow } from "./values.js";
import { isIterable, RowEncoder } from "./write/encoder.js";

export interface InsertRowsOptions extends Omit<InsertOptions, "params"> {
  /** The columns that the rows have, in the order of an array's values. The default is all. */
  columns?: readonly string[] | undefined;
}

export interface QueryRowsOptions extends QueryOptions, DecodeOptions {}

export type InputRows = Iterable<InputRow> | AsyncIterable<InputRow>;

/** As much of the client as rows need. */
interface ByteCalls {
  insert(query: string, data: InsertData, options: InsertOptions): Promise<InsertResult>;
  query(sql: string, options: QueryOptions): Promise<Bytes>;
  stream(sql: string, options: QueryOptions): AsyncIterable<Bytes>;
}

/** A whole result is decoded in slices of this size, so that Rust never holds a copy of it all. */
const SLICE_BYTES = 1 << 20;

export class RowCalls {
  #serverZone: string | undefined;

  constructor(
    private readonly client: ByteCalls,
    private readonly maxOutput: number | undefined,
  ) {}

  async insert(name: string, rows: InputRows, options: InsertRowsOptions): Promise<InsertResult> {
    checkOptionNames(options, ["columns", "dedupToken", "settings", "signal"]);
    const { columns, ...insertOptions } = options;
    const { settings, signal } = options;
    if (typeof name !== "string") throw wrongType("table", "a string", name);
    if (!isIterable(rows) && !(Symbol.asyncIterator in Object(rows))) {
      throw wrongType("rows", "an iterable of rows", rows);
    }
    if (columns !== undefined && !Array.isArray(columns))
      throw wrongType("columns", "an array", columns);

    const query = call("rows.describeQuery", { table: name });
    const description = await this.client.query(query, { settings, signal });
    const table = new State("rows.Table", { table: name, description, columns });
    try {
      const described = table.call("describe");
      const zone = described.usesServerZone ? await this.#askServerZone(options) : "UTC";
      const encoder = new RowEncoder(table, described, zone, null);
      const blocks = isIterable(rows) ? encoder.blocks(rows) : encoder.blocksAsync(rows);
      try {
        // The first block decides how missing keys are sent, and with that a setting.
        const first = await abortable(blocks.next(), signal);
        const guarded = withSettings(insertOptions, encoder.settings);
        return await this.client.insert(described.statement, resume(first, blocks), guarded);
      } finally {
        // This is not awaited, because a source that has stalled would never answer.
        Promise.resolve(blocks.return()).catch(() => undefined);
      }
    } finally {
      table.free();
    }
  }

  async query(sql: string, options: QueryRowsOptions): Promise<unknown[]> {
    const [decoder, queryOptions] = this.#prepareRead(options);
    try {
      const native = await this.client.query(sql, queryOptions);
      const [rows, slice] = [[] as unknown[], new TimeSlice()];
      for (let at = 0; at < native.length; at += SLICE_BYTES) {
        decoder.push(native.subarray(at, at + SLICE_BYTES));
        if (at + SLICE_BYTES >= native.length) decoder.end();
        for (const block of decoder.blocks()) appendRows(rows, block);
        await slice.renewIfOver();
        options.signal?.throwIfAborted();
      }
      return rows;
    } finally {
      decoder.free();
    }
  }

  async *stream(sql: string, options: QueryRowsOptions): AsyncGenerator<unknown, void> {
    const [decoder, queryOptions] = this.#prepareRead(options);
    try {
      for await (const { length, rowAt } of decoder.blocksOf(
        this.client.stream(sql, queryOptions),
      )) {
        for (let row = 0; row < length; row++) {
          options.signal?.throwIfAborted();
          yield rowAt(row);
        }
      }
    } finally {
      decoder.free();
    }
  }

  #prepareRead(options: QueryRowsOptions): [RowDecoder, QueryOptions] {
    checkOptionNames(options, [...DECODE_OPTIONS, "params", "settings", "signal"]);
    const { tuples, exact, ...queryOptions } = options;
    const decoder = new RowDecoder({ tuples, exact }, this.maxOutput);
    return [decoder, withSettings(queryOptions, call("rows.queries").readParameters)];
  }

  /** The reply's header has the zone too, but a browser may not be allowed to see it. */
  async #askServerZone({ settings, signal }: QueryOptions): Promise<string> {
    // A call's own settings may set `session_timezone`, so that answer is not kept.
    if (!settings && this.#serverZone) return this.#serverZone;
    const reply = await this.client.query(call("rows.queries").serverZone, { settings, signal });
    const zone = new TextDecoder().decode(reply).trim();
    if (!settings) this.#serverZone = zone;
    return zone;
  }
}

async function* resume<Item>(
  first: IteratorResult<Item, void>,
  rest: Iterable<Item> | AsyncIterable<Item>,
): AsyncIterable<Item> {
  if (!first.done) yield first.value;
  yield* rest;
}

/** Adds settings that win over the caller's. */
function withSettings<Options extends QueryOptions>(options: Options, added: Settings): Options {
  const { settings = {} } = options;
  // The client names the mistake in anything but an object.
  return typeName(settings) === "Object"
    ? { ...options, settings: { ...settings, ...added } }
    : options;
}
