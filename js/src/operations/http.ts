// The operations of js/glue/src/http.rs.

import type { Bytes } from "../arguments.js";
import type { Arguments, Handle } from "./plain.js";

export interface HttpOperations {
  "http.describe"(endpoint: Arguments): { address: string; authorization: string | null };

  "http.Call.new"(args: Arguments & { kind: string; sql: string; settings: string[] }): Handle;
  "http.Call.needsVersion"(): boolean;
  "http.Call.negotiate"(args: { version: Uint8Array }): null;
  "http.Call.url"(): string;
  "http.Call.begin"(args: { status: number; headers: string[] }): null;
  "http.Call.feed"(args: { chunk: Uint8Array }): null;
  "http.Call.read"(): Bytes;
  "http.Call.wantsMore"(): boolean;
  "http.Call.end"(): null;
  "http.Call.interrupt"(args: { how: string; cause: string }): null;
  "http.Call.verdict"(args: { jitter: number }): number | null;
  "http.Call.attempts"(): number;
}
