// Turns a statement's parameters into the flat list that js/glue/src/http/params.rs reads. The core
// then writes each value as its placeholder's type needs it.

import { invalid, toBytes, typeName, wrongType } from "../../arguments.js";
import type { Argument } from "../../operations/plain.js";
import { entriesOf } from "./pairs.js";
import type { Params } from "./types.js";

/** This only stops a value that contains itself. The core has a lower limit of its own. */
const MAX_DEPTH = 128;

const EXPECTED =
  "a string, number, bigint, boolean, null, Date, bytes, array, Set, Map or plain object";

export function flattenParams(params: Params | undefined): Argument[] {
  const tokens: Argument[] = [];
  for (const [name, value] of entriesOf("params", params)) {
    tokens.push(name);
    flatten(value, `parameter ${name}`, tokens, 0);
  }
  return tokens;
}

function flatten(value: unknown, name: string, tokens: Argument[], depth: number): void {
  if (depth > MAX_DEPTH) throw invalid(`${name} is nested too deeply, or contains itself`);
  const container = containerOf(value);
  if (!container) {
    tokens.push(scalar(value, name));
    return;
  }
  const { type, members } = container;
  tokens.push({ type, length: type === "map" ? members.length / 2 : members.length });
  for (const member of members) flatten(member, name, tokens, depth + 1);
}

/** In the members of a map, keys and values alternate. */
function containerOf(value: unknown): { type: "list" | "map"; members: unknown[] } | undefined {
  const kind = typeName(value);
  if (kind === "Map") return { type: "map", members: [...(value as Map<unknown, unknown>)].flat() };
  if (kind === "Object" && isPlain(value as object)) {
    return { type: "map", members: Object.entries(value as object).flat() };
  }
  const holdsNumbers = ArrayBuffer.isView(value) && kind !== "Uint8Array" && kind !== "DataView";
  if (kind !== "Array" && kind !== "Set" && !holdsNumbers) return undefined;
  return { type: "list", members: [...(value as Iterable<unknown>)] };
}

/** The fields of a class, such as a decimal or a moment, are seldom the value that it stands for. */
function isPlain(object: object): boolean {
  const prototype: unknown = Object.getPrototypeOf(object);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

function scalar(value: unknown, name: string): Argument {
  if (value === null || typeof value === "boolean" || typeof value === "number") return value;
  if (typeof value === "bigint") return { type: "integer", digits: String(value) };
  if (typeof value === "string") {
    if (/\p{Surrogate}/u.test(value)) throw invalid(`${name} has half of a surrogate pair`);
    return value;
  }
  const kind = typeName(value);
  if (kind === "Date") return dateTime(value as Date, name);
  if (ArrayBuffer.isView(value) || kind === "ArrayBuffer") {
    return toBytes(value as ArrayBuffer, name);
  }
  throw wrongType(name, EXPECTED, value);
}

function dateTime(date: Date, name: string): Argument {
  const year = date.getUTCFullYear();
  if (!(year >= 0 && year <= 9999)) throw invalid(`${name} must be a Date in the years 0 to 9999`);
  return {
    type: "dateTime",
    wallClock: date.toISOString().slice(0, "YYYY-MM-DDThh:mm:ss".length).replace("T", " "),
    nanos: date.getUTCMilliseconds() * 1e6,
    unixSeconds: Math.floor(date.getTime() / 1000),
  };
}
