// The operations of js/glue/src/http.rs.

import type { Bytes } from "../arguments.js";
import type { Failure } from "../error.js";
import type { Argument, Arguments, Handle } from "./plain.js";

export interface ForwardProxy {
  /** Without credentials. */
  address: string;
  authorization: string | null;
}

export interface HttpRequest {
  url: string;
  headers: [string, string][];
  /** Null stands for the insert's own blocks. */
  body: Bytes | null;
  /** In milliseconds. It applies if it is shorter than the client's. */
  timeout: number | null;
}

export interface Summary {
  attempts: number;
  queryId: string;
  writtenRows: number | null;
}

/** What a call wants its host to do next. */
export type CallEvent =
  | { type: "send"; request: HttpRequest }
  | { type: "needData" }
  | { type: "rows"; rows: Bytes }
  | { type: "retry"; error: Failure; delay: number }
  | ({ type: "done" } & Summary);

export interface HttpOperations {
  "http.isGzipFile"(args: { name: string }): boolean;

  "http.Endpoint.new"(args: Arguments & { headers: string[]; settings: string[] }): Handle;
  "http.Endpoint.describe"(): { address: string; proxy: ForwardProxy | null };

  "http.Call.new"(
    args: Arguments & { state: Handle; settings: string[]; params: Argument[] },
  ): Handle;
  "http.Call.nextEvent"(): CallEvent;
  "http.Call.receiveHead"(args: { status: number; headers: string[] }): null;
  "http.Call.receiveData"(args: { chunk: Uint8Array }): null;
  "http.Call.receiveEnd"(): null;
  "http.Call.receiveFailure"(args: { how: string; message: string }): null;
  "http.Call.cancel"(): HttpRequest | null;
  "http.Call.serverTimezone"(): string | null;
}
