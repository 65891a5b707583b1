// The growing buffers that a column's values are written to.

/// <reference lib="es2024.string" />

import type { Buffers } from "../../../operations/rows.js";

const encoder = new TextEncoder();

/** Strings are joined up to this length and then encoded together, which is far quicker. */
const RUN_LENGTH = 8192;

/** Marks a length that counts bytes. Any other counts the UTF-16 units of a string. */
const IN_BYTES = 2 ** 31;

export class ByteSink {
  bytes = new Uint8Array(256);
  view = new DataView(this.bytes.buffer);
  length = 0;
  /** At least so many more bytes are waiting to be written. */
  owed = 0;

  /** Adds `count` bytes of any content, and returns where they start. It may replace `view`. */
  extend(count: number): number {
    const start = this.length;
    if (start + count > this.bytes.length) this.#grow(start + count);
    this.length = start + count;
    return start;
  }

  pushUint8(value: number): void {
    const at = this.extend(1);
    this.bytes[at] = value;
  }

  pushUint32(value: number): void {
    const at = this.extend(4);
    this.view.setUint32(at, value, true);
  }

  pushFloat64(value: number): void {
    const at = this.extend(8);
    this.view.setFloat64(at, value, true);
  }

  pushBytes(bytes: Uint8Array): void {
    const at = this.extend(bytes.length);
    this.bytes.set(bytes, at);
  }

  uint32At(index: number): number {
    return this.view.getUint32(4 * index, true);
  }

  /** Empties the sink. The result is a view, which the next write changes. */
  take(): Uint8Array {
    const taken = this.bytes.subarray(0, this.length);
    this.length = 0;
    return taken;
  }

  #grow(needed: number): void {
    const larger = new Uint8Array(Math.max(needed, 2 * this.bytes.length));
    larger.set(this.bytes.subarray(0, this.length));
    this.bytes = larger;
    this.view = new DataView(larger.buffer);
  }
}

/** Where each array ends, after a leading 0. */
export class Offsets {
  /** The end of the last row. */
  end = 0;

  constructor(private readonly sink: ByteSink) {
    sink.pushUint32(0);
  }

  /** Ends a row that has `count` items. */
  push(count: number): void {
    this.sink.pushUint32((this.end += count));
  }

  truncate(rows: number): void {
    this.sink.length = 4 * (rows + 1);
    this.end = this.sink.uint32At(rows);
  }

  take(): Uint8Array {
    const taken = this.sink.take();
    this.truncate(0);
    return taken;
  }
}

/** Strings as their lengths and their UTF-8. Rust works out where each one ends. */
export class Strings {
  readonly #lengths: ByteSink;
  readonly #sink: ByteSink;
  /** The strings that are not encoded yet. */
  #run = "";

  constructor(newSink: () => ByteSink) {
    this.#lengths = newSink();
    this.#sink = newSink();
  }

  /** The bytes of the strings, counting one for each UTF-16 unit that is not encoded yet. */
  get byteSize(): number {
    return this.#sink.length + this.#sink.owed;
  }

  /** Adds a string. Returns false, and adds nothing, if UTF-8 cannot express it. */
  pushText(text: string): boolean {
    if (!text.isWellFormed()) return false;
    const { length } = text;
    this.#run += text;
    this.#lengths.pushUint32(length);
    if ((this.#sink.owed += length) >= RUN_LENGTH) this.#encodeRun();
    return true;
  }

  pushBytes(bytes: Uint8Array): void {
    this.#encodeRun();
    this.#sink.pushBytes(bytes);
    this.#lengths.pushUint32(IN_BYTES + bytes.length);
  }

  truncate(rows: number): void {
    const sink = this.#sink;
    for (let row = this.#lengths.length / 4 - 1; row >= rows; row--) {
      const length = this.#lengths.uint32At(row);
      if (length >= IN_BYTES) sink.length -= length - IN_BYTES;
      // A string is either all in the run or all in the sink, and the run has the later ones.
      else if (sink.owed > 0) this.#run = this.#run.slice(0, (sink.owed -= length));
      else sink.length = startOfLast(length, sink);
    }
    this.#lengths.length = 4 * rows;
  }

  take(): [lengths: Uint8Array, bytes: Uint8Array] {
    this.#encodeRun();
    return [this.#lengths.take(), this.#sink.take()];
  }

  #encodeRun(): void {
    const sink = this.#sink;
    if (sink.owed === 0) return;
    const start = sink.extend(3 * sink.owed);
    const { written } = encoder.encodeInto(this.#run, sink.bytes.subarray(start, sink.length));
    [sink.length, sink.owed, this.#run] = [start + written, 0, ""];
  }
}

/** Where the last `units` UTF-16 units of a sink's UTF-8 start. */
function startOfLast(units: number, { bytes, length }: ByteSink): number {
  let at = length;
  while (units > 0) {
    const byte = bytes[--at]!;
    const startsCharacter = (byte & 0xc0) !== 0x80;
    if (startsCharacter) units -= byte >= 0xf0 ? 2 : 1;
  }
  return at;
}

/** Writes the values of one column. */
export interface Writer {
  /** Adds a value, or throws `INVALID_ROW`. After an error the writer must be truncated. */
  push: (value: unknown) => void;
  /** Adds the type's own default. */
  pushDefault: () => void;
  /** Keeps the first `rows` values. */
  truncate: (rows: number) => void;
  /** Moves the values to `buffers`, in the order in which js/glue/src/rows/buffers.rs reads them. */
  take: (buffers: Buffers) => void;
}
