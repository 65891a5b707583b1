// The compressed body of an insert. It is made once, so that every attempt sends the same bytes.

import { TightwireError } from "../../error.js";
import { Compressor } from "../coders.js";
import { type CompressOptions, DEFAULT_BLOCK_SIZE } from "../options.js";
import type { Call } from "./call.js";
import { joinInSlices } from "./join.js";
import type { Body, Connections, InsertResult, Spool } from "./types.js";
import { TimeSlice } from "./waiting.js";

/** Where there are files, a larger body waits in one. */
const MAX_IN_MEMORY = 32 << 20;

export interface BodyOptions {
  compression: CompressOptions;
  maxBody: number;
  openSpool: Connections["openSpool"];
}

/** Call `write` for each piece of the data, then `end`, then `send`, and in any case `close`. */
export class BodyWriter {
  readonly slice = new TimeSlice();
  readonly #options: BodyOptions;
  readonly #signal: AbortSignal | undefined;
  readonly #compressor: Compressor;
  readonly #parts: Uint8Array[] = [];
  #spool: Spool | undefined;
  #body: Body | undefined;
  #rawBytes = 0;
  #wireBytes = 0;

  constructor(options: BodyOptions, signal?: AbortSignal) {
    this.#options = options;
    this.#signal = signal;
    this.#compressor = new Compressor(options.compression);
  }

  write(data: Uint8Array): Promise<void> {
    this.#rawBytes += data.length;
    return this.#keep(this.#compressor.write(data));
  }

  async end(): Promise<void> {
    await this.#keep(this.#compressor.end());
    this.#compressor.free();
    const parts = this.#parts.splice(0);
    this.#body =
      this.#spool ?? (await joinInSlices(this.#wireBytes, parts, this.slice, this.#signal));
  }

  async send(call: Call): Promise<InsertResult> {
    const { attempts, writtenRows, queryId } = await call.complete(this.#body);
    const [rawBytes, wireBytes] = [this.#rawBytes, this.#wireBytes];
    const { blockSize } = this.#options.compression;
    const blocks = Math.ceil(rawBytes / Number(blockSize ?? DEFAULT_BLOCK_SIZE));
    const result = { rawBytes, wireBytes, blocks, attempts, writtenRows, queryId };
    return Object.defineProperty(result, "queryId", { enumerable: false });
  }

  async close(): Promise<void> {
    this.#compressor.free();
    this.#body = undefined;
    await this.#spool?.close();
  }

  async #keep(output: AsyncIterable<Uint8Array>): Promise<void> {
    const { maxBody, openSpool } = this.#options;
    for await (const blocks of output) {
      this.#parts.push(blocks);
      const wireBytes = (this.#wireBytes += blocks.length);
      if (wireBytes > maxBody) {
        const message = `the body has at least ${wireBytes} bytes, but maxBody is ${maxBody}`;
        throw new TightwireError("LIMIT_EXCEEDED", `${message}: split the insert`);
      }
      if (wireBytes > MAX_IN_MEMORY && wireBytes - blocks.length <= MAX_IN_MEMORY) {
        this.#spool = await openSpool?.();
      }
      if (this.#spool) for (const part of this.#parts.splice(0)) await this.#spool.append(part);
      await this.slice.renewIfOver();
      this.#signal?.throwIfAborted();
    }
  }
}
