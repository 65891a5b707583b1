// A whole body in one call.

import { type Bytes, type Input, toBytes, toOptions } from "../arguments.js";
import { call, callAsync } from "../backend.js";
import {
  COMPRESS_OPTIONS,
  type CompressOptions,
  DECOMPRESS_OPTIONS,
  type DecompressOptions,
} from "./options.js";

export type { CompressOptions, DecompressOptions };

/** Compresses data into a body of blocks, for an INSERT with `decompress=1`. */
export function compressSync(data: Input, options?: CompressOptions): Bytes {
  return call("clickhouse.compress", compressArguments(data, options));
}

/** As `compressSync`. The addon works off the event loop, on a copy of `data`. */
export async function compress(data: Input, options?: CompressOptions): Promise<Bytes> {
  return await callAsync("clickhouse.compress", compressArguments(data, options));
}

/** Decompresses a body of blocks, such as a `compress=1` reply. */
export function decompressSync(body: Input, options?: DecompressOptions): Bytes {
  return call("clickhouse.decompress", decompressArguments(body, options));
}

/** As `decompressSync`. The addon works off the event loop, on a copy of `body`. */
export async function decompress(body: Input, options?: DecompressOptions): Promise<Bytes> {
  return await callAsync("clickhouse.decompress", decompressArguments(body, options));
}

function compressArguments(data: Input, options?: CompressOptions) {
  return { ...toOptions(options, COMPRESS_OPTIONS), data: toBytes(data) };
}

function decompressArguments(body: Input, options?: DecompressOptions) {
  return { ...toOptions(options, DECOMPRESS_OPTIONS), body: toBytes(body, "body") };
}
