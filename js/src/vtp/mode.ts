// The writer's side: which records get the header.

import { type Bytes, copyBytes, toBytes } from "../arguments.js";
import { call } from "../backend.js";
import { type Binary, type Nullable, plain, recordBytes } from "./kafka.js";

/** The values of `venice.writer.vtp.header.emission.mode`. */
export type Mode = "SOS_AND_HB" | "SOS_ONLY" | "NONE";

/** The mode of exactly this name. Anything else throws. */
function parse(name: string): Mode {
  return call("vtp.parseMode", { mode: plain(name) }) as Mode;
}

/** Reads the setting as Venice does: an unknown value gives the default and a warning. */
function fromSetting(
  setting: string | null | undefined,
  warn: (message: string) => void = console.warn,
): Mode {
  const found = call("vtp.modeFromSetting", { setting: plain(setting) });
  const { mode, warning } = found as { mode: Mode; warning: string | null };
  if (warning !== null) warn(warning);
  return mode;
}

const MODES = { SOS_AND_HB: "SOS_AND_HB", SOS_ONLY: "SOS_ONLY", NONE: "NONE" } as const;

// The parsers are not enumerable, so that `Object.values(Mode)` gives the modes.
export const Mode = Object.freeze(
  Object.defineProperties(MODES, { parse: { value: parse }, fromSetting: { value: fromSetting } }),
) as typeof MODES & { parse: typeof parse; fromSetting: typeof fromSetting };

/** Whether a writer in this mode attaches the header to such a record. */
export function shouldAttach(
  mode: Mode,
  segment: number,
  sequence: number,
  isHeartbeat: boolean,
): boolean {
  return call("vtp.shouldAttach", {
    mode: plain(mode),
    segment: plain(segment),
    sequence: plain(sequence),
    isHeartbeat: plain(isHeartbeat),
  });
}

/** The headers to produce a record with, as kafkajs takes them: the schema if it is due. */
export function headersFor(
  mode: Mode,
  key: Binary,
  value: Binary,
  schema: Nullable,
): Record<string, Bytes> {
  const bytes = toBytes(schema ?? "", "schema");
  const args = { mode: plain(mode), ...recordBytes(key, value), schema: bytes };
  return call("vtp.getsHeader", args) ? { vtp: copyBytes(bytes) } : {};
}
