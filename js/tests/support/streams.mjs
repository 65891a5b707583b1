// Feeds and drains streams. Also runs in a browser.

import { concat } from "./vectors.mjs";

export function* cut(bytes, size) {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

/** Small inputs go byte by byte, and large ones in about a hundred uneven chunks. */
export function cutFinely(bytes) {
  return cut(bytes, bytes.length < 100 ? 1 : Math.ceil(bytes.length / 97));
}

/** A Web stream of `chunks` that takes each only when it is asked for. */
export function streamOf(chunks) {
  const iterator = chunks[Symbol.iterator]();
  return new ReadableStream({
    pull(controller) {
      const { done, value } = iterator.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
  });
}

/** All that a stream gives. If it fails, `chunks` has what came before. */
export async function collect(stream, chunks = []) {
  for await (const chunk of stream) chunks.push(chunk);
  return concat(chunks);
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
