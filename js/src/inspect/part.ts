// Drives the core's check of a MergeTree part, which asks for one piece of a file at a time.

import { State } from "../backend.js";
import type { Arguments } from "../operations/plain.js";
import type { FolderFile } from "./folder.js";
import type { Report } from "./report.js";
import type { Searcher, Watch } from "./search.js";
import { searchAll } from "./session.js";

type Check = State<"inspect.Part">;

export async function checkPart(
  files: readonly FolderFile[],
  options: Arguments,
  { signal, onProgress }: Watch,
  search: Searcher,
): Promise<Report> {
  const check = start(files, options);
  try {
    for (let piece; signal?.throwIfAborted(), (piece = check.call("wanted"));) {
      const { file, offset, length, done, total } = piece;
      onProgress?.({ stage: "reading", done, total });
      const { path, read } = files[file] as FolderFile;
      const bytes = await read(offset, length).catch((error: Error) => {
        check.call("fail", { why: error.message });
      });
      if (!bytes || (await check.callAsync("feed", { ...options, bytes, stopsAtSearch: true })))
        continue;
      const asFile = { ...options, name: path, spelling: "raw" };
      const found = await searchAll(new Blob([bytes]), asFile, { signal }, search, offset);
      await check.callAsync("feed", { ...options, ...found, bytes });
    }
    const report = reportOf(check);
    onProgress?.({ stage: "reading", done: report.size, total: report.size });
    return report;
  } finally {
    check.free();
  }
}

/** Whether the names of these files show a part. Nothing is read. */
export function isPart(files: readonly FolderFile[]): boolean {
  const check = start(files, {});
  try {
    return Boolean(check.call("wanted") ?? reportOf(check).part);
  } finally {
    check.free();
  }
}

function start(files: readonly FolderFile[], options: Arguments): Check {
  const listing = files.map(({ path, size }) => ({ path, size }));
  return new State("inspect.Part", { ...options, files: listing });
}

const reportOf = (check: Check) => JSON.parse(check.call("report")) as Report;
