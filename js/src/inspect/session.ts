// Takes an input into Rust in chunks and examines it there. Searches are run from here, between two
// examinations, because a call into Rust can neither report its progress nor be stopped.

import { callAsync, State } from "../backend.js";
import type { Arguments } from "../operations/plain.js";
import type { Repair, Report } from "./report.js";
import type { Lane, Searcher, Watch } from "./search.js";

export type Session = State<"inspect.Session">;

const CHUNK_SIZE = 4 << 20;

/** The caller frees the session. */
export async function examine(
  input: Blob,
  options: Arguments,
  watch: Watch,
  search: Searcher,
): Promise<Session> {
  if (options.deep !== true) return load(input, options, watch);
  const found = await searchAll(input, options, watch, search);
  return load(input, { ...options, ...found }, watch);
}

/** Searches the damaged blocks of `input`, whose first byte is at `base` in its file. */
export async function searchAll(
  input: Blob,
  options: Arguments,
  watch: Watch,
  search: Searcher,
  base = 0,
): Promise<{ suspectedBits: number[]; searchedBlocks: number[] }> {
  const found = { suspectedBits: [] as number[], searchedBlocks: [] as number[] };
  const session = await load(input, { ...options, deep: false }, watch);
  try {
    const { values } = JSON.parse(session.call("report", { maxNodes: 0 })) as Report;
    for (let value = 1; value <= values.length; value++) {
      session.call("select", { value });
      for (const block of session.call("unsearched")) {
        const position = await search(session.call("bytes", block));
        found.searchedBlocks.push(base + block.start);
        if (position !== null) found.suspectedBits.push(8 * (base + block.start) + position);
      }
    }
    return found;
  } finally {
    session.free();
  }
}

async function load(input: Blob, options: Arguments, watch: Watch): Promise<Session> {
  const session = new State("inspect.Session", { size: input.size });
  try {
    // Each chunk is fetched while the one before it is copied.
    const read = (at: number) => input.slice(at, at + CHUNK_SIZE).arrayBuffer();
    for (let at = 0, next = read(0); at < input.size; at += CHUNK_SIZE) {
      const chunk = new Uint8Array(await next);
      watch.signal?.throwIfAborted();
      if (at + CHUNK_SIZE < input.size) next = read(at + CHUNK_SIZE);
      session.call("append", { chunk });
      watch.onProgress?.({ stage: "reading", done: at + chunk.length, total: input.size });
    }
    await session.callAsync("examine", options);
    watch.signal?.throwIfAborted();
    return session;
  } catch (error) {
    session.free();
    throw error;
  }
}

export function repairOf(session: Session): Repair {
  const { bytes, outcome } = session.call("repair");
  return { bytes, ...(JSON.parse(outcome) as Omit<Repair, "bytes">) };
}

/** The addon runs these on Node's thread pool. WebAssembly runs them in turn on this thread. */
export function localLanes(): Lane[] {
  const host = (globalThis as { process?: Partial<NodeJS.Process> }).process;
  const cores = host?.getBuiltinModule?.("node:os").availableParallelism() ?? 1;
  // Files and name lookups need one thread of the pool.
  const threads = (Number(host?.env?.UV_THREADPOOL_SIZE) || 4) - 1;
  const lane: Lane = async (steps) => {
    // A timer lets an abort through, which a promise that is already settled would not.
    await new Promise((resolve) => setTimeout(resolve));
    return callAsync("inspect.search", steps);
  };
  return Array<Lane>(Math.max(1, Math.min(cores, threads))).fill(lane);
}
