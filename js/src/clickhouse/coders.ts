// The compressor and decompressor behind both Node streams and Web streams. They produce output only
// on demand, so the whole output of a chunk that expands a thousandfold is never in memory at once.

import { type Bytes, lost, toOptions } from "../arguments.js";
import { State } from "../backend.js";
import {
  COMPRESS_OPTIONS,
  type CompressOptions,
  DECOMPRESS_OPTIONS,
  type DecompressOptions,
  DEFAULT_BLOCK_SIZE,
} from "./options.js";

/** One direction of a stream. Consume all that one call yields before making the next call. */
export interface Coder {
  write(chunk: Uint8Array): AsyncIterable<Bytes>;
  end(): AsyncIterable<Bytes> | Iterable<Bytes>;
  free(): void;
}

/** For fewer bytes than this, a trip to the thread pool costs more than the work. */
const ASYNC_FROM = 64 << 10;

export class Compressor implements Coder {
  readonly #state: State<"clickhouse.Compressor">;
  readonly #batchSize: number;

  constructor(options?: CompressOptions) {
    this.#state = new State("clickhouse.Compressor", toOptions(options, COMPRESS_OPTIONS));
    this.#batchSize = this.#state.call("batchSize");
  }

  async *write(data: Uint8Array): AsyncIterable<Bytes> {
    for (const chunk of slices(data, this.#batchSize)) {
      const blocks =
        this.#state.call("workLength", { chunkLength: chunk.length }) < ASYNC_FROM
          ? this.#state.call("compress", { chunk })
          : await this.#state.callAsync("compress", { chunk });
      if (blocks.length > 0) yield blocks;
    }
  }

  async *end(): AsyncIterable<Bytes> {
    const block = await this.#state.callAsync("flush");
    if (block.length > 0) yield block;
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

  /** Call this when the reader has room for more, or has cancelled. */
  signal(): void {
    this.#isWanted = true;
    this.#wake?.();
  }

  /** Waits until the reader has room, and claims that room for one chunk. */
  async take(): Promise<void> {
    if (!this.#isWanted) await new Promise<void>((resolve) => (this.#wake = resolve));
    this.#isWanted = false;
  }
}

function* slices(bytes: Uint8Array, size: number): Iterable<Uint8Array> {
  const { length } = bytes;
  for (let start = 0; start < length; start += size) {
    // The caller's code runs between slices and may shrink or transfer the buffer. Without this
    // check, the rest of the chunk would be dropped silently.
    if (bytes.length < length) throw lost("a chunk that was still being written");
    yield bytes.subarray(start, Math.min(start + size, length));
  }
}
