// Reads the golden vectors, whose form tests/vectors/README.md describes. Also runs in a browser.

import assert from "node:assert/strict";
import { test } from "node:test";

const encoder = new TextEncoder();

/** The cases of one group in tests/vectors/NAME.json. */
export async function load(name, group) {
  const url = new URL(`../../../tests/vectors/${name}.json`, import.meta.url);
  const files = globalThis.process?.getBuiltinModule("node:fs");
  const file = files ? JSON.parse(files.readFileSync(url)) : await (await fetch(url)).json();
  assert.ok(file[group].length > 0);
  return file[group];
}

/** One test that checks every case of a group, and names the case that fails. */
export function each(name, group, title, check) {
  test(`${name} vectors: ${title}`, async () => {
    for (const vector of await load(name, group)) {
      try {
        await check(vector);
      } catch (cause) {
        throw new Error(`${vector.id}: ${cause.message}`, { cause });
      }
    }
  });
}

/** The bytes that a recipe describes. */
export function build(recipe) {
  if ("hex" in recipe)
    return Uint8Array.from(recipe.hex.match(/../g) ?? [], (pair) => parseInt(pair, 16));
  if ("text" in recipe) return encoder.encode(recipe.text);
  if ("concat" in recipe) return concat(recipe.concat.map(build));
  if ("repeat" in recipe) {
    const unit = build(recipe.repeat);
    return fill(recipe.length, () => unit);
  }
  if ("seed" in recipe) {
    const words = recipe.words?.map((word) => encoder.encode(word)) ?? SINGLE_BYTES;
    let state = recipe.seed;
    return fill(recipe.length, () => {
      state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
      return words[(state >>> 16) % words.length];
    });
  }
  throw new Error(`unknown recipe: ${JSON.stringify(recipe)}`);
}

const SINGLE_BYTES = Array.from({ length: 256 }, (_, byte) => [byte]);

function fill(length, nextPiece) {
  const bytes = new Uint8Array(length);
  for (let at = 0; at < length;) {
    const piece = nextPiece();
    for (let index = 0; index < piece.length && at < length; index++) bytes[at++] = piece[index];
  }
  return bytes;
}

export function concat(parts) {
  const whole = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}

export function hex(bytes) {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export async function digest(bytes) {
  const sha256 = hex(new Uint8Array(await crypto.subtle.digest("SHA-256", bytes)));
  return { length: bytes.length, sha256 };
}

/** `expected` is bytes, a recipe or a digest. */
export async function assertBytes(found, expected) {
  assert.ok(found instanceof Uint8Array);
  if (!("sha256" in expected)) {
    expected = await digest(expected instanceof Uint8Array ? expected : build(expected));
  }
  assert.deepEqual(await digest(found), expected);
}

/** A vector's options under their JavaScript names. */
export function options(vector) {
  const camelCase = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
  const entries = Object.entries(vector.options ?? {});
  return Object.fromEntries(entries.map(([name, value]) => [camelCase(name), value]));
}
