// The operations of js/glue/src/vtp.

import type { Bytes } from "../arguments.js";
import type { Arguments, Handle } from "./plain.js";

export interface VtpOperations {
  "vtp.peek"(record: Arguments): object;
  "vtp.parseMode"(args: Arguments): string;
  "vtp.modeFromSetting"(args: Arguments): { mode: string; warning: string | null };
  "vtp.shouldAttach"(args: Arguments): boolean;
  "vtp.getsHeader"(args: Arguments): boolean;

  "vtp.SchemaCache.new"(args: { known: Arguments[] }): Handle;
  "vtp.SchemaCache.resolve"(record: Arguments): {
    status: "known" | "learned" | "missing";
    version: number;
    warning: string | null;
  };
  "vtp.SchemaCache.schema"(args: { version: number }): Bytes | null;
  "vtp.SchemaCache.forget"(args: Arguments): boolean;

  "vtp.Audit.new"(options: Arguments): Handle;
  "vtp.Audit.push"(record: Arguments): null;
  "vtp.Audit.finish"(): object;

  "vtp.DumpAudit.new"(options: Arguments): Handle;
  "vtp.DumpAudit.push"(args: Arguments): null;
  "vtp.DumpAudit.finish"(): object;
}
