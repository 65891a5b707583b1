// Rows into Native blocks.

import {
  type Bytes,
  checkOptionNames,
  joinBytes,
  toOptions,
  wrongType,
} from "../../../arguments.js";
import { State } from "../../../backend.js";
import { errorFrom, TightwireError } from "../../../error.js";
import type { Buffers, TableDescription } from "../../../operations/rows.js";
import { ROWS_PER_CLOCK_CHECK, TimeSlice } from "../../client/waiting.js";
import type { EncodeOptions, InputRow, InputRows } from "../values.js";
import { ByteSink, type Writer } from "./buffers.js";
import { Context, describe, isInvalidRow, isMap, isRecord } from "./context.js";
import { writerOf } from "./writers.js";

/** A block is written in one call, and one of this size keeps the event loop for a few ms. */
export const BLOCK_BYTES = 2 << 20;

interface EncoderOptions {
  /** The zone of a naive time whose column names none. */
  serverZone: string;
  /** Whether a missing key may be sent as NULL. With `null`, the first block decides. */
  nullAsDefault: false | null;
  /** Whether a bad row must fail as it is added. Otherwise it may fail with its block. */
  isEager: boolean;
}

export class RowEncoder {
  readonly #table: State<"rows.Table">;
  readonly #description: TableDescription;
  readonly #context: Context;
  readonly #names: string[];
  readonly #indexes: Map<string, number>;
  readonly #writers: Writer[];
  /** For each column, the last row that had a value for it. */
  readonly #filledIn: Float64Array;
  /** The row and the column of each cell that is left to a `DEFAULT`. */
  readonly #omitted = new ByteSink();
  /** The rows since the last block. */
  #rows = 0;
  #nullAsDefault: boolean | null;

  constructor(
    table: State<"rows.Table">,
    description: TableDescription,
    { serverZone, nullAsDefault, isEager }: EncoderOptions,
  ) {
    const { fields } = description;
    this.#nullAsDefault = nullAsDefault;
    this.#table = table;
    this.#description = description;
    this.#context = new Context(serverZone);
    this.#names = fields.map(({ name }) => name);
    this.#indexes = new Map(this.#names.map((name, index) => [name, index]));
    this.#writers = fields.map(({ type }) => writerOf(type, this.#context, isEager));
    this.#filledIn = new Float64Array(fields.length).fill(-1);
  }

  /** The settings to send the blocks under. They are final once the first block is made. */
  get settings(): Record<string, string> {
    const { settings, nullAsDefaultSettings } = this.#description;
    return this.#nullAsDefault ? { ...settings, ...nullAsDefaultSettings } : settings;
  }

  /** Lets the next block decide the settings anew, since it starts another insert. */
  restart(): void {
    this.#nullAsDefault = null;
  }

  /** About how many bytes the rows since the last block take. */
  get byteSize(): number {
    return this.#context.byteSize();
  }

