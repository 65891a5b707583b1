// Web streams. They are not a `TransformStream`, which cannot wait for its reader in mid-chunk.

import { type Bytes, type Input, toBytes } from "../arguments.js";
import { type Coder, Compressor, Decompressor, Demand } from "./coders.js";
import type { CompressOptions, DecompressOptions } from "./options.js";

class CoderPair {
  readonly readable: ReadableStream<Bytes>;
  readonly writable: WritableStream<Input>;

  constructor(coder: Coder) {
    const demand = new Demand();
    let output!: ReadableStreamDefaultController<Bytes>;
    let input!: WritableStreamDefaultController;
    let stopped: { reason: unknown } | undefined;

    const stop = (reason: unknown): void => {
      stopped ??= { reason };
      coder.free();
      output.error(reason);
      input.error(reason);
      demand.signal();
    };

    const deliver = async (step: () => AsyncIterable<Bytes> | Iterable<Bytes>): Promise<void> => {
      try {
        for await (const chunk of step()) {
          await demand.take();
          output.enqueue(chunk);
        }
      } catch (error) {
        // Wait for the reader first, because an error discards the chunks that it has not taken.
        if (!stopped) await demand.take();
        stop(error);
        throw stopped?.reason;
      }
    };

    this.readable = new ReadableStream<Bytes>({
      start: (controller) => void (output = controller),
      pull: () => demand.signal(),
      cancel: stop,
    });
    this.writable = new WritableStream<Input>({
      start(controller) {
        input = controller;
        // `abort` itself waits for the write in progress, which may be waiting for the reader.
        controller.signal.addEventListener("abort", () => {
          queueMicrotask(() => stop(controller.signal.reason));
        });
      },
      write: (chunk) => deliver(() => coder.write(toBytes(chunk, "chunk"))),
      async close() {
        await deliver(() => coder.end());
        coder.free();
        output.close();
      },
      abort: stop,
    });
  }
}

/** Turns data into blocks: the same bytes as `compressSync`, for any chunk sizes. */
export class CompressionStream extends CoderPair {
  constructor(options?: CompressOptions) {
    super(new Compressor(options));
  }
}

/** Turns blocks into data. On bad data, it first delivers every valid block. */
export class DecompressionStream extends CoderPair {
  constructor(options?: DecompressOptions) {
    super(new Decompressor(options));
  }
}
