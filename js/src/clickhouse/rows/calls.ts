// The client's calls for rows, made of its calls for bytes.

import { type Bytes, checkOptionNames, typeName, wrongType } from "../../arguments.js";
import { call } from "../../backend.js";
import { piecesOf } from "../client/join.js";
import type {
  InsertData,
  InsertOptions,
  InsertResult,
  QueryOptions,
  Settings,
} from "../client/types.js";
import { abortable, ROWS_PER_CLOCK_CHECK, TimeSlice } from "../client/waiting.js";
import { appendRows, DECODE_OPTIONS, RowDecoder } from "./read/decoder.js";
import { checkTarget, type Tables } from "./tables.js";
import type { DecodeOptions, InputRows } from "./values.js";
import { isIterable, RowEncoder } from "./write/encoder.js";

export interface InsertRowsOptions extends Omit<InsertOptions, "params"> {
  /** The columns that the rows have, in the order of an array's values. The default is all. */
  columns?: readonly string[] | undefined;
}

export interface QueryRowsOptions extends QueryOptions, DecodeOptions {}

/** As much of the client as rows need. */
interface ByteCalls {
  insert(query: string, data: InsertData, options: InsertOptions): Promise<InsertResult>;
  query(sql: string, options: QueryOptions): Promise<Bytes>;
  stream(sql: string, options: QueryOptions): AsyncIterable<Bytes>;
}

export class RowCalls {
  constructor(
    private readonly client: ByteCalls,
    private readonly tables: Tables,
    private readonly maxOutput: number | undefined,
  ) {}

  async insert(name: string, rows: InputRows, options: InsertRowsOptions): Promise<InsertResult> {
    checkOptionNames(options, ["columns", "dedupToken", "settings", "signal"]);
    const { columns, ...insertOptions } = options;
    const { settings, signal } = options;
    checkTarget(name, columns);
    if (!isIterable(rows) && !(Symbol.asyncIterator in Object(rows))) {
      throw wrongType("rows", "an iterable of rows", rows);
    }

    const table = await this.tables.describe(name, columns, { settings, signal });
    const { state, description, serverZone } = table;
    try {
      const encoding = { serverZone, nullAsDefault: null, isEager: false };
      const encoder = new RowEncoder(state, description, encoding);
      const blocks = encoder.blocksInSlices(rows);
      try {
        // The first block decides how missing keys are sent, and with that a setting.
        const first = await abortable(blocks.next(), signal);
        const guarded = withSettings(insertOptions, encoder.settings);
        return await this.client.insert(description.statement, resume(first, blocks), guarded);
      } finally {
        // This is not awaited, because a source that has stalled would never answer.
        blocks.return().catch(() => undefined);
      }
    } finally {
      state.free();
    }
  }

  async query(sql: string, options: QueryRowsOptions): Promise<unknown[]> {
    const [decoder, queryOptions] = this.#prepareRead(options);
    try {
      const native = await this.client.query(sql, queryOptions);
      const [rows, slice] = [[] as unknown[], new TimeSlice()];
      // In pieces, so that Rust never holds a copy of it all.
      for await (const block of decoder.blocksOf(piecesOf(native), slice)) {
        for (let row = 0; row < block.length; row += ROWS_PER_CLOCK_CHECK) {
          appendRows(rows, block, row, row + ROWS_PER_CLOCK_CHECK);
          if (slice.isOver) await slice.renewIfOver();
          options.signal?.throwIfAborted();
        }
      }
      return rows;
    } finally {
      decoder.free();
    }
  }

  async *stream(sql: string, options: QueryRowsOptions): AsyncGenerator<unknown, void> {
    const [decoder, queryOptions] = this.#prepareRead(options);
    try {
      const [chunks, slice] = [this.client.stream(sql, queryOptions), new TimeSlice()];
      for await (const { length, rowAt } of decoder.blocksOf(chunks, slice)) {
        for (let row = 0; row < length; row++) {
          if (row % ROWS_PER_CLOCK_CHECK === 0 && slice.isOver) await slice.renewIfOver();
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
}

async function* resume<Item>(
  first: IteratorResult<Item, void>,
  rest: AsyncIterable<Item>,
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
