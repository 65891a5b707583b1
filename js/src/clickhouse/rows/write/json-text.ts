// Writes objects into a JSON column as text, so that the server chooses the types of their
// paths just as it does for JSONEachRow.

import type { TypeTree } from "../../../operations/rows.js";
import { Typed } from "../values.js";
import type { Writer } from "./buffers.js";
import { type Context, describe, isBytes, isDate, isList, isMap, isRecord } from "./context.js";
import { MAX_DEPTH } from "./variants.js";

const MIDNIGHT = "T00:00:00.000Z";
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"?|[-\d][\d.eE+-]*/g;

export function jsonTextWriter(
  type: TypeTree & { kind: "json" },
  context: Context,
  texts: Writer,
  writerOf: (type: TypeTree) => Writer,
): Writer {
  const declared = new Map(type.details.map((path, index) => [path, type.children[index]!]));
  // The server would wrap a number that overflows its path's type, so a writer tries it first.
  const checks = new Map([...declared].map(([path, pathType]) => [path, writerOf(pathType)]));

  // `JSON.stringify` refuses a BigInt, and turns a Map into {} and NaN into null.
  const textOf = (value: unknown, path: string, depth: number): string => {
    if (depth === MAX_DEPTH) throw context.misfit("a value that is nested so deeply", type);
    if (value === null || value === undefined) return "null";
    if (typeof value === "string") return JSON.stringify(value);
    if (typeof value === "boolean" || typeof value === "bigint") return String(value);
    if (typeof value === "number") {
      if (!Number.isFinite(value)) throw context.misfit(String(value), type);
      // An unsafe integer may have lost digits, so the server must not take it for an exact one.
      return Math.abs(value) > Number.MAX_SAFE_INTEGER ? value.toExponential() : String(value);
    }
    if (value instanceof Typed) throw context.misfit("a Typed inside a plain object", type);
    if (isDate(value) && !Number.isNaN(value.getTime())) {
      // The server reads a date into a Date, and refuses it there if it has a time of day.
      const text = value.toISOString();
      const isDay = text.endsWith(MIDNIGHT) && !declared.get(path)?.name.includes("DateTime");
      return `"${isDay ? text.slice(0, -MIDNIGHT.length) : text}"`;
    }
    if (isList(value) && !isBytes(value)) {
      const entries =
        declared.get(path)?.kind === "map" ? new Map(value as [unknown, unknown][]) : undefined;
      if (entries) return textOf(entries, path, depth + 1);
      // The paths of an object in an array start anew, so none of them is declared.
      const itemPath = declared.has(path) ? path : `${path}[]`;
      return `[${Array.from(value, (item) => textOf(item, itemPath, depth + 1)).join()}]`;
    }
    if (hasOwnForm(value)) return textOf(value.toJSON(), path, depth + 1);
    if (!isRecord(value) && !isMap(value)) throw context.misfit(describe(value), type);
    const members = [];
    for (const [name, member] of isMap(value) ? value : Object.entries(value)) {
      if (member === undefined) continue;
      const key = String(name);
      members.push(
        `${JSON.stringify(key)}:${memberText(member, path ? `${path}.${key}` : key, depth + 1)}`,
      );
    }
    return `{${members.join()}}`;
  };

  const memberText = (value: unknown, path: string, depth: number): string => {
    const member = hasOwnForm(value) ? value.toJSON() : value;
    const pathType = declared.get(path);
    // The server also puts a number or an object into a String, as its text.
    if (pathType && (member === null || !isString(pathType))) {
      const check = checks.get(path)!;
      check.truncate(0);
      check.push(member);
    }
    return textOf(member, path, depth);
  };

  return {
    ...texts,
    push(value) {
      const given = hasOwnForm(value) ? value.toJSON() : value;
      const object = typeof given === "string" ? parse(given) : given;
      if (!isRecord(object) && !isMap(object)) {
        const found = object === given ? describe(given) : "a string that is not a JSON object";
        throw context.misfit(found, type);
      }
      const text = textOf(object, "", 0);
      // A string goes as it is, since parsing it may have rounded its numbers.
      texts.push(object === given ? text : given);
    },
    pushDefault: () => texts.push("{}"),
  };
}

/** Whether a value has a `toJSON`, as the times and decimals of libraries do. */
function hasOwnForm(value: unknown): value is { toJSON(): unknown } {
  if (typeof value !== "object" || value === null || isDate(value) || isBytes(value)) return false;
  return "toJSON" in value && typeof value.toJSON === "function";
}

function isString(type: TypeTree): boolean {
  return type.kind === "nullable" ? isString(type.children[0]!) : type.kind === "string";
}

/** Gives long integers as strings, so that they are checked with all their digits. */
function parse(text: string): unknown {
  const quoteIfLong = (token: string) => (/^-?\d{16,}$/.test(token) ? `"${token}"` : token);
  try {
    return JSON.parse(text.replace(STRING_OR_NUMBER, quoteIfLong));
  } catch {
    return undefined;
  }
}
