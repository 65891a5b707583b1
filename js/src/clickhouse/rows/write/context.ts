// What the writers of all columns share.

import { typeName } from "../../../arguments.js";
import { call } from "../../../backend.js";
import { errorFrom, TightwireError } from "../../../error.js";
import type { TypeTree } from "../../../operations/rows.js";
import { ByteSink } from "./buffers.js";
import { TimeZones } from "./zones.js";

export const LONE_SURROGATE = "a string with half of a surrogate pair";

export class Context {
  /** The cell that is being written, for errors. */
  row = 0;
  column = "";
  readonly zones: TimeZones;
  /** Each converts the texts that one writer has put off. See `PendingTexts`. */
  readonly pending: (() => void)[] = [];
  readonly #sinks: ByteSink[] = [];

  constructor(serverZone: string) {
    this.zones = new TimeZones(serverZone);
  }

  readonly newSink = (): ByteSink => {
    const sink = new ByteSink();
    this.#sinks.push(sink);
    return sink;
  };

  /** About how many bytes the rows take. */
  byteSize(): number {
    let size = 0;
    for (const sink of this.#sinks) size += sink.length + sink.owed;
    return size;
  }

  /** The error for a value that `type` cannot take. `found` says what the value is. */
  misfit(found: string, type: TypeTree): TightwireError {
    const { row, column } = this;
    return errorFrom(call("rows.misfit", { found, type: type.name, row, column }));
  }

  /** Converts all texts that were put off, and throws for the first bad row, `found` included. */
  settle(found?: TightwireError): void {
    let first: TightwireError | undefined;
    for (const convert of this.pending) {
      try {
        convert();
      } catch (error) {
        if (!isInvalidRow(error)) throw error;
        if (!first || error.row! < first.row!) first = error;
      }
    }
    if (found && !(first && first.row! <= found.row!)) throw found;
    if (first) throw first;
  }
}

export function isInvalidRow(error: unknown): error is TightwireError {
  return error instanceof TightwireError && error.code === "INVALID_ROW";
}

/** What a value is, for a message: "null", "a string", "an Array" and so on. */
export function describe(value: unknown): string {
  const name = typeName(value);
  if (value === null || value === undefined) return name;
  return `${/^[AEIO]/i.test(name) ? "an" : "a"} ${name}`;
}

/** Whether a value is a plain object or a class's instance, and not a built-in such as a Set. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  return Object.getPrototypeOf(value) === Object.prototype || typeName(value) === "Object";
}

// `instanceof` is quick, and the name also recognises what another realm made.

export function isDate(value: unknown): value is Date {
  return value instanceof Date || typeName(value) === "Date";
}

export function isMap(value: unknown): value is Map<unknown, unknown> {
  return value instanceof Map || typeName(value) === "Map";
}

export function isBytes(value: unknown): value is Uint8Array {
  return ArrayBuffer.isView(value) && typeName(value) === "Uint8Array";
}

/** An array or a typed array. */
export function isList(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value);
}
