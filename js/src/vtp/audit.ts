// What each mode costs in a topic, and which readers it breaks.

import { invalid, toBytes, toOptions, wrongType } from "../arguments.js";
import { State } from "../backend.js";
import type { Arguments } from "../operations/plain.js";
import {
  type Binary,
  type Headers,
  plain,
  recordBytes,
  splitHeaders,
  wireHeaders,
} from "./kafka.js";
import type { Report } from "./report.js";

export interface AuditOptions {
  /** The reader has the schemas of versions 1 to this one built in. */
  readerVersion: number;
  /** The most entries in a list of failing starts or of problems. 1000 by default. */
  maxListed?: number | undefined;
}

interface Message {
  offset: number | bigint | string;
  key: Binary;
  value: Binary;
  headers?: Headers | null | undefined;
}

/** A flat record, or what kafkajs hands to `eachMessage`. */
export type KafkaRecord = { topic?: string; partition?: number } & (Message | { message: Message });

type Kind = "vtp.Audit" | "vtp.DumpAudit";

type Chunk = ArrayBufferView | ArrayBufferLike;

/** An `audit` that is handed one record at a time. */
export class Audit {
  readonly #state: State<Kind>;

  constructor(options: AuditOptions) {
    this.#state = start("vtp.Audit", options);
  }

  /** Takes the next record. One that is not Venice's is counted, and does not throw. */
  push(record: KafkaRecord): void {
    this.#state.call("push", recordArguments(record));
  }

  finish(): Report {
    return finish(this.#state);
  }
}

/** Reports what each mode costs in these records, and where a reader would lack a schema. */
export function audit(records: Iterable<KafkaRecord>, options: AuditOptions): Report;
export function audit(records: AsyncIterable<KafkaRecord>, options: AuditOptions): Promise<Report>;
export function audit(
  records: Iterable<KafkaRecord> | AsyncIterable<KafkaRecord>,
  options: AuditOptions,
): Report | Promise<Report> {
  return run("vtp.Audit", options, records, recordArguments);
}

/** `audit` for the bytes that `kcat -J` prints: whole, in chunks or as a stream. */
export function auditDump(dump: Chunk | Iterable<Chunk>, options: AuditOptions): Report;
export function auditDump(dump: AsyncIterable<Chunk>, options: AuditOptions): Promise<Report>;
export function auditDump(
  dump: Chunk | Iterable<Chunk> | AsyncIterable<Chunk>,
  options: AuditOptions,
): Report | Promise<Report> {
  const isWhole = "byteLength" in Object(dump);
  const chunks = isWhole ? [dump as Chunk] : (dump as Iterable<Chunk>);
  return run("vtp.DumpAudit", options, chunks, (chunk) => {
    if (typeof chunk === "string") throw wrongType("a dump", "bytes, as it is not text", chunk);
    return { chunk: toBytes(chunk, "a chunk") };
  });
}

function run<Item>(
  kind: Kind,
  options: AuditOptions,
  items: Iterable<Item> | AsyncIterable<Item>,
  toArguments: (item: Item) => Arguments,
): Report | Promise<Report> {
  const state = start(kind, options);
  if (Symbol.asyncIterator in Object(items)) {
    return (async () => {
      for await (const item of items) state.call("push", toArguments(item));
      return finish(state);
    })();
  }
  if (!(Symbol.iterator in Object(items))) throw wrongType("the input", "iterable", items);
  for (const item of items as Iterable<Item>) state.call("push", toArguments(item));
  return finish(state);
}

function start(kind: Kind, options: AuditOptions): State<Kind> {
  return new State(kind, toOptions(options, ["readerVersion", "maxListed"]));
}

function finish(state: State<Kind>): Report {
  return state.call("finish") as Report;
}

function recordArguments(record: KafkaRecord): Arguments {
  const message = (record as { message?: Message } | null)?.message ?? record;
  if (!["offset", "key", "value"].every((field) => field in Object(message))) {
    const expected = "an object with offset, key and value (for kcat -J, call auditDump)";
    throw wrongType("a record", expected, record);
  }
  const { offset, key, value, headers } = message as Message;
  const { schemas, others } = splitHeaders(headers);
  return {
    topic: plain(record.topic),
    partition: plain(record.partition),
    offset: typeof offset === "string" ? parseOffset(offset) : plain(offset),
    ...recordBytes(key, value),
    schemas,
    others: wireHeaders(others),
  };
}

function parseOffset(digits: string): bigint {
  if (/^\d{1,19}$/.test(digits)) return BigInt(digits);
  throw invalid(`offset must be a whole number of 0 or more, found ${JSON.stringify(digits)}`);
}
