// The compressed body of an insert, made once so that every attempt sends the same bytes.

import { type Input, toBytes, wrongType } from "../../arguments.js";
import { TightwireError } from "../../error.js";
import { Compressor } from "../coders.js";
import type { CompressOptions } from "../options.js";
import type { InsertData } from "./types.js";
import { abortable } from "./waiting.js";

type Chunks = Iterator<Input> | AsyncIterator<Input>;

export async function compressBody(
  data: InsertData,
  options: CompressOptions,
  maxBody: number,
  signal?: AbortSignal,
): Promise<{ body: Uint8Array<ArrayBuffer>; rawBytes: number }> {
  const compressor = new Compressor(options);
  const parts: Uint8Array[] = [];
  let [rawBytes, wireBytes] = [0, 0];
  const keep = async (output: AsyncIterable<Uint8Array>) => {
    for await (const blocks of output) {
      signal?.throwIfAborted();
      parts.push(blocks);
      wireBytes += blocks.length;
      if (wireBytes <= maxBody) continue;
      const message = `the body has at least ${wireBytes} bytes, but maxBody is ${maxBody}`;
      throw new TightwireError("LIMIT_EXCEEDED", `${message}: split the insert`);
    }
  };
  try {
    for await (const chunk of bytesOf(chunksOf(data), signal)) {
      rawBytes += chunk.length;
      await keep(compressor.write(chunk));
    }
    await keep(compressor.end());
  } finally {
    compressor.free();
  }
  return { body: join(parts), rawBytes };
}

function join(parts: readonly Uint8Array[]): Uint8Array<ArrayBuffer> {
  const whole = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

async function* bytesOf(chunks: Chunks, signal?: AbortSignal): AsyncIterable<Uint8Array> {
  // Text may have been cut between the two halves of a character.
  let half = "";
  try {
    for (;;) {
      const next = await abortable(chunks.next(), signal);
      if (next.done) break;
      if (typeof next.value === "string") {
        const text = half + next.value;
        half = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : "";
        yield toBytes(half ? text.slice(0, -1) : text);
      } else {
        if (half) yield toBytes(half);
        half = "";
        yield toBytes(next.value, "each chunk");
      }
    }
    if (half) yield toBytes(half);
  } finally {
    // Not awaited: a source that has stalled would never answer.
    Promise.resolve(chunks.return?.()).catch(() => undefined);
  }
}

function chunksOf(data: InsertData): Chunks {
  if (typeof data === "string" || ArrayBuffer.isView(data)) return [data].values();
  if (typeof data === "object" && (data as unknown) !== null) {
    if ("getReader" in data) return chunksOfStream(data);
    if (Symbol.asyncIterator in data) return data[Symbol.asyncIterator]();
    if (Symbol.iterator in data) return data[Symbol.iterator]();
    if ("stream" in data) return chunksOfStream(data.stream());
    if ("createReadStream" in data) return chunksOf(data.createReadStream());
    if ("byteLength" in data) return [data].values();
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
