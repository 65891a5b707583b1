// Tells from the error of a `fetch` whether its request can have reached the server.

/** What a `fetch` throws when it knows that it sent nothing. */
export class Unsent extends Error {
  /** Whether another attempt would fail in the same way. */
  readonly isPermanent: boolean;

  constructor(cause: unknown, { isPermanent = false } = {}) {
    super("the request was not sent", { cause });
    this.isPermanent = isPermanent;
  }
}

export interface Interruption {
  /** The name of one of the core's kinds of interruption. */
  how: "unsent" | "untrusted" | "lost";
  message: string;
  cause: unknown;
}

interface NodeError {
  message?: string;
  code?: string;
  syscall?: string;
  cause?: unknown;
  errors?: unknown[];
}

const CERTIFICATE_CODES = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|INVALID_CA|UNKNOWN_CA/;
const CONNECT_CODES = /^(UND_ERR_CONNECT_TIMEOUT|ERR_INVALID_URL|ERR_SSL_WRONG_VERSION_NUMBER)$/;
/** The global `fetch` of Node has no code of its own for these. */
const CONNECT_MESSAGES = /^bad port$|before secure TLS connection/;

/**
 * Node names the step that failed. A browser does not, so there every request counts as lost.
 * If the client itself ended the request, its `reason` takes the place of the error's own cause.
 */
export function interruptionOf(error: unknown, reason: unknown): Interruption {
  const unsent = error instanceof Unsent ? error : undefined;
  const cause = reason ?? (unsent ? unsent.cause : error);
  const outer = Object(cause) as NodeError;
  const inner = Object(outer.cause ?? outer) as NodeError;
  // A host with several addresses gives one error for each.
  const details = Object(inner.errors?.[0] ?? inner) as NodeError;
  const [message, code] = [String(details.message ?? cause), String(details.code)];

  if (unsent?.isPermanent || CERTIFICATE_CODES.test(code)) {
    return { how: "untrusted", message, cause };
  }
  const isUnsent =
    unsent !== undefined ||
    details.syscall === "connect" ||
    details.syscall === "getaddrinfo" ||
    CONNECT_CODES.test(code) ||
    CONNECT_MESSAGES.test(message);
  return { how: isUnsent ? "unsent" : "lost", message, cause };
}
