// Checks users' arguments, and converts them to the plain data that a backend takes.

import { TightwireError } from "./error.js";
import type { Arguments } from "./operations/plain.js";

/** Bytes in any of their usual forms, or text to be taken as UTF-8. */
export type Input = ArrayBufferView | ArrayBufferLike | string;

/** A `Buffer` under Node, and a plain `Uint8Array` elsewhere. */
export type Bytes = BufferIfNode & Uint8Array<ArrayBuffer>;

// The intersection above stops `tsc` from resolving this type when it writes our declaration files.
// Each user's compiler resolves it instead, by whether that project has Node's types.
type BufferIfNode = typeof globalThis extends { Buffer: { alloc(size: number): infer Made } }
  ? Made
  : unknown;

const encoder = new TextEncoder();
const NodeBuffer = (globalThis as { Buffer?: typeof Buffer }).Buffer;

/** The bytes of the argument `name`, not copied unless another thread could change them. */
export function toBytes(input: Input, name = "data"): Uint8Array {
  if (typeof input === "string") return NodeBuffer?.from(input) ?? encoder.encode(input);
  const isView = ArrayBuffer.isView(input);
  const buffer = isView ? input.buffer : input;
  // Not `instanceof`, which fails on what another realm made, such as a frame or Jest's sandbox.
  const kind = buffer instanceof ArrayBuffer ? "ArrayBuffer" : typeName(buffer);
  if (kind !== "ArrayBuffer" && kind !== "SharedArrayBuffer") {
    const expected = "a Buffer, a typed array, an ArrayBuffer or a string";
    throw wrongType(name, expected, input);
  }
  try {
    // A typed array whose buffer was detached or has shrunk reports a length of 0, and would give
    // a valid, empty result. Its methods throw, so call one. A `DataView` throws on `byteOffset`.
    if (isView && "length" in input && input.length === 0) Uint8Array.prototype.at.call(input, 0);
    const bytes = isView
      ? new Uint8Array(buffer, input.byteOffset, input.byteLength)
      : new Uint8Array(buffer);
    return kind === "ArrayBuffer" ? bytes : bytes.slice();
  } catch (cause) {
    if ((cause as Error).name === "TypeError") throw lost(name);
    throw new TightwireError("LIMIT_EXCEEDED", `${name} is too large: use a stream`, { cause });
  }
}

/** A copy of `bytes` as the kind of array that results have. */
export function copyBytes(bytes: Uint8Array): Bytes {
  return joinBytes([bytes]);
}

/** A copy of `parts`, one after another, as the kind of array that results have. */
export function joinBytes(parts: readonly Uint8Array[]): Bytes {
  const length = parts.reduce((sum, part) => sum + part.length, 0);
  const whole = allocateBytes(length);
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

/** The kind of array that results have. The caller must write all of it. */
export function allocateBytes(length: number): Bytes {
  // Not a slice of Node's shared pool, which could not be transferred.
  return (NodeBuffer?.allocUnsafeSlow(length) ?? new Uint8Array(length)) as Bytes;
}

/** Throws unless `options` is an object with only these keys. A misspelt limit must not be ignored. */
export function checkOptionNames(options: unknown, names: readonly string[]): void {
  if (typeName(options) !== "Object") throw wrongType("options", "an object", options);
  for (const key of Object.keys(options as object)) {
    if (names.includes(key)) continue;
    const meant = names.includes(camelCase(key)) ? camelCase(key) : names.join(", ");
    throw invalid(`unknown option ${JSON.stringify(key)}: expected ${meant}`);
  }
}

/** The options `names` as plain data. The core checks their types and ranges. */
export function toOptions<Options extends object>(
  options: Options | null | undefined,
  names: readonly (keyof Options & string)[],
): Arguments {
  if (options === undefined || options === null) return {};
  checkOptionNames(options, names);
  const plain: Record<string, Arguments[string]> = {};
  for (const name of names) {
    const value: unknown = options[name];
    // An object of the user's could have getters, so an empty one stands in for it.
    if (value !== undefined) plain[name] = Object(value) === value ? {} : (value as string);
  }
  return plain;
}

export function invalid(message: string): TightwireError {
  return new TightwireError("INVALID_ARGUMENT", message);
}

export function lost(name: string): TightwireError {
  return invalid(`${name} was transferred, or its buffer has shrunk`);
}

/** A `TypeError`, as in Python, with a code, as in Node. */
export function wrongType(name: string, expected: string, found: unknown): TypeError {
  const error = new TypeError(`${name} must be ${expected}, found ${typeName(found)}`);
  return Object.assign(error, { code: "INVALID_ARGUMENT", offset: null });
}

function camelCase(name: string): string {
  return name.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase());
}

/** What a value is, such as `string` or `Date`, even if another realm made it. */
export function typeName(value: unknown): string {
  if (value === null) return "null";
  if (typeof value !== "object") return typeof value;
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}
