// The compressed body of an insert. It is made once, so that every attempt sends the same bytes.

import { TightwireError } from "../../error.js";
import { Compressor } from "../coders.js";
import type { CompressOptions } from "../options.js";
import { joinInSlices } from "./join.js";
import { readInBatches } from "./source.js";
import type { Body, Connections, InsertData, Spool } from "./types.js";
import { TimeSlice } from "./waiting.js";

/** Where there are files, a larger body waits in one. */
const MAX_IN_MEMORY = 32 << 20;

/** The caller closes the body if it is a spool. */
export async function compressBody(
  data: InsertData,
  options: CompressOptions,
  maxBody: number,
  openSpool: Connections["openSpool"],
  signal?: AbortSignal,
): Promise<{ body: Body; rawBytes: number }> {
  const compressor = new Compressor(options);
  const slice = new TimeSlice();
  const parts: Uint8Array[] = [];
  let spool: Spool | undefined;
  let [rawBytes, wireBytes] = [0, 0];
  const keep = async (output: AsyncIterable<Uint8Array>) => {
    for await (const blocks of output) {
      parts.push(blocks);
      wireBytes += blocks.length;
      if (wireBytes > maxBody) {
        const message = `the body has at least ${wireBytes} bytes, but maxBody is ${maxBody}`;
        throw new TightwireError("LIMIT_EXCEEDED", `${message}: split the insert`);
      }
      if (wireBytes > MAX_IN_MEMORY && wireBytes - blocks.length <= MAX_IN_MEMORY)
        spool = await openSpool?.();
      if (spool) for (const part of parts.splice(0)) await spool.append(part);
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
  } catch (error) {
    await spool?.close();
    throw error;
  } finally {
    compressor.free();
  }
  return { body: spool ?? (await joinInSlices(wireBytes, parts, slice, signal)), rawBytes };
}
