// The golden MergeTree parts, as maps from each file's path to its bytes. Also runs in a browser.

import { build, load } from "./vectors.mjs";

export const filesOf = ({ files }) =>
  new Map(Object.entries(files).map(([path, recipe]) => [path, build(recipe)]));

export async function goldenPart(id) {
  const vector = (await load("parts", "parts")).find((each) => each.id === id);
  return { ...vector, files: filesOf(vector) };
}

/** A copy of `files` with the damage of a vector. */
export function zeroed(files, { file, offset }) {
  return changed(files, file, (bytes) => bytes.fill(0, offset, offset + 40));
}

export function flipped(files, file, offset, bit) {
  return changed(files, file, (bytes) => (bytes[offset] ^= 1 << bit));
}

function changed(files, file, change) {
  const bytes = files.get(file).slice();
  change(bytes);
  return new Map(files).set(file, bytes);
}

/** Writes `files` into `folder`. Only Node can. */
export async function writePart(folder, files) {
  const { mkdir, writeFile } = process.getBuiltinModule("node:fs/promises");
  const { dirname, join } = process.getBuiltinModule("node:path");
  for (const [path, bytes] of files) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), bytes);
  }
  return folder;
}
