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
  | { type: "result"; length: number }
  | { type: "retry"; error: Failure; delay: number }
  | ({ type: "done" } & Summary);

export type Room = { rows: number; bytes: number };

/** What an inserter does next. Without a `delay` it needs no timer. */
export type BatcherStep =
  | { type: "send"; dedupToken: string | null; settings: Record<string, string> }
  | { type: "wait"; delay: number | null };

export interface HttpOperations {
  "http.isGzipFile"(args: { name: string }): boolean;

  "http.Endpoint.new"(args: Arguments & { headers: string[]; settings: string[] }): Handle;
  "http.Endpoint.describe"(): { address: string; proxy: ForwardProxy | null };

  "http.Call.new"(
    args: Arguments & { state: Handle; settings: string[]; params: Argument[] },
  ): Handle;
  "http.Call.nextEvent"(args: { isStream: boolean }): CallEvent;
  "http.Call.readResult"(args: { start: number; length: number }): Bytes;
  "http.Call.receiveHead"(args: { status: number; headers: string[] }): null;
  "http.Call.receiveData"(args: { chunk: Uint8Array }): null;
  "http.Call.receiveEnd"(): null;
  "http.Call.receiveFailure"(args: { how: string; message: string }): null;
  "http.Call.cancel"(): HttpRequest | null;
  "http.Call.serverTimezone"(): string | null;

  "http.Batcher.new"(
    args: Arguments & { state: Handle; hasMaxAge: boolean; settings: string[] },
  ): Handle;
  "http.Batcher.room"(): Room | null;
  "http.Batcher.nextStep"(
    args: Room & { firstRowAt: number; isFlushed: boolean; now: number; random: Uint8Array },
  ): BatcherStep;
  "http.Batcher.stored"(args: { writtenRows: number | null; attempts: number }): null;
  "http.Batcher.reported"(): null;
  "http.Batcher.fail"(args: { code: string; isPosted: boolean }): "unsent" | "inDoubt" | "stored";
}
