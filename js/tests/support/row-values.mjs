// The values of tests/vectors/rows.json as JavaScript has them.

import { clickhouse } from "tightwire";

import { build, hex } from "./vectors.mjs";

const SPECIAL_FLOATS = { inf: Infinity, "-inf": -Infinity, nan: NaN };

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value)]));

/** What a user would write for a vector's value. `form` is "natural" or "exact". */
export function toValue(value, form = "natural") {
  const inner = (each) => toValue(each, form);
  if (Array.isArray(value)) return value.map(inner);
  if (value === null || typeof value !== "object") return value;
  const [[tag, content]] = Object.entries(value);
  const pairs = () => content.map((pair) => pair.map(inner));
  const convert = {
    int: () => BigInt(content),
    float: () => SPECIAL_FLOATS[content] ?? Number(content),
    date: () => (form === "exact" ? content : new Date(content)),
    instant: () => (form === "exact" ? content : new Date(content)),
    bytes: () => build({ hex: content }),
    tuple: () => content.map(inner),
    map: () => (form === "exact" ? pairs() : new Map(pairs())),
    object: () => mapValues(content, inner),
  }[tag];
  return convert ? convert() : content;
}

/** Plain data that is equal only if the values are, whether an integer is a number or a BigInt. */
export function comparable(value) {
  if (typeof value === "bigint" || typeof value === "number") {
    return { number: Object.is(value, -0) ? "-0" : String(value) };
  }
  if (value === null || typeof value !== "object") return value;
  if (value instanceof Date) return { date: value.toISOString() };
  if (value instanceof Uint8Array) return { bytes: hex(value) };
  if (value instanceof Map) return { map: [...value].map(comparable) };
  if (value instanceof clickhouse.Typed) return { [value.type]: comparable(value.value) };
  return Array.isArray(value) ? value.map(comparable) : mapValues(value, comparable);
}
