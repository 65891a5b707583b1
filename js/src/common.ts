// What both entry points export alike.

export type { Bytes, Input } from "./arguments.js";
export { type ErrorCode, TightwireError } from "./error.js";
export * from "./inspect.js";
export * as mysql from "./mysql.js";
export * as vtp from "./vtp.js";
