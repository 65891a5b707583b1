// One batch of an inserter: its counts, its marks and its data.

import { type BodyOptions, BodyWriter } from "../client/body.js";
import type { Deferred } from "./promises.js";
import type { RowBuffer } from "./row-buffer.js";

export class Batch {
  readonly marks: unknown[] = [];
  rows = 0;
  /** The bytes that have been cut from the buffer, and those with the rows that are still in it. */
  cutBytes = 0;
  bytes = 0;
  /** What its insert needs. This is known once the batch has ended. */
  settings: Record<string, string> = {};
  /** For a batch beyond the core's two: settles when it becomes the filling one. */
  admission: Deferred | undefined;
  /** Whether a request may have carried it. */
  isPosted = false;

  readonly #bodyOptions: BodyOptions;
  readonly #chunks: Uint8Array[] = [];
  #body: BodyWriter | undefined;
  #writing = Promise.resolve();

  constructor(
    readonly buffer: RowBuffer,
    readonly firstRowAt: number,
    bodyOptions: BodyOptions,
  ) {
    this.#bodyOptions = bodyOptions;
  }

  /**
   * Moves the rows so far out of the buffer, and compresses them in the background. Raw chunks that
   * waited for the whole batch would take several times the memory, and cause full collections.
   */
  cut(): void {
    this.#takeChunk();
    this.#writing = this.#writing.then(() => this.#writeChunks());
    // `finishBody` throws the error.
    this.#writing.catch(() => undefined);
  }

  /** Takes the last rows, which leaves the buffer to the next batch. */
  end(): void {
    this.#takeChunk();
    this.settings = this.buffer.endBatch();
  }

  async finishBody(): Promise<BodyWriter> {
    await (this.#writing = this.#writing.then(async () => {
      await this.#writeChunks();
      await this.#body!.end();
    }));
    return this.#body!;
  }

  /** Lets go of the data. The promise never rejects. */
  release(): Promise<void> {
    this.#chunks.length = 0;
    const close = () => this.#body?.close();
    return (this.#writing = this.#writing.then(close, close).catch(() => undefined));
  }

  #takeChunk(): void {
    const chunk = this.buffer.takeChunk();
    this.#chunks.push(chunk);
    this.cutBytes += chunk.length;
  }

  async #writeChunks(): Promise<void> {
    this.#body ??= new BodyWriter(this.#bodyOptions);
    for (let chunk; (chunk = this.#chunks.shift());) await this.#body.write(chunk);
  }
}
