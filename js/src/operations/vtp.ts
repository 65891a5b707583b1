// The operations of js/glue/src/vtp.rs.

import type { Arguments, Handle, Json } from "./plain.js";

export interface VtpOperations {
  "vtp.peek"(record: Arguments): object;
  "vtp.parseMode"(args: Arguments): string;
  "vtp.modeFromSetting"(args: Arguments): { mode: string; warning: string | null };
  "vtp.shouldAttach"(args: Arguments): boolean;
  "vtp.getsHeader"(args: Arguments): boolean;

  "vtp.Resolver.new"(args: Arguments): Handle;
  "vtp.Resolver.resolve"(record: Arguments): object;
  "vtp.Resolver.forget"(args: Arguments): boolean;

  "vtp.Audit.new"(options: Arguments): Handle;
  "vtp.Audit.push"(record: Arguments): null;
  "vtp.Audit.finish"(): Json;

  "vtp.DumpAudit.new"(options: Arguments): Handle;
  "vtp.DumpAudit.push"(args: Arguments): null;
  "vtp.DumpAudit.finish"(): Json;
}
