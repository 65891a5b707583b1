// In the worker: finds the parts among some folders, checks each, and mends what can be mended.

import type { Report } from "../js/src/inspect.js";
import { fromBlob } from "../js/src/inspect/folder.js";
import { checkPart, isPart } from "../js/src/inspect/part.js";
import type { Searcher, Watch } from "../js/src/inspect/search.js";

/** A file, with a path that starts at the folder that was picked or dropped. */
export type Entry = [path: string, content: Blob];

interface Part {
  /** The path of its folder. It is empty if its files were dropped without the folder. */
  name: string;
  entries: Entry[];
}

export interface CheckedPart extends Part {
  report: Report;
  isDeep: boolean;
  /** By their paths in the part, the files that are valid once their flipped bits are mended. */
  mended: Map<string, Blob>;
}

export async function checkParts(
  entries: Entry[],
  deep: boolean,
  { onProgress }: Watch,
  search: Searcher,
): Promise<CheckedPart[]> {
  const total = entries.reduce((sum, [, { size }]) => sum + size, 0);
  const checked = [];
  let before = 0;
  const watch: Watch = {
    onProgress: ({ stage, done }) => onProgress?.({ stage, done: before + done, total }),
  };
  for (const part of findParts({ name: "", entries })) {
    const report = await checkPart(filesOf(part), { deep, isPage: true }, watch, search);
    checked.push({ ...part, report, isDeep: deep, mended: await mend(part, report, search) });
    before += report.size;
  }
  return checked;
}

const pathIn = ({ name }: Part, path: string) => path.slice(name ? name.length + 1 : 0);
const filesOf = (part: Part) =>
  part.entries.map(([path, content]) => fromBlob(pathIn(part, path), content));

/** The parts in `folder`, however deep. A folder that has none stands for itself, to be named. */
function findParts(folder: Part): Part[] {
  if (isPart(filesOf(folder))) return [folder];
  const subfolders = new Map<string, Entry[]>();
  for (const entry of folder.entries) {
    const end = entry[0].indexOf("/", folder.name.length + 1);
    if (end < 0) continue;
    const name = entry[0].slice(0, end);
    if (!subfolders.get(name)?.push(entry)) subfolders.set(name, [entry]);
  }
  const found = [...subfolders]
    .sort(([one], [other]) => one.localeCompare(other, "en", { numeric: true }))
    .flatMap(([name, entries]) => findParts({ name, entries }));
  const isOnlyDropped = !folder.name && found.length > 0;
  return isOnlyDropped || found.some((part) => isPart(filesOf(part))) ? found : [folder];
}

/** A mended file is its original around one changed byte, so it takes no memory at any size. */
async function mend(part: Part, report: Report, search: Searcher): Promise<Map<string, Blob>> {
  const files = new Map(part.entries.map(([path, content]) => [pathIn(part, path), content]));
  const mended = new Map<string, Blob>();
  for (const { file, offset, bit } of report.part?.flips ?? []) {
    const blob = files.get(file) as Blob;
    const [byte = 0] = new Uint8Array(await blob.slice(offset, offset + 1).arrayBuffer());
    const pieces = [
      blob.slice(0, offset),
      Uint8Array.of(byte ^ (1 << bit)),
      blob.slice(offset + 1),
    ];
    files.set(file, new Blob(pieces));
    mended.set(file, files.get(file) as Blob);
  }
  if (mended.size === 0) return mended;
  // A file may have other damage too, so only one that passes the check is offered.
  const listing = Array.from(files, ([path, content]) => fromBlob(path, content));
  const again = await checkPart(listing, {}, {}, search);
  const valid = new Set(again.part?.files.flatMap((it) => (it.state === "valid" ? it.path : [])));
  return new Map([...mended].filter(([path]) => valid.has(path)));
}
