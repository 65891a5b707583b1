// The inspector's report, which is the same JSON in every language.

import type { Bytes } from "../arguments.js";

/** How an input writes its bytes. */
export type Spelling =
  "raw" | "hex" | "base64" | "decimal" | "escaped" | "sql" | "hexdump" | "hexdump-swapped";

/** One mistake, where it is, and its fix. */
export interface Finding {
  code: string;
  severity: "error" | "warning";
  offset: number | null;
  message: string;
  hint: string;
  /** In the report on a part, the file that it is about. `offset` then counts in that file. */
  file?: string;
}

/** A part of a body, or a field of a part. */
export interface ReportNode {
  label: string;
  value: string;
  /** Its first byte and the one after its last. */
  range: [start: number, end: number];
  children: ReportNode[];
}

/** The decoded content. `preview` is its start, and may hold control characters. */
export interface ReportContent {
  size: number;
  complete: boolean;
  encoding: "text" | "hex";
  preview: string;
  holes: ReportHole[];
}

/** A stretch of the content that is missing, or that no checksum vouches for. */
export interface ReportHole {
  kind: "missing" | "unverified";
  /** Its first and last block, counted from 1. */
  blocks: [first: number, last: number] | null;
  range: [start: number, end: number];
  message: string;
}

/** The content as a table. Rows are counted from 1. */
export interface ReportRows {
  format: string;
  columns: { name: string; type: string | null }[];
  count: number;
  /** How many of them were parsed. The rest were only counted, as lines. */
  checked: number;
  /** The number of the first row of the preview. */
  first: number;
  preview: string[][];
  /** The first row that cannot be read, and the offset of its fault in the content. */
  bad: { row: number; column: string | null; offset: number } | null;
}

/** What an HTTP capture says about a body. The statement's string literals are masked. */
export interface ReportCapture {
  kind: "request" | "reply";
  status: number | null;
  statement: string | null;
  format: string | null;
}

/** One value of the input. */
export interface ReportValue {
  /** Whose value it is: the other cells of its row, or its place. */
  label: string;
  format: Report["format"];
  ok: boolean;
  verdict: string;
  findings: Finding[];
  content: ReportContent | null;
}

/**
 * The same JSON as `tightwire inspect --json` prints. `ok`, `values` and `unexamined` cover the
 * whole input, and the other keys describe one of its values.
 */
export interface Report {
  version: number;
  format: "clickhouse" | "clickhouse-part" | "mysql" | "vitess-position" | "venice" | "unknown";
  spelling: Spelling;
  /** Whether no finding, of any value, is an error. */
  ok: boolean;
  verdict: string;
  evidence: string;
  size: number;
  findings: Finding[];
  content: ReportContent | null;
  rows: ReportRows | null;
  capture: ReportCapture | null;
  /** For a kcat dump, what `tightwire vtp audit --json` prints, with Kafka offsets as strings. */
  audit: Record<string, unknown> | null;
  nodes: ReportNode[];
  /** How many parts there are past `maxNodes`. */
  omitted: number;
  /** The number of the value that is described, counted from 1. */
  value: number;
  values: ReportValue[];
  /** The text that belongs to no value: its length, and the line on which it starts. */
  unexamined: { size: number; line: number } | null;
  /** Only the report on a MergeTree part has this key. */
  part?: ReportPart;
}

/** Rows of a part, counted from 0 as `_part_offset` does: the first, and the one after the last. */
export type RowRange = [start: number, end: number];

/** A MergeTree part's files, and what their damage costs. */
export interface ReportPart {
  layout: "wide" | "compact" | null;
  rows: number | null;
  /** How many valid blocks all the files have. */
  blocks: number;
  columns: { name: string; type: string | null }[];
  files: ReportPartFile[];
  /** The columns that have lost rows. `rows` is null for all of an unknown number. */
  lost: { column: string | null; files: string[]; rows: RowRange[] | null }[];
  /** The rows of which every column was verified, unless that cannot be told. */
  intact: RowRange[] | null;
  flips: (FlippedBit & { file: string })[];
}

/** A file that a part has, or should have. */
export interface ReportPartFile {
  path: string;
  /** Null if it is missing. */
  size: number | null;
  /** In a wide part, the columns whose data or marks it holds. */
  columns: string[];
  blocks: number;
  state: "valid" | "damaged" | "missing" | "unexpected" | "unchecked";
}

/** The offset of a byte, and the bit in it that has changed, where 0 is the lowest. */
export interface FlippedBit {
  offset: number;
  bit: number;
}

/** What comes of an attempt to mend a body. */
export interface Repair {
  /** The whole mended body, only if a bit was mended and every checksum then matches. */
  bytes: Bytes | null;
  flips: FlippedBit[];
  /** The errors that flipping those bits back does not mend. */
  broken: Finding[];
  message: string;
}