  /** Yields the Native blocks of `rows`. The first bad row throws `INVALID_ROW`. */
  *blocks(rows: Iterable<InputRow>): Generator<Uint8Array, void> {
    for (const row of rows) if (this.#addOneOfMany(row) && this.#isFull) yield this.takeBlock();
    if (this.#rows > 0) yield this.takeBlock();
  }

  /** As `blocks`, and shares the event loop. */
  async *blocksInSlices(rows: InputRows): AsyncGenerator<Uint8Array, void> {
    const slice = new TimeSlice();
    if (isIterable(rows)) {
      for (const row of rows) {
        if (this.#addOneOfMany(row) && (this.#isFull || slice.isOver)) yield* this.#pause(slice);
      }
    } else {
      for await (const row of rows) {
        if (this.#addOneOfMany(row) && (this.#isFull || slice.isOver)) yield* this.#pause(slice);
      }
    }
    if (this.#rows > 0) yield this.takeBlock();
  }

  /** Adds a row to an eager encoder. If that throws, nothing of the row is left. */
  addOrDiscard(row: unknown): void {
    const omitted = this.#omitted.length;
    try {
      this.#add(row);
    } catch (error) {
      for (const writer of this.#writers) writer.truncate(this.#rows);
      this.#omitted.length = omitted;
      this.#context.row++;
      throw error;
    }
  }

  /** Moves the rows so far into Native blocks. */
  takeBlock(): Uint8Array {
    if (this.#rows === 0) return new Uint8Array();
    this.#context.settle();
    const [rows, buffers]: [number, Buffers] = [this.#rows, []];
    for (const writer of this.#writers) writer.take(buffers);
    this.#rows = 0;
    const block = {
      rows,
      buffers,
      omitted: this.#omitted.take(),
      nullAsDefault: this.#nullAsDefault,
    };
    const { native, nullAsDefault } = this.#table.call("write", block);
    this.#nullAsDefault = nullAsDefault;
    return native;
  }

  get #isFull(): boolean {
    return this.byteSize >= BLOCK_BYTES;
  }

  async *#pause(slice: TimeSlice): AsyncIterable<Uint8Array> {
    await slice.renewIfOver();
    if (this.#isFull) yield this.takeBlock();
  }

  /** Returns whether it is time to look at the size and the clock. */
  #addOneOfMany(row: unknown): boolean {
    try {
      this.#add(row);
    } catch (error) {
      // An earlier row may have a bad text that has not been converted yet.
      if (isInvalidRow(error)) this.#context.settle(error);
      throw error;
    }
    return this.#rows % ROWS_PER_CLOCK_CHECK === 0;
  }

  #add(row: unknown): void {
    if (Array.isArray(row)) this.#addArray(row);
    else this.#addObject(row);
    this.#context.row++;
    this.#rows++;
  }

  #addArray(values: readonly unknown[]): void {
    const { length } = values;
    if (length !== this.#description.positional) this.#checkRow({ width: length });
    let filled = 0;
    for (let index = 0; index < length; index++) filled += this.#fill(index, values[index]);
    if (filled < this.#names.length) this.#omitTheRest(undefined, filled);
  }

  #addObject(row: unknown): void {
    const object = isRecord(row) ? row : this.#asObject(row);
    const names = this.#names;
    let filled = 0;
    let index = 0;
    for (const key in object) {
      if (!Object.prototype.hasOwnProperty.call(object, key)) continue;
      // Most rows have their keys in the table's order, which spares the lookup.
      if (key !== names[index]) index = this.#indexes.get(key) ?? -1;
      if (index >= 0) filled += this.#fill(index, object[key]);
      else if (object[key] !== undefined) this.#checkRow({ key });
      index++;
    }
    if (filled < names.length) this.#omitTheRest(object, filled);
  }

  #asObject(row: unknown): Record<string, unknown> {
    if (isMap(row)) return Object.fromEntries(row) as Record<string, unknown>;
    const message = `row ${this.#context.row}: expected an object or an array, found ${describe(row)}`;
    throw new TightwireError("INVALID_ROW", message, { row: this.#context.row });
  }

  /** Writes one cell unless its value is `undefined`, and returns how many it wrote. */
  #fill(index: number, value: unknown): number {
    if (value === undefined) return 0;
    const context = this.#context;
    context.column = this.#names[index]!;
    this.#writers[index]!.push(value);
    this.#filledIn[index] = context.row;
    return 1;
  }

  #omitTheRest(object: Record<string, unknown> | undefined, filled: number): void {
    // A class may have a column as a getter, which is not among an instance's own keys.
    const instance =
      object && Object.getPrototypeOf(object) !== Object.prototype ? object : undefined;
    const { fields } = this.#description;
    for (let index = 0; index < fields.length; index++) {
      if (this.#filledIn[index] === this.#context.row) continue;
      const { name, hasDefault } = fields[index]!;
      if (instance && !(name in Object.prototype) && this.#fill(index, instance[name]) > 0) {
        filled++;
        continue;
      }
      this.#writers[index]!.pushDefault();
      if (!hasDefault) continue;
      this.#omitted.pushUint32(this.#rows);
      this.#omitted.pushUint32(index);
    }
    if (filled === 0) this.#checkRow({});
  }

  /** Throws the core's error for a row with this key or width, or with no values. */
  #checkRow(fault: { key?: string; width?: number }): void {
    const failure = this.#table.call("badRow", { ...fault, row: this.#context.row });
    if (failure) throw errorFrom(failure);
  }
}

/**
 * Writes rows in the format Native, not compressed. `structure` names the columns and their types,
 * as in `"id UInt32, name String"`.
 */
export function encodeRows(
  structure: string,
  rows: Iterable<InputRow>,
  options: EncodeOptions = {},
): Bytes {
  checkOptionNames(options, ["timezone"]);
  if (!isIterable(rows)) throw wrongType("rows", "an iterable of rows", rows);
  const table = new State("rows.Table", toOptions({ structure }, ["structure"]));
  try {
    const encoder = new RowEncoder(table, table.call("describe"), {
      serverZone: options.timezone ?? "UTC",
      nullAsDefault: false,
      isEager: false,
    });
    return joinBytes([...encoder.blocks(rows)]);
  } finally {
    table.free();
  }
}

export function isIterable(rows: unknown): rows is Iterable<InputRow> {
  return typeof rows === "object" && rows !== null && Symbol.iterator in rows;
}
