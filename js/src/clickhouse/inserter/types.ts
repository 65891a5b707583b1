// What an inserter takes and reports.

import type { InsertResult, SettingsWithRoles } from "../client/types.js";

export interface InserterOptions<Mark = unknown> {
  /** A batch is sent at this many rows. 100,000 if unset. */
  maxRows?: number | undefined;
  /** A batch is sent at about this many bytes before compression. 16 MiB if unset. */
  maxBytes?: number | undefined;
  /** A batch is sent this many milliseconds after its first row: 1,000 if unset, never if `Infinity`. */
  maxAge?: number | undefined;
  /**
   * Runs after each stored batch, in order, with the marks of its rows. The next batch waits for
   * a promise that it returns. If it throws, the inserter fails with that error.
   */
  onFlush?: ((result: FlushResult, marks: Mark[]) => unknown) | undefined;
  /** Asserts that the table deduplicates inserts, which makes every retry safe. */
  dedup?: boolean | undefined;
  /** Takes rows that are already serialised in this format, such as `JSONEachRow`. */
  format?: string | undefined;
  /** The columns that the rows have, in the order of an array's values. The default is all. */
  columns?: readonly string[] | undefined;
  /** These override the client's. */
  settings?: SettingsWithRoles | undefined;
}

/** Describes a batch that was stored. */
export interface FlushResult extends InsertResult {
  rows: number;
  /** The milliseconds from when it left until it was stored, with any retries. */
  elapsed: number;
}

/** The error that has stopped an inserter: a `TightwireError`, or what `onFlush` threw. */
export interface InserterFailure<Mark = unknown> extends Error {
  /** The marks of the batch that failed, if any of its rows may be stored. */
  marksInDoubt: Mark[];
  /** The marks of the rows that were added and are certainly not stored. */
  marksUnsent: Mark[];
}
