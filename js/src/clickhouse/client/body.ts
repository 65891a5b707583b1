// The compressed body of an insert. It is made once, so that every attempt sends the same bytes.

import { joinBytes } from "../../arguments.js";
import { TightwireError } from "../../error.js";
import { Compressor } from "../coders.js";
import type { CompressOptions } from "../options.js";
import { readInBatches } from "./source.js";
import type { InsertData } from "./types.js";
import { TimeSlice } from "./waiting.js";

export async function compressBody(
  data: InsertData,
  options: CompressOptions,
  maxBody: number,
  signal?: AbortSignal,
): Promise<{ body: Uint8Array<ArrayBuffer>; rawBytes: number }> {
  const compressor = new Compressor(options);
  const slice = new TimeSlice();
  const parts: Uint8Array[] = [];
  let [rawBytes, wireBytes] = [0, 0];
  const keep = async (output: AsyncIterable<Uint8Array>) => {
    for await (const blocks of output) {
      parts.push(blocks);
      wireBytes += blocks.length;
      if (wireBytes > maxBody) {
        const message = `the body has at least ${wireBytes} bytes, but maxBody is ${maxBody}`;
        throw new TightwireError("LIMIT_EXCEEDED", `${message}: split the insert`);
      }
      await slice.renewIfOver();
      signal?.throwIfAborted();
    }
  };
  try {
    for await (const batch of readInBatches(data, slice, signal)) {
      rawBytes += batch.length;
      await keep(compressor.write(batch));
    }
    await keep(compressor.end());
  } finally {
    compressor.free();
  }
  return { body: joinBytes(parts), rawBytes };
}
