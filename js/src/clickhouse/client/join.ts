// Large arrays, filled without stalling the event loop. Writing 256 MiB of fresh memory in one go
// takes hundreds of milliseconds, most of them in page faults.

import { allocateBytes, type Bytes } from "../../arguments.js";
import { TightwireError } from "../../error.js";
import type { TimeSlice } from "./waiting.js";

/** Copying this much takes about a millisecond at worst. */
export const PIECE_BYTES = 256 << 10;

/** Joins `parts`, which have `length` bytes in all. */
export async function joinInSlices(
  length: number,
  parts: Iterable<Uint8Array>,
  slice: TimeSlice,
  signal?: AbortSignal,
): Promise<Bytes> {
  const whole = allocate(length);
  let at = 0;
  for (const part of parts) {
    for (const piece of piecesOf(part)) {
      whole.set(piece, at);
      at += piece.length;
      await slice.renewIfOver();
      signal?.throwIfAborted();
    }
  }
  return whole;
}

export function* piecesOf(bytes: Uint8Array): Iterable<Uint8Array> {
  for (let at = 0; at < bytes.length; at += PIECE_BYTES) yield bytes.subarray(at, at + PIECE_BYTES);
}

function allocate(length: number): Bytes {
  try {
    return allocateBytes(length);
  } catch (cause) {
    throw new TightwireError("LIMIT_EXCEEDED", `no array can hold ${length} bytes`, { cause });
  }
}
