// What an audit finds. docs/vtp.md explains each field.

import type { Int64 } from "./kafka.js";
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
  /** The size of all keys, values and headers, as written. */
  recordBytes: number;
  /** How many offsets a reader could start at. */
  starts: Int64;
  verdicts: ByMode<Verdict>;
  versions: { version: number; records: number; schemaBytes: number | null }[];
  totals: ByMode<Cost & { failingPartitions: number }>;
  partitions: PartitionReport[];
  problems: Record<ProblemKind, { count: number; listed: Problem[] }>;
  assumptions: string[];
}

/** What one mode saves and breaks in the whole topic. */
export interface Verdict {
  summary: string;
  /** A reader from the start succeeds everywhere, and so does each start that works as written. */
  isSafe: boolean;
  /** How many start offsets there are from which a fresh reader fails. */
  failingStarts: Int64;
  /** How many of those work as written. */
  newlyFailingStarts: Int64;
  /** The headers' share of all record bytes, from 0 to 1. `null` if a header's size is unknown. */
  headerShare: number | null;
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
  /** The header bytes as written, minus `headerBytes`. */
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
