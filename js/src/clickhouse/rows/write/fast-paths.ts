// The usual values of each scalar type, written without a call into Rust.
//
// A fast path only ever stores what the core would store. It leaves anything else to the core,
// which then converts the value or words the error.

import type { FixedDetails } from "../../../operations/rows.js";
import type { ByteSink } from "./buffers.js";

/** Writes `value` at the byte `at` and returns true, or returns false. */
export type FastPath = (value: unknown, at: number) => boolean;

const MILLISECONDS_PER_DAY = 86_400_000;

export function fastPathOf(type: FixedDetails, sink: ByteSink): FastPath {
  const { width, scale } = type;
  const min = Math.max(Number(type.min), Number.MIN_SAFE_INTEGER);
  const max = Math.min(Number(type.max), Number.MAX_SAFE_INTEGER);
  const integer = (value: number, at: number) => {
    if (!(value >= min && value <= max && Math.floor(value) === value)) return false;
    setInteger(sink.view, at, width, value);
    return true;
  };

  switch (type.family) {
    case "int":
      return (value, at) => {
        if (typeof value === "number") return integer(value, at);
        if (typeof value !== "bigint" || width < 8 || value < type.min || value > type.max)
          return false;
        sink.view.setBigInt64(at, value, true);
        return true;
      };
    case "float":
      return (value, at) => {
        if (typeof value !== "number") return false;
        if (width === 8) sink.view.setFloat64(at, value, true);
        else if (Math.abs(Math.fround(value)) < Infinity) sink.view.setFloat32(at, value, true);
        else return false;
        return true;
      };
    case "bool":
      return (value, at) => typeof value === "boolean" && integer(value ? 1 : 0, at);
    case "date":
      return (value, at) =>
        value instanceof Date && integer(value.getTime() / MILLISECONDS_PER_DAY, at);
    case "instant": {
      const [ticksPerMillisecond, millisecondsPerTick] = [10 ** (scale - 3), 10 ** (3 - scale)];
      return (value, at) => {
        if (!(value instanceof Date)) return false;
        const time = value.getTime();
        if (
          integer(
            scale < 3 ? Math.floor(time / millisecondsPerTick) : time * ticksPerMillisecond,
            at,
          )
        )
          return true;
        // Nanoseconds soon outgrow the integers that a number holds exactly.
        if (scale <= 3 || Number.isNaN(time)) return false;
        const ticks = BigInt(time) * BigInt(ticksPerMillisecond);
        sink.view.setBigInt64(at, ticks, true);
        return ticks >= type.min && ticks <= type.max;
      };
    }
    case "enum": {
      const members = new Map<unknown, number>(type.members);
      return (name, at) => {
        const value = members.get(name);
        if (value !== undefined) setInteger(sink.view, at, width, value);
        return value !== undefined;
      };
    }
    case "uuid":
      return (text, at) => typeof text === "string" && setUuid(sink.bytes, at, text);
    default:
      return () => false;
  }
}

/** For each stored byte of a UUID, where its two digits are in the text. Each half is reversed. */
const UUID_DIGITS = [16, 14, 11, 9, 6, 4, 2, 0, 34, 32, 30, 28, 26, 24, 21, 19];
const DASH = 0x2d;
/** The value of each ASCII character as a hexadecimal digit, or -1. */
const HEX_VALUES = Int8Array.from({ length: 128 }, (_, code) =>
  "0123456789abcdef".indexOf(String.fromCharCode(code).toLowerCase()),
);

function setUuid(bytes: Uint8Array, at: number, text: string): boolean {
  if (text.length !== 36) return false;
  for (let dash = 8; dash < 24; dash += 5) if (text.charCodeAt(dash) !== DASH) return false;
  for (let index = 0; index < 16; index++) {
    const high = text.charCodeAt(UUID_DIGITS[index]!);
    const low = text.charCodeAt(UUID_DIGITS[index]! + 1);
    const byte = (high | low) < 128 ? (HEX_VALUES[high]! << 4) | HEX_VALUES[low]! : -1;
    if (byte < 0) return false;
    bytes[at + index] = byte;
  }
  return true;
}

/** Stores a safe integer in `width` bytes. */
export function setInteger(view: DataView, at: number, width: number, value: number): void {
  if (width === 1) view.setUint8(at, value);
  else if (width === 2) view.setUint16(at, value, true);
  else view.setUint32(at, value, true);
  if (width === 8) view.setInt32(at + 4, Math.floor(value / 2 ** 32), true);
}
