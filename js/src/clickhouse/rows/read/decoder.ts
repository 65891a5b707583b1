// Rows from a stream of Native blocks.

import { checkOptionNames, type Input, invalid, toBytes, wrongType } from "../../../arguments.js";
import { State } from "../../../backend.js";
import type { BlockHead, ColumnData } from "../../../operations/rows.js";
import type { TimeSlice } from "../../client/waiting.js";
import type { DecodeOptions, RowFor } from "../values.js";
import { arrays, type Getter, getterOf, objects } from "./columns.js";

export const DECODE_OPTIONS = ["tuples", "exact"];

// Above these sizes, parsing a block and converting a column leave the event loop. A column's
// values may each become text, which costs far more for a byte than parsing does.
const LARGE_BLOCK = 2 << 20;
const LARGE_COLUMN = 64 << 10;

/** A block whose rows are made one at a time, so that a stream holds few of them. */
export interface Block {
  length: number;
  rowAt: Getter;
}

export class RowDecoder {
  readonly #reader: State<"rows.NativeReader">;
  readonly #tuples: boolean;
  readonly #exact: boolean;
  /** About how many bytes of the next block have arrived. */
  #blockBytes = 0;

  constructor(options: DecodeOptions, maxOutput?: number) {
    this.#tuples = flag("tuples", options.tuples);
    this.#exact = flag("exact", options.exact);
    this.#reader = new State("rows.NativeReader", { maxOutput });
  }

  free(): void {
    this.#reader.free();
  }

  /** Yields the blocks of a stream that is all in `data`. */
  *blocksIn(data: Uint8Array): Iterable<Block> {
    this.#reader.call("push", { chunk: data });
    this.#reader.call("end");
    for (let head; (head = this.#reader.call("nextBlock"));) {
      const take = (index: number) =>
        this.#reader.call("takeColumn", { index, exact: this.#exact });
      yield this.#blockOf(
        head,
        head.sizes.map((_, index) => take(index)),
      );
    }
  }

  /** Yields each block of a stream as soon as it has arrived, and shares the event loop. */
  async *blocksOf(
    chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
    slice: TimeSlice,
  ): AsyncIterable<Block> {
    for await (const chunk of chunks) {
      this.#reader.call("push", { chunk });
      this.#blockBytes += chunk.length;
      yield* this.#arrivedBlocks(slice);
    }
    this.#reader.call("end");
    yield* this.#arrivedBlocks(slice);
  }

  async *#arrivedBlocks(slice: TimeSlice): AsyncIterable<Block> {
    const reader = this.#reader;
    for (;;) {
      await slice.renewIfOver();
      const isLarge = this.#blockBytes > LARGE_BLOCK;
      const head = isLarge ? await reader.callAsync("nextBlock") : reader.call("nextBlock");
      if (!head) return;
      this.#blockBytes = 0;
      const columns = [];
      for (const [index, size] of head.sizes.entries()) {
        const args = { index, exact: this.#exact };
        if (size > LARGE_COLUMN) columns.push(await reader.callAsync("takeColumn", args));
        else columns.push(reader.call("takeColumn", args));
        await slice.renewIfOver();
      }
      yield this.#blockOf(head, columns);
    }
  }

  #blockOf({ rows, names }: BlockHead, columns: ColumnData[]): Block {
    const getters = columns.map((column) => getterOf(column, this.#exact));
    if (this.#tuples) return { length: rows, rowAt: arrays(getters) };
    if (new Set(names).size < names.length) {
      throw invalid("two columns have the same name: rename one, or pass tuples: true");
    }
    return { length: rows, rowAt: objects(names, getters) };
  }
}

/** Adds the rows of a block from `start` up to `end` to `rows`. */
export function appendRows(rows: unknown[], block: Block, start = 0, end = Infinity): void {
  const [{ rowAt }, last] = [block, Math.min(end, block.length)];
  for (let row = start; row < last; row++) rows.push(rowAt(row));
}

/** Reads the rows in `data`, which is in the format Native and not compressed. */
export function decodeRows<const Options extends DecodeOptions = DecodeOptions>(
  data: Input,
  options?: Options,
): RowFor<Options>[] {
  checkOptionNames(options ?? {}, DECODE_OPTIONS);
  const decoder = new RowDecoder(options ?? {}, Infinity);
  const rows: RowFor<Options>[] = [];
  try {
    for (const block of decoder.blocksIn(toBytes(data))) appendRows(rows, block);
    return rows;
  } finally {
    decoder.free();
  }
}

function flag(name: string, value: unknown = false): boolean {
  if (typeof value !== "boolean") throw wrongType(name, "a boolean", value);
  return value;
}
