// Node streams.

import { Transform, type TransformCallback } from "node:stream";

import { type Bytes, type Input, toBytes } from "../../../js/src/arguments.js";
import { type Coder, Compressor, Decompressor, Demand } from "../../../js/src/clickhouse/coders.js";
import type { CompressOptions, DecompressOptions } from "../../../js/src/clickhouse/options.js";

/** A stream that turns data into blocks: the same bytes as `compressSync`, for any chunk sizes. */
export function createCompress(options?: CompressOptions): Transform {
  return new CoderStream(new Compressor(options));
}

/** A stream that turns blocks into data. On bad data, it first delivers every valid block. */
export function createDecompress(options?: DecompressOptions): Transform {
  return new CoderStream(new Decompressor(options));
}

class CoderStream extends Transform {
  readonly #coder: Coder;
  readonly #demand = new Demand();

  constructor(coder: Coder) {
    // With a buffer of one chunk, a call to `_read` means that the reader has taken everything.
    super({ readableHighWaterMark: 1 });
    this.#coder = coder;
  }

  override write(chunk: unknown, ...rest: unknown[]): boolean {
    return super.write(toNodeChunk(chunk), ...(rest as []));
  }

  override end(chunk?: unknown, ...rest: unknown[]): this {
    return super.end(toNodeChunk(chunk), ...(rest as []));
  }

  override _read(size: number): void {
    this.#demand.signal();
    super._read(size);
  }

  override _transform(chunk: Buffer, _encoding: string, done: TransformCallback): void {
    void this.#deliver(() => this.#coder.write(toBytes(chunk, "chunk"))).then(done);
  }

  override _flush(done: TransformCallback): void {
    void this.#deliver(() => this.#coder.end()).then(done);
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.#coder.free();
    this.#demand.signal();
    done(error);
  }

  async #deliver(step: () => AsyncIterable<Bytes> | Iterable<Bytes>): Promise<Error | undefined> {
    try {
      for await (const chunk of step()) {
        await this.#demand.take();
        if (this.destroyed) break;
        this.push(chunk);
      }
    } catch (error) {
      // Wait for the reader first, because an error discards the chunks that it has not taken.
      if (!this.destroyed) await this.#demand.take();
      return error as Error;
    }
    return undefined;
  }
}

/** Node's streams reject an `ArrayBuffer` and, before Node 22, any view but a `Uint8Array`. */
function toNodeChunk(chunk: unknown): unknown {
  const isForeign = typeof chunk === "object" && chunk !== null && !(chunk instanceof Uint8Array);
  return isForeign ? toBytes(chunk as Input, "chunk") : chunk;
}
