// Shares out the search for a flipped bit. It does no hashing itself, so a page's own thread runs it.

/** How far the work has come. */
export interface Progress {
  /** While `reading`, the figures are bytes. While `searching`, they are steps in one block. */
  stage: "reading" | "searching";
  done: number;
  total: number;
}

/** The options that let a caller follow long work, and stop it. */
export interface Watch {
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
}

/** Finds the flipped bit in a block, as 8 times its byte's offset plus its place in the byte. */
export type Searcher = (block: Uint8Array) => Promise<number | null>;

/** A thread or a worker. It runs some steps of a block's search, and tells how many there are. */
export type Lane = (steps: {
  block: Uint8Array;
  start: number;
  end: number;
}) => Promise<{ steps: number; position: number | null }>;

/** A step takes some milliseconds, and each call plans the search anew in about as many. */
const MAX_STEPS_PER_CALL = 32;

export async function searchInLanes(
  block: Uint8Array,
  lanes: readonly Lane[],
  { signal, onProgress }: Watch,
): Promise<number | null> {
  let [next, done, total] = [0, 0, Infinity];
  let found: number | null = null;
  async function work(lane: Lane): Promise<void> {
    try {
      while (next < total && found === null) {
        signal?.throwIfAborted();
        // The likeliest places come first, so the first calls are short.
        const start = next;
        const end = (next += Math.min(MAX_STEPS_PER_CALL, start + 1));
        const { steps, position } = await lane({ block, start, end });
        [found, total] = [found ?? position, steps];
        done += Math.max(0, Math.min(end, total) - start);
        onProgress?.({ stage: "searching", done, total });
      }
    } catch (error) {
      // The other lanes stop too.
      next = Infinity;
      throw error;
    }
  }
  await Promise.all(lanes.map(work));
  return found;
}
