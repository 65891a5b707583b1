// The inspector.

import { checkOptionNames, type Input, toBytes, toOptions } from "./arguments.js";
import { call } from "./backend.js";
import { type Folder, listFolder } from "./inspect/folder.js";
import { checkPart } from "./inspect/part.js";
import type { Repair, Report, Spelling } from "./inspect/report.js";
import { type Progress, searchInLanes, type Watch } from "./inspect/search.js";
import { examine, localLanes, repairOf, type Session } from "./inspect/session.js";

export type * from "./inspect/report.js";
export type { Folder, Progress, Watch };

export interface InspectOptions {
  /** The default is to detect it. */
  spelling?: Spelling | null | undefined;
  /** The most content to decode from one block, value or compressed layer. The default is 1 GiB. */
  maxOutput?: number | undefined;
  /** The most blocks or records to list. All are examined. The default is 10,000. */
  maxNodes?: number | undefined;
  /** The reader that a kcat dump is audited for. The default is one version behind the dump. */
  readerVersion?: number | undefined;
  /** Of several values, the one to describe, from 1. The default is the first faulty one. */
  value?: number | undefined;
  /** The table's columns, such as `id UInt32, name String`, to read and check the rows with. */
  structure?: string | null | undefined;
  /** The row at which the preview starts, from 1, as in the server's "at row N". */
  row?: number | undefined;
  /** The name or, better, the path of the file that the data is from, so that the advice fits. */
  name?: string | undefined;
  /** Whether to search damaged blocks of up to 1 MiB for a flipped bit, which may take minutes. */
  deep?: boolean | undefined;
}

export type InspectPartOptions = Pick<InspectOptions, "maxOutput" | "deep"> & Watch;
export type RepairOptions = Pick<InspectOptions, "spelling" | "maxOutput" | "value" | "name"> &
  Watch;

const REPAIR_OPTIONS = ["spelling", "maxOutput", "value", "name"] as const;
const OPTIONS = [
  ...REPAIR_OPTIONS,
  "maxNodes",
  "readerVersion",
  "structure",
  "row",
  "deep",
] as const;

/**
 * Says what a body is and what is wrong with it. `data` is the body itself or a paste of it, such
 * as hex, an SQL literal or a client's table. Bad data gives findings, and does not throw.
 */
export function inspect(data: Input, options?: InspectOptions): Report {
  const chosen = toOptions(options, OPTIONS);
  return JSON.parse(call("inspect.inspect", { ...chosen, data: toBytes(data) })) as Report;
}

/** As `inspect`, but it also takes a `File`, reports its progress and can be aborted. */
export async function inspectAsync(
  data: Input | Blob,
  options?: InspectOptions & Watch,
): Promise<Report> {
  const [chosen, watch] = splitOptions(options, OPTIONS);
  const report = (session: Session) => JSON.parse(session.call("report", chosen)) as Report;
  return withSession(data, chosen, watch, report);
}

/** Searches a body or a file for flipped bits, and gives a mended copy if they are all its damage. */
export async function repair(data: Input | Blob, options?: RepairOptions): Promise<Repair> {
  const [chosen, watch] = splitOptions(options, REPAIR_OPTIONS);
  return withSession(data, { ...chosen, deep: true }, watch, repairOf);
}

/**
 * Checks the folder of a MergeTree part, a piece at a time. The report's `part` has its files and
 * its lost rows. A file that cannot be read is a finding, but a folder that cannot be listed throws.
 */
export async function inspectPart(folder: Folder, options?: InspectPartOptions): Promise<Report> {
  const [chosen, watch] = splitOptions(options, ["maxOutput", "deep"]);
  return checkPart(await listFolder(folder), chosen, watch, searcher(watch));
}

const searcher = (watch: Watch) => (block: Uint8Array) => searchInLanes(block, localLanes(), watch);

async function withSession<Answer>(
  data: Input | Blob,
  options: ReturnType<typeof toOptions>,
  watch: Watch,
  question: (session: Session) => Answer,
): Promise<Answer> {
  // The bytes are copied, since the caller may change them while this waits.
  const blob = data instanceof Blob ? data : new Blob([toBytes(data) as Uint8Array<ArrayBuffer>]);
  const name = options.name ?? (blob as Partial<File>).name;
  const session = await examine(blob, { ...options, name }, watch, searcher(watch));
  try {
    return question(session);
  } finally {
    session.free();
  }
}

/** The options for the core, and those that stay in JavaScript. */
function splitOptions(
  options: (InspectOptions & Watch) | undefined,
  names: readonly (keyof InspectOptions)[],
) {
  checkOptionNames(options ?? {}, [...names, "signal", "onProgress"]);
  const { signal, onProgress, ...others } = options ?? {};
  return [toOptions(others, names), { signal, onProgress }] as const;
}
