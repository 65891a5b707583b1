// The inspector.

import { type Input, toBytes, toOptions } from "./arguments.js";
import { call } from "./backend.js";

/** How an input writes its bytes. */
export type Spelling =
  "raw" | "hex" | "base64" | "decimal" | "escaped" | "sql" | "hexdump" | "hexdump-swapped";

export interface InspectOptions {
  /** The default is to detect it. */
  spelling?: Spelling | null | undefined;
  /** The most content to decode from one block, value or compressed layer. The default is 1 GiB. */
  maxOutput?: number | undefined;
  /** The most blocks or records to list. All are examined. The default is 10,000. */
  maxNodes?: number | undefined;
  /** The reader that a kcat dump is audited for. The default is one version behind the dump. */
  readerVersion?: number | undefined;
  /** Of several values, the one to describe, from 1. The default is the first faulty one. */
  value?: number | undefined;
  /** The table's columns, such as `id UInt32, name String`, to read and check the rows with. */
  structure?: string | null | undefined;
  /** The row at which the preview starts, from 1, as in the server's "at row N". */
  row?: number | undefined;
}

/** One mistake, where it is, and its fix. */
export interface Finding {
  code: string;
  severity: "error" | "warning";
  offset: number | null;
  message: string;
  hint: string;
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
  format: "clickhouse" | "mysql" | "vitess-position" | "venice" | "unknown";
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
}

/**
 * Says what a body is and what is wrong with it. `data` is the body itself or a paste of it, such
 * as hex, an SQL literal or a client's table. Bad data gives findings, and does not throw.
 */
export function inspect(data: Input, options?: InspectOptions): Report {
  const chosen = toOptions(options, [
    "spelling",
    "maxOutput",
    "maxNodes",
    "readerVersion",
    "value",
    "structure",
    "row",
  ]);
  return JSON.parse(call("inspect.inspect", { ...chosen, data: toBytes(data) })) as Report;
}
