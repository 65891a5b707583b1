// What an audit finds. docs/vtp.md explains each field.

import { camelCase } from "../arguments.js";
import { type Int64, narrow } from "./kafka.js";
import type { Mode } from "./mode.js";

type ByMode<Figures> = Record<"AS_WRITTEN" | Mode, Figures>;

type ProblemKind =
  | "badLines"
  | "badRecords"
  | "outOfOrder"
  | "malformedHeaders"
  | "conflictingHeaders"
  | "missingHeaders"
  | "bareHeartbeats";

export interface Report {
  readerVersion: number;
  records: number;
  versions: { version: number; records: number; schemaBytes: number | null }[];
  totals: ByMode<Cost & { failingPartitions: number }>;
  partitions: PartitionReport[];
  problems: Record<ProblemKind, { count: number; listed: Problem[] }>;
  assumptions: string[];
}

export interface PartitionReport {
  topic: string;
  partition: number;
  records: number;
  firstOffset: Int64;
  lastOffset: Int64;
  modes: ByMode<Outcome>;
}

interface Cost {
  headers: number;
  headerBytes: number;
  /** Header bytes as written, less these. */
  savedBytes: number;
  /** Headers that `headerBytes` leaves out, as no record shows their version's schema. */
  unsizedHeaders: number;
}

export interface Outcome extends Cost {
  /** Where a reader that starts at the first offset meets a record it has no schema for. */
  firstFailure: Int64 | null;
  /** The start offsets from which a fresh reader fails, as inclusive ranges. */
  failingStarts: [Int64, Int64][];
  /** There were more than `maxListed` ranges, so the last spans the rest, safe starts included. */
  lastRangeIsMerged: boolean;
}

export interface Problem {
  topic: string | null;
  partition: number | null;
  offset: Int64 | null;
  line: number | null;
  message: string;
}

/** A string, with a colon if it is a key; or a number that a double may not hold. */
const TOKENS = /"(?:[^"\\]|\\.)*":?|\d{16,}/g;

/** Reads the core's JSON, with its keys in camelCase and its large offsets exact. */
export function parseReport(json: string): Report {
  const marked = json.replace(TOKENS, (token) => {
    if (token.endsWith(":")) return camelCase(token);
    return token.startsWith('"') ? token : `{"digits":"${token}"}`;
  });
  return JSON.parse(marked, (_, value: { digits?: string } | null) =>
    value?.digits === undefined ? value : narrow(BigInt(value.digits)),
  ) as Report;
}
