// Holds the body and does all the work, so that the page never waits on it.

import { State } from "../js/src/backend.js";
import type { InspectOptions, Report, ReportNode, ReportRows } from "../js/src/inspect.js";
import { init } from "../bindings-wasm/ts/index.js";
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
  { id: number; value: unknown } | { id: number; error: string } | { id: number; progress: number };

const CHUNK_SIZE = 4 << 20;
const loaded = init(fromBase64(WASM_BASE64));
let session: State<"inspect.Session"> | undefined;
/** The request that is being answered. */
let currentId = 0;

const parse = <Parsed>(json: string | undefined) => JSON.parse(json as string) as Parsed;
const reply = (message: Reply) => postMessage(message);

const calls = {
  async examine(input: Blob, options: InspectOptions): Promise<Report> {
    session?.free();
    const fresh = (session = new State("inspect.Session", { size: input.size }));
    const read = (at: number) => input.slice(at, at + CHUNK_SIZE).arrayBuffer();
    for (let at = 0, next = read(0); at < input.size; at += CHUNK_SIZE) {
      const chunk = new Uint8Array(await next);
      next = read(at + CHUNK_SIZE);
      fresh.call("append", { chunk });
      reply({ id: currentId, progress: (at + chunk.length) / input.size });
    }
    fresh.call("examine", { ...options });
    return parse(fresh.call("report", { maxNodes: 0 }));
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
onmessage = ({ data }: MessageEvent<Request>) => {
  answered = answered.then(() => answer(data));
};
