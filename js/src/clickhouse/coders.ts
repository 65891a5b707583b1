// What Node streams and Web streams share. Output is made only as it is asked for, so that a small
// chunk that expands a thousandfold never has to fit in memory.

import { type Bytes, lost, toOptions } from "../arguments.js";
import { State } from "../backend.js";
import {
  COMPRESS_OPTIONS,
  type CompressOptions,
  DECOMPRESS_OPTIONS,
  type DecompressOptions,
  DEFAULT_BLOCK_SIZE,
} from "./options.js";

/** Turns chunks into chunks. Take all that one call yields before making the next. */
export interface Coder {
  write(chunk: Uint8Array): AsyncIterable<Bytes>;
  end(): AsyncIterable<Bytes> | Iterable<Bytes>;
  free(): void;
}

/** Below this, a trip to the thread pool costs more than the work. */
const ASYNC_FROM = 64 << 10;

export class Compressor implements Coder {
  readonly #state: State<"clickhouse.Compressor">;
  readonly #batchSize: number;
  readonly #blockSize: number;
  #heldBack = 0;

  constructor(options?: CompressOptions) {
    const args = toOptions(options, COMPRESS_OPTIONS);
    this.#state = new State("clickhouse.Compressor", args);
    this.#batchSize = this.#state.call("batchSize");
    this.#blockSize = Number(args.blockSize ?? DEFAULT_BLOCK_SIZE);
  }

  async *write(data: Uint8Array): AsyncIterable<Bytes> {
    for (const chunk of slices(data, this.#batchSize)) {
      const available = this.#heldBack + chunk.length;
      this.#heldBack = available % this.#blockSize;
      const blocks =
        available - this.#heldBack < ASYNC_FROM
          ? this.#state.call("compress", { chunk })
          : await this.#state.callAsync("compress", { chunk });
      if (blocks.length > 0) yield blocks;
    }
  }

  async *end(): AsyncIterable<Bytes> {
    if (this.#heldBack > 0) yield await this.#state.callAsync("flush");
  }

  free(): void {
    this.#state.free();
  }
}

export class Decompressor implements Coder {
  readonly #state: State<"clickhouse.Decompressor">;

  constructor(options?: DecompressOptions) {
    this.#state = new State("clickhouse.Decompressor", toOptions(options, DECOMPRESS_OPTIONS));
  }

  async *write(body: Uint8Array): AsyncIterable<Bytes> {
    for (const chunk of slices(body, DEFAULT_BLOCK_SIZE)) {
      this.#state.call("feed", { chunk });
      while (!this.#state.call("needsInput")) {
        const data = await this.#state.callAsync("read");
        if (data.length > 0) yield data;
      }
    }
  }

  end(): Iterable<Bytes> {
    this.#state.call("finish");
    return [];
  }

  free(): void {
    this.#state.free();
  }
}

/** Lets a writer wait until the reader wants more. */
export class Demand {
  #isWanted = true;
  #wake: (() => void) | undefined;

  /** The reader has room, or has left. */
  signal(): void {
    this.#isWanted = true;
    this.#wake?.();
  }

  /** Waits for room, and uses it up. */
  async take(): Promise<void> {
    if (!this.#isWanted) await new Promise<void>((resolve) => (this.#wake = resolve));
    this.#isWanted = false;
  }
}

function* slices(bytes: Uint8Array, size: number): Iterable<Uint8Array> {
  const { length } = bytes;
  for (let start = 0; start < length; start += size) {
    // The writer's own code runs between slices. Without this, the rest would be dropped silently.
    if (bytes.length < length) throw lost("a chunk that was still being written");
    yield bytes.subarray(start, Math.min(start + size, length));
  }
}
