// MySQL's COMPRESS(), Vitess positions and GTID sets.

import { type Bytes, type Input, toBytes, toOptions, wrongType } from "./arguments.js";
import { call, callAsync } from "./backend.js";
import type { Arguments } from "./operations/plain.js";
import { type FlavourOptions, type Position, refuseOrdering } from "./position.js";

export { GtidSet, type GtidSetLike } from "./gtid-set.js";
export type {
  FilePosEntry,
  Flavour,
  FlavourOptions,
  MariaDBEntry,
  MySQL56Entry,
  Position,
} from "./position.js";

export interface CompressOptions {
  /** The zlib level, from 0 to 9. The default is 6, as on the servers. */
  level?: number;
}

export interface DecompressOptions {
  /** The largest declared length to allow. The default is 1 GiB. */
  maxOutput?: number;
  /** Refuse what Vitess refuses, such as a declared length that is too large. */
  strict?: boolean;
}

/** Where a VStream stands in one shard. The position is null for the word `current`. */
export interface ShardPosition {
  keyspace: string;
  shard: string;
  position: Position | null;
}

/** `null` passes through every function, as NULL does in SQL. */
type OrNull<Result, Given> = Given extends null ? null : Result;

/** Makes a value that `UNCOMPRESS()` reads. */
export function compressSync<Given extends Input | null>(data: Given, options?: CompressOptions) {
  return call("mysql.compress", compressArguments(data, options)) as OrNull<Bytes, Given>;
}

/** As `compressSync`. The addon works off the event loop, on a copy of `data`. */
export async function compress<Given extends Input | null>(data: Given, options?: CompressOptions) {
  return (await callAsync("mysql.compress", compressArguments(data, options))) as OrNull<
    Bytes,
    Given
  >;
}

/** Reads a value that `COMPRESS()` wrote. */
export function decompressSync<Given extends Input | null>(
  blob: Given,
  options?: DecompressOptions,
) {
  return call("mysql.decompress", decompressArguments(blob, options)) as OrNull<Bytes, Given>;
}

/** As `decompressSync`. The addon works off the event loop, on a copy of `blob`. */
export async function decompress<Given extends Input | null>(
  blob: Given,
  options?: DecompressOptions,
) {
  return (await callAsync("mysql.decompress", decompressArguments(blob, options))) as OrNull<
    Bytes,
    Given
  >;
}

/** The length that a value declares. Its stream is not read. */
export function uncompressedLength<Given extends Input | null>(blob: Given) {
  return call("mysql.uncompressedLength", bytesInput(blob, "blob")) as OrNull<number, Given>;
}

/** The bytes to store for a Vitess position: clear, unless `compress` is set. */
export function encodePosition<Given extends string | null>(
  text: Given,
  options?: { compress?: boolean },
) {
  const args = { ...toOptions(options, ["compress"]), ...textInput(text) };
  return call("mysql.encodePosition", args) as OrNull<Bytes, Given>;
}

/** The text of a stored position, clear or compressed. */
export function decodePosition<Given extends Input | null>(
  stored: Given,
  options?: Pick<DecompressOptions, "maxOutput">,
) {
  const args = { ...toOptions(options, ["maxOutput"]), ...bytesInput(stored, "stored") };
  return call("mysql.decodePosition", args) as OrNull<string, Given>;
}

/**
 * Parses `Flavour/set`, a dump's `SET @@GLOBAL.GTID_PURGED`, or a bare set if `flavour` is given.
 * Bytes may also be compressed, or in MySQL's binary form.
 */
export function parsePosition<Given extends Input | null>(
  position: Given,
  // In `texts.map(parsePosition)`, this is the index.
  options?: FlavourOptions | number,
) {
  const input = typeof position === "string" ? textInput(position) : bytesInput(position, "stored");
  const flavour = typeof options === "number" ? {} : toOptions(options, ["flavour"]);
  const parsed = call("mysql.parsePosition", { ...flavour, ...input });
  return (parsed && refuseOrdering(parsed)) as OrNull<Position, Given>;
}

/** Parses a VGTID, as JSON or as a log prints it, into its shards. */
export function parseVgtid<Given extends string | null>(text: Given) {
  const shards = call("mysql.parseVgtid", textInput(text));
  for (const { position } of shards ?? []) if (position) refuseOrdering(position);
  return shards as OrNull<ShardPosition[], Given>;
}

function compressArguments(data: Input | null, options?: CompressOptions): Arguments {
  return { ...toOptions(options, ["level"]), ...bytesInput(data, "data") };
}

function decompressArguments(blob: Input | null, options?: DecompressOptions): Arguments {
  return { ...toOptions(options, ["maxOutput", "strict"]), ...bytesInput(blob, "blob") };
}

function bytesInput(input: Input | null, name: string): Arguments {
  return { input: input === null ? null : toBytes(input, name) };
}

function textInput(input: unknown): Arguments {
  if (input !== null && typeof input !== "string") throw wrongType("text", "a string", input);
  return { input };
}
