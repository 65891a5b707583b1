// Reads an insert's data, whichever form it has.
//
// A source may yield a million short rows. A promise or a call into Rust for each would cost far
// more than compressing them, so short chunks are gathered into batches first.

import { type Input, toBytes, wrongType } from "../../arguments.js";
import { gunzip, isGzipFile } from "./files.js";
import type { InsertData } from "./types.js";
import { abortable, ROWS_PER_CLOCK_CHECK, type TimeSlice } from "./waiting.js";

type Source =
  { isAsync: false; chunks: Iterator<Input> } | { isAsync: true; chunks: AsyncIterator<Input> };

const BATCH_SIZE = 64 << 10;

/** The most bytes of UTF-8 that one unit of a string's `length` can take. */
const MAX_UTF8_PER_UNIT = 3;
const encoder = new TextEncoder();

/** Yields the bytes of `data`. Each piece is valid only until the next is asked for. */
export async function* readInBatches(
  data: InsertData,
  slice: TimeSlice,
  signal?: AbortSignal,
): AsyncGenerator<Uint8Array, void> {
  const source: Source = isGzipFile(data)
    ? { isAsync: true, chunks: gunzip(sourceOf(data).chunks) }
    : sourceOf(data);
  const batch = new Batch();

  /** Returns whether the source may have more. */
  const fillBatch = async () => {
    for (let count = 1; !batch.isFull; count++) {
      signal?.throwIfAborted();
      if (batch.addRestOfText()) continue;
      const next = source.isAsync ? await source.chunks.next() : source.chunks.next();
      if (next.done) return false;
      batch.add(next.value);
      if (count % ROWS_PER_CLOCK_CHECK === 0 && slice.isOver) break;
    }
    return true;
  };

  try {
    while (await abortable(fillBatch(), signal)) {
      yield* batch.take();
      await slice.renewIfOver();
    }
    yield* batch.takeLast();
  } finally {
    // This is not awaited, because a source that has stalled would never answer.
    Promise.resolve(source.chunks.return?.()).catch(() => undefined);
  }
}

/** A Node stream that nobody reads would keep its file open, and its error would end the process. */
export function discard(data: unknown): void {
  const stream = Object(data) as {
    on?: (event: "error", listener: () => void) => unknown;
    destroy?: () => unknown;
  };
  if (typeof stream.on !== "function" || typeof stream.destroy !== "function") return;
  stream.on("error", () => undefined);
  stream.destroy();
}

/** Gathers chunks in order: first copied bytes, then text, then one chunk that is not copied. */
class Batch {
  #buffer: Uint8Array | undefined;
  #buffered = 0;
  #text = "";
  /** The end of a string that was too long for one batch. */
  #restOfText = "";
  #uncopied: Uint8Array | undefined;

  get isFull(): boolean {
    return this.#uncopied !== undefined || this.#text.length >= BATCH_SIZE;
  }

  add(chunk: Input): void {
    if (typeof chunk === "string") {
      const isLong = chunk.length > BATCH_SIZE;
      this.#text += isLong ? chunk.slice(0, BATCH_SIZE) : chunk;
      if (isLong) this.#restOfText = chunk.slice(BATCH_SIZE);
      return;
    }
    // `toBytes` makes a new view, which is slow. An empty chunk needs its check for a lost buffer.
    const isReady = chunk instanceof Uint8Array && chunk.length > 0 && chunk.length < BATCH_SIZE;
    const bytes = isReady ? chunk : toBytes(chunk, "each chunk");
    if (this.#buffered + this.#text.length * MAX_UTF8_PER_UNIT + bytes.length >= BATCH_SIZE) {
      this.#uncopied = bytes;
      return;
    }
    // The bytes are copied, because the source may refill its chunk when it is asked for the next.
    const buffer = (this.#buffer ??= new Uint8Array(BATCH_SIZE));
    if (this.#text) {
      this.#buffered += encoder.encodeInto(this.#text, buffer.subarray(this.#buffered)).written;
      this.#text = "";
    }
    buffer.set(bytes, this.#buffered);
    this.#buffered += bytes.length;
  }

  /** Goes on with a long string, and returns whether there was one. */
  addRestOfText(): boolean {
    const rest = this.#restOfText;
    if (!rest) return false;
    this.#restOfText = "";
    this.add(rest);
    return true;
  }

  /** Empties the batch, except for the first half of a character that the next chunk may finish. */
  take(): Uint8Array[] {
    const last = this.#text.slice(-1);
    if (this.#uncopied || !/[\ud800-\udbff]/.test(last)) return this.takeLast();
    this.#text = this.#text.slice(0, -1);
    const pieces = this.takeLast();
    this.#text = last;
    return pieces;
  }

  takeLast(): Uint8Array[] {
    const pieces = [this.#buffer?.subarray(0, this.#buffered), toBytes(this.#text), this.#uncopied];
    [this.#buffered, this.#text, this.#uncopied] = [0, "", undefined];
    return pieces.filter((piece): piece is Uint8Array => Boolean(piece?.length));
  }
}

function sourceOf(data: InsertData): Source {
  if (typeof data === "string" || ArrayBuffer.isView(data)) return sourceOf([data]);
  if (typeof data === "object" && (data as unknown) !== null) {
    if ("getReader" in data) return { isAsync: true, chunks: chunksOfStream(data) };
    if (Symbol.asyncIterator in data) {
      return { isAsync: true, chunks: data[Symbol.asyncIterator]() };
    }
    if (Symbol.iterator in data) return { isAsync: false, chunks: data[Symbol.iterator]() };
    if ("stream" in data) return sourceOf(data.stream());
    if ("createReadStream" in data) return sourceOf(data.createReadStream());
    if ("byteLength" in data) return sourceOf([data]);
  }
  throw wrongType("data", "bytes, text, a file or an iterable of chunks", data);
}

/** Not every browser can iterate a stream. */
function chunksOfStream(stream: ReadableStream<Input>): AsyncIterator<Input> {
  const reader = stream.getReader();
  return {
    next: () => reader.read() as Promise<IteratorResult<Input>>,
    return: () => reader.cancel().then(() => ({ done: true, value: undefined })),
  };
}
