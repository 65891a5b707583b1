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
  | "OUTCOME_UNKNOWN";

export interface ErrorDetails {
  offset?: number | null;
  serverCode?: number | null;
  cause?: unknown;
}

/** Bad data, a bad option or a failed request. Branch on `code`, not on the message. */
export class TightwireError extends Error {
  override readonly name = "TightwireError";
  readonly code: ErrorCode;
  /** Where in the input the fault is, if it has a place. */
  readonly offset: number | null;
  /** The server's own number for the error, if it gave one. */
  readonly serverCode: number | null;

  constructor(code: ErrorCode, message: string, details: ErrorDetails = {}) {
    const { offset = null, serverCode = null } = details;
    const place = offset === null ? "" : ` at byte ${offset}`;
    super(`${code}${place}: ${message}`, "cause" in details ? { cause: details.cause } : {});
    this.code = code;
    this.offset = offset;
    this.serverCode = serverCode;
  }
}

/** An error as the core gives it. */
export interface Failure {
  code: ErrorCode;
  message: string;
  offset: number | null;
  serverCode: number | null;
}

/** The core spells options as Rust and Python do. */
const OPTION_NAMES =
  /\b(block_size|max_output|dedup_token|reader_version|known_versions|max_listed)\b/g;

export function errorFrom({ code, message, offset, serverCode }: Failure): TightwireError {
  const isOurs = code !== "SERVER_ERROR" && serverCode === null;
  const text = isOurs ? message.replace(OPTION_NAMES, camelCase) : message;
  return new TightwireError(code, text, { offset, serverCode });
}

export function camelCase(name: string): string {
  return name.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase());
}
