/** What kind of thing went wrong. The codes are the same in every language. */
export type ErrorCode =
  | "TRUNCATED"
  | "CHECKSUM_MISMATCH"
  | "UNSUPPORTED_METHOD"
  | "CORRUPT"
  | "LENGTH_MISMATCH"
  | "LIMIT_EXCEEDED"
  | "INVALID_ARGUMENT"
  | "UNORDERED"
  | "SERVER_ERROR"
  | "CONNECTION_FAILED"
  | "OUTCOME_UNKNOWN"
  | "INVALID_ROW";

export interface ErrorDetails {
  offset?: number | null;
  serverCode?: number | null;
  row?: number | null;
  column?: string | null;
  attempts?: number | null;
  queryId?: string | null;
  cause?: unknown;
}

/** Bad data, a bad option or a failed request. Branch on `code`, not on the message. */
export class TightwireError extends Error {
  override readonly name = "TightwireError";
  readonly code: ErrorCode;
  /** The offset of the fault in the input, if it has one. */
  readonly offset: number | null;
  /** The server's own number for the error, if it gave one. */
  readonly serverCode: number | null;
  /** The row that is at fault, counted from 0. */
  readonly row: number | null;
  /** The column that is at fault. */
  readonly column: string | null;
  /** How many requests a client's call made before it failed. */
  readonly attempts: number | null;
  /** The id under which the server logs the query that failed. */
  readonly queryId: string | null;

  constructor(code: ErrorCode, message: string, details: ErrorDetails = {}) {
    const { offset = null } = details;
    const place = offset === null ? "" : ` at byte ${offset}`;
    super(`${code}${place}: ${message}`, "cause" in details ? { cause: details.cause } : {});
    this.code = code;
    this.offset = offset;
    this.serverCode = details.serverCode ?? null;
    this.row = details.row ?? null;
    this.column = details.column ?? null;
    this.attempts = details.attempts ?? null;
    this.queryId = details.queryId ?? null;
  }
}

/** An error as the core gives it. */
export interface Failure extends ErrorDetails {
  code: ErrorCode;
  message: string;
}

export function errorFrom({ code, message, ...details }: Failure): TightwireError {
  return new TightwireError(code, message, details);
}
