// Rows from a stream of Native blocks.

import { checkOptionNames, type Input, invalid, toBytes, wrongType } from "../../../arguments.js";
import { State } from "../../../backend.js";
import type { BlockData } from "../../../operations/rows.js";
import type { DecodeOptions, RowFor } from "../values.js";
import { arrays, type Getter, getterOf, objects } from "./columns.js";

export const DECODE_OPTIONS = ["tuples", "exact"];

/** A block whose rows are made one at a time, so that a stream holds few of them. */
export interface Block {
  length: number;
  rowAt: Getter;
}

export class RowDecoder {
  readonly #reader: State<"rows.NativeReader">;
  readonly #tuples: boolean;
  readonly #exact: boolean;

  constructor(options: DecodeOptions, maxOutput?: number) {
    this.#tuples = flag("tuples", options.tuples);
    this.#exact = flag("exact", options.exact);
    this.#reader = new State("rows.NativeReader", { maxOutput });
  }

  push(chunk: Uint8Array): void {
    this.#reader.call("push", { chunk });
  }

  /** Says that no more bytes will come. `blocks` then throws if the stream was cut inside one. */
  end(): void {
    this.#reader.call("end");
  }

  free(): void {
    this.#reader.free();
  }

  /** Yields the blocks that have arrived whole. */
  *blocks(): Iterable<Block> {
    for (let block; (block = this.#reader.call("nextBlock", { exact: this.#exact }));) {
      yield { length: block.rows, rowAt: this.#rowsOf(block) };
    }
  }

  /** Yields the blocks of a whole stream, each as soon as it has arrived. */
  async *blocksOf(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Block> {
    for await (const chunk of chunks) {
      this.push(chunk);
      yield* this.blocks();
    }
    this.end();
    yield* this.blocks();
  }

  #rowsOf({ names, columns }: BlockData): Getter {
    const getters = columns.map((column) => getterOf(column, this.#exact));
    if (this.#tuples) return arrays(getters);
    if (new Set(names).size < names.length) {
      throw invalid("two columns have the same name: rename one, or pass tuples: true");
    }
    return objects(names, getters);
  }
}

/** Adds the rows of a block to `rows`. */
export function appendRows(rows: unknown[], { length, rowAt }: Block): void {
  for (let row = 0; row < length; row++) rows.push(rowAt(row));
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
    decoder.push(toBytes(data));
    decoder.end();
    for (const block of decoder.blocks()) appendRows(rows, block);
    return rows;
  } finally {
    decoder.free();
  }
}

function flag(name: string, value: unknown = false): boolean {
  if (typeof value !== "boolean") throw wrongType(name, "a boolean", value);
  return value;
}
