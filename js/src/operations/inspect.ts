// The operations of js/glue/src/inspect.rs.

import type { Bytes } from "../arguments.js";
import type { Arguments, Handle, Json } from "./plain.js";

export interface InspectOperations {
  "inspect.inspect"(args: Arguments & { data: Uint8Array }): Json;

  "inspect.Session.new"(args: { size: number }): Handle;
  "inspect.Session.append"(args: { chunk: Uint8Array }): null;
  "inspect.Session.examine"(options: Arguments): null;
  "inspect.Session.select"(args: { value: number }): null;
  "inspect.Session.report"(args: Arguments): Json;
  "inspect.Session.nodes"(args: { start: number; end: number }): Json;
  "inspect.Session.bars"(args: { count: number }): Json;
  "inspect.Session.rows"(args: { row: number }): Json;
  "inspect.Session.partAt"(args: { offset: number }): number;
  "inspect.Session.bytes"(args: { start: number; end: number }): Bytes;
  "inspect.Session.content"(args: { cursor: number }): { bytes: Bytes; next: number | null };
  "inspect.Session.unsearched"(): { start: number; end: number }[];
  "inspect.Session.repair"(): { bytes: Bytes | null; outcome: Json };

  "inspect.search"(args: { block: Uint8Array; start: number; end: number }): {
    steps: number;
    position: number | null;
  };

  "inspect.Part.new"(args: Arguments & { files: { path: string; size: number }[] }): Handle;
  "inspect.Part.wanted"(): {
    file: number;
    offset: number;
    length: number;
    done: number;
    total: number;
  } | null;
  "inspect.Part.feed"(args: Arguments & { bytes: Uint8Array; stopsAtSearch?: boolean }): boolean;
  "inspect.Part.fail"(args: { why: string }): null;
  "inspect.Part.report"(): Json;
}
