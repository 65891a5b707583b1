// Where an inserter's rows become bytes: as Native, or as the user has serialised them.

import { type Input, toBytes, toOptions, typeName } from "../../arguments.js";
import { call } from "../../backend.js";
import { TightwireError } from "../../error.js";
import type { Columns, Table } from "../rows/tables.js";
import { ByteSink, Strings } from "../rows/write/buffers.js";
import { describe, LONE_SURROGATE } from "../rows/write/context.js";
import { RowEncoder } from "../rows/write/encoder.js";

export interface RowBuffer {
  readonly statement: string;
  /** About how many bytes the rows since the last chunk take. */
  readonly byteSize: number;
  /** If this throws, nothing of the row is left. */
  add(row: unknown): void;
  /** Empties the buffer. The chunks of a batch, joined, are its insert's data. */
  takeChunk(): Uint8Array;
  /** Follows a batch's last chunk, and gives the settings that its insert needs. */
  endBatch(): Record<string, string>;
  /** Throws if the table no longer takes the rows as they were meant. */
  checkTable?(): Promise<void>;
  free(): void;
}

export class NativeRows implements RowBuffer {
  readonly statement: string;
  readonly #table: Table;
  readonly #encoder: RowEncoder;

  constructor(table: Table) {
    const { state, description, serverZone } = (this.#table = table);
    this.statement = description.statement;
    const options = { serverZone, nullAsDefault: null, isEager: true };
    this.#encoder = new RowEncoder(state, description, options);
  }

  get byteSize(): number {
    return this.#encoder.byteSize;
  }

  add(row: unknown): void {
    this.#encoder.addOrDiscard(row);
  }

  takeChunk(): Uint8Array {
    return this.#encoder.takeBlock();
  }

  endBatch(): Record<string, string> {
    const { settings } = this.#encoder;
    this.#encoder.restart();
    return settings;
  }

  checkTable(): Promise<void> {
    return this.#table.checkUnchanged();
  }

  free(): void {
    this.#table.state.free();
  }
}

const [LINE_END, SPACE, BACKSLASH, DELETE] = [0x0a, 0x20, 0x5c, 0x7f];

export class SerialisedRows implements RowBuffer {
  readonly statement: string;
  readonly #format: string;
  readonly #isText: boolean;
  readonly #settings: Record<string, string>;
  readonly #pieces = new Strings(() => new ByteSink());
  /** The number of the row that is being added. */
  #row = -1;

  constructor(table: string, format: string, columns: Columns) {
    const found = call("rows.format", { ...toOptions({ format }, ["format"]), table, columns });
    this.statement = found.statement;
    this.#format = format;
    this.#isText = found.isText;
    this.#settings = found.settings;
  }

  get byteSize(): number {
    return this.#pieces.byteSize;
  }

  add(row: unknown): void {
    this.#row++;
    if (typeof row === "string" && this.#isText) this.#addText(row);
    else this.#addBytes(this.#bytesOf(row));
  }

  takeChunk(): Uint8Array {
    const [, bytes] = this.#pieces.take();
    return bytes.slice();
  }

  endBatch(): Record<string, string> {
    return this.#settings;
  }

  free(): void {}

  #addText(text: string): void {
    const last = text.charCodeAt(text.length - 1);
    if (!text.isWellFormed()) throw this.#refusal(`it is ${LONE_SURROGATE}`);
    if (!isPlain(text.charCodeAt(0), text.charCodeAt(text.length - 2), last)) {
      return this.#addFramed(toBytes(text));
    }
    this.#pieces.pushText(text);
    if (last !== LINE_END) this.#pieces.pushText("\n");
  }

  #addBytes(bytes: Uint8Array): void {
    const [{ length }, isText] = [bytes, this.#isText];
    if (length === 0 || (isText && !isPlain(bytes[0]!, bytes[length - 2], bytes[length - 1]!))) {
      return this.#addFramed(bytes);
    }
    this.#pieces.pushBytes(bytes);
    if (isText && bytes[length - 1] !== LINE_END) this.#pieces.pushBytes(LINE_END_BYTES);
  }

  /** Leaves an unusual row to the core, which trims it, ends it or refuses it. */
  #addFramed(bytes: Uint8Array): void {
    for (const piece of call("rows.frame", { format: this.#format, bytes, row: this.#row })) {
      this.#pieces.pushBytes(piece);
    }
  }

  #bytesOf(row: unknown): Uint8Array {
    // `toBytes` makes a new view, which is slow. An empty row needs its check for a lost buffer.
    if (row instanceof Uint8Array && row.length > 0) return row;
    if (ArrayBuffer.isView(row) || typeName(row).endsWith("ArrayBuffer")) {
      return toBytes(row as Input, "the row");
    }
    const expected = this.#isText ? "bytes or a string" : "bytes";
    throw this.#refusal(`expected ${expected} in ${this.#format}, found ${describe(row)}`);
  }

  #refusal(problem: string): TightwireError {
    return new TightwireError("INVALID_ROW", `row ${this.#row}: ${problem}`, { row: this.#row });
  }
}

const LINE_END_BYTES = Uint8Array.of(LINE_END);

/** Whether a row of text with these characters needs nothing but perhaps its line end. */
function isPlain(first: number, lastButOne: number | undefined, last: number): boolean {
  return first > SPACE && first < DELETE && lastButOne !== BACKSLASH && last !== BACKSLASH;
}
