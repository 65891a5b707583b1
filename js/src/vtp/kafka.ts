// Keys, values and headers in the shapes that Kafka clients give them.

import { type Input, invalid, toBytes, wrongType } from "../arguments.js";

/** A header's value, which Kafka allows to be null. */
export type Nullable = Input | null | undefined;

/** A key or a value. Venice's are binary, so one that has become a string is already damaged. */
export type Binary = Exclude<Nullable, string>;

/** A `number`, or a `bigint` where that would not be exact. */
export type Int64 = number | bigint;

type ByName = Readonly<Record<string, Nullable | readonly Nullable[]>>;

/** kafkajs's object, with arrays for duplicates; or a list of pairs or of one-key objects. */
export type Headers = ByName | readonly (readonly [string, Nullable] | ByName)[];

const HEADER_NAME = "vtp";

export function narrow(number: bigint): Int64 {
  return Number.isSafeInteger(Number(number)) ? Number(number) : number;
}

export function recordBytes(key: Binary, value: Binary): Record<string, Uint8Array | null> {
  for (const part of [key, value]) {
    if (typeof part === "string") throw wrongType("a key or a value", "bytes", part);
  }
  return { key: nullableBytes(key, "key"), value: nullableBytes(value, "value") };
}

function nullableBytes(input: Nullable, name: string): Uint8Array | null {
  return input === null || input === undefined ? null : toBytes(input, name);
}

/** The values of the `vtp` headers, and the other headers in the shape that they came in. */
export function splitHeaders(headers: Headers | null | undefined): {
  schemas: (Uint8Array | null)[];
  others: Headers;
} {
  const values: Nullable[] = [];
  const others = Array.isArray(headers)
    ? headers.flatMap((header: unknown) => fromList(header, values))
    : fromObject(headers ?? {}, values);
  return { schemas: values.map((value) => nullableBytes(value, "a vtp header")), others };
}

/** Headers as the bytes that Kafka holds, so that the audit can add up their sizes. */
export function wireHeaders(headers: Headers): { name: Uint8Array; value: Uint8Array | null }[] {
  const items = (Array.isArray(headers) ? headers : [headers]) as ([string, unknown] | ByName)[];
  const pairs = items.flatMap((item) => (Array.isArray(item) ? [item] : Object.entries(item)));
  return pairs.flatMap(([name, values]) =>
    [values].flat().map((value) => {
      const isBytes = value === null || value === undefined || "byteLength" in Object(value);
      const wire = isBytes ? (value as Nullable) : `${value as string}`;
      return { name: toBytes(name), value: nullableBytes(wire, "a header") };
    }),
  );
}

/** What is left of one item of a list, once its `vtp` values have gone to `values`. */
function fromList(header: unknown, values: Nullable[]): ([string, Nullable] | ByName)[] {
  if (!Array.isArray(header)) {
    const others = fromObject(header, values);
    // `{ key: "vtp", value }` would pass for two headers, neither of them vtp.
    const count = Object.keys(header as ByName).length;
    if (count > 1) {
      throw invalid(
        `a header in a list must be [name, value] or one { name: value }, found ${String(count)} keys`,
      );
    }
    return Object.keys(others).length > 0 ? [others] : [];
  }
  const [name, value] = header as [unknown, Nullable];
  if (typeof name !== "string") throw wrongType("a header's name", "a string", name);
  if (name !== HEADER_NAME) return [[name, value]];
  values.push(value);
  return [];
}

function fromObject(headers: unknown, values: Nullable[]): ByName {
  // A Map has no properties, so it would pass for a record without headers.
  if (typeof headers !== "object" || headers === null || Symbol.iterator in headers) {
    throw wrongType("headers", "an object or an array of [name, value] pairs", headers);
  }
  const { [HEADER_NAME]: found, ...others } = headers as ByName;
  if (found !== undefined) for (const value of [found].flat()) values.push(value);
  return others;
}

/** A number, a string or a flag as it is. The core names whatever else it is given. */
export function plain(value: unknown): string | Record<string, never> {
  return Object(value) === value ? {} : (value as string);
}
