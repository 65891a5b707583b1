// Holds the body and does all the work, so that the page never waits on it.

import { call } from "../js/src/backend.js";
import type { InspectOptions, Report, ReportNode, ReportRows } from "../js/src/inspect.js";
import type { Lane, Searcher, Watch } from "../js/src/inspect/search.js";
import { examine, repairOf, type Session } from "../js/src/inspect/session.js";
import { init } from "../bindings-wasm/ts/index.js";
import { checkParts, type Entry } from "./parts.js";
import { fromBase64 } from "./text.js";

declare const WASM_BASE64: string;

/** Consecutive parts, as the chart draws them. */
export interface Bar {
  first: number;
  count: number;
  wire: number;
  raw: number;
  /** The index of the first part that has an error. */
  faulty: number | null;
}

export type Calls = typeof calls;
export type Request = { id: number; name: keyof Calls; args: unknown[] };
export type Reply =
  | { id: number; value: unknown }
  | { id: number; error: string }
  | { id: number; progress: number }
  /** The page shares this search out among other workers, and answers with a `Found`. */
  | { id: number; block: Uint8Array };
export type Found = { position: number | null };

const CHUNK_SIZE = 4 << 20;
const loaded = init(fromBase64(WASM_BASE64));
let session: Session | undefined;
let onFound: ((position: number | null) => void) | undefined;
/** The request that is being answered. */
let currentId = 0;

const parse = <Parsed>(json: string | undefined) => JSON.parse(json as string) as Parsed;
const reply = (message: Reply) => postMessage(message);

const watch: Watch = {
  onProgress: ({ done, total }) => reply({ id: currentId, progress: done / (total || 1) }),
};
const searchInPage: Searcher = (block) =>
  new Promise((resolve) => {
    onFound = resolve;
    reply({ id: currentId, block });
  });

const calls = {
  async examine(
    input: Blob,
    options: InspectOptions & { suspectedBits?: number[] },
  ): Promise<Report> {
    session?.free();
    session = await examine(input, { ...options, isPage: true }, watch, searchInPage);
    return parse(session.call("report", { maxNodes: 0 }));
  },

  checkParts: (entries: Entry[], deep: boolean) => checkParts(entries, deep, watch, searchInPage),
  search: (steps: Parameters<Lane>[0]) => call("inspect.search", steps),
  canSearch: () => Boolean(session?.call("unsearched").length),

  /** The mended body if there is one, and else why not. */
  repair(): Blob | string {
    const { bytes, message } = repairOf(session as Session);
    return bytes ? new Blob([bytes]) : message;
  },

  select(value: number): Report {
    session?.call("select", { value });
    return parse(session?.call("report", { maxNodes: 0 }));
  },

  rows: (row: number) => parse<ReportRows | null>(session?.call("rows", { row })),
  nodes: (start: number, end: number) =>
    parse<ReportNode[]>(session?.call("nodes", { start, end })),
  bars: (count: number) => parse<Bar[]>(session?.call("bars", { count })),
  partAt: (offset: number) => session?.call("partAt", { offset }) as number,
  report: () => JSON.stringify(parse<Report>(session?.call("report", {})), null, 2) + "\n",
  bytes: (start: number, end: number) =>
    session?.call("bytes", { start, end }) as Uint8Array<ArrayBuffer>,

  /** Some bytes, and the parts that they belong to. */
  window(start: number, end: number) {
    const firstPart = calls.partAt(start);
    const nodes = calls.nodes(firstPart, calls.partAt(end) + 1);
    return { bytes: calls.bytes(start, end), nodes, firstPart };
  },

  body(size: number): Blob {
    const pieces = [];
    for (let at = 0; at < size; at += CHUNK_SIZE) {
      pieces.push(new Blob([calls.bytes(at, Math.min(size, at + CHUNK_SIZE))]));
      reply({ id: currentId, progress: at / size });
    }
    return new Blob(pieces);
  },

  content(size: number): Blob {
    const pieces = [];
    let done = 0;
    for (let cursor: number | null = 0; cursor !== null;) {
      const piece = session?.call("content", { cursor }) as {
        bytes: Uint8Array<ArrayBuffer>;
        next: number | null;
      };
      pieces.push(new Blob([piece.bytes]));
      cursor = piece.next;
      done += piece.bytes.length;
      reply({ id: currentId, progress: done / size });
    }
    return new Blob(pieces);
  },
};

async function answer({ id, name, args }: Request): Promise<void> {
  try {
    await loaded;
    currentId = id;
    reply({ id, value: await (calls[name] as (...args: unknown[]) => unknown)(...args) });
  } catch (error) {
    // A trap is how WebAssembly runs out of memory.
    const isTrap = error instanceof WebAssembly.RuntimeError;
    reply({ id, error: isTrap ? "the browser ran out of memory" : (error as Error).message });
  }
}

// One at a time, so that no question reaches a body that is still being read.
let answered = Promise.resolve();
onmessage = ({ data }: MessageEvent<Request | Found>) => {
  if ("position" in data) onFound?.(data.position);
  else answered = answered.then(() => answer(data));
};
