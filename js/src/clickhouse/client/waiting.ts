// Timers, and waits that a signal can end.

/** A longer delay would make `setTimeout` fire at once. */
export const MAX_DELAY = 2 ** 31 - 1;

/** For how many milliseconds a call works before it lets the event loop run. */
const TIME_SLICE = 4;

/** Reading the clock costs about as much as handling a short row, so it is done once for so many. */
export const ROWS_PER_CLOCK_CHECK = 16;

/** Settles as `work` does, unless `signal` is aborted first. */
export async function abortable<T>(work: T | Promise<T>, signal?: AbortSignal): Promise<T> {
  if (!signal) return work;
  let abort!: () => void;
  const aborted = new Promise<void>((resolve) => (abort = resolve));
  if (signal.aborted) abort();
  signal.addEventListener("abort", abort);
  try {
    const result = await Promise.race([work, aborted]);
    signal.throwIfAborted();
    return result as T;
  } finally {
    signal.removeEventListener("abort", abort);
  }
}

export async function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  try {
    await abortable(new Promise((resolve) => (timer = setTimeout(resolve, milliseconds))), signal);
  } finally {
    clearTimeout(timer);
  }
}

/**
 * Calls `expire` after `milliseconds`, and returns a function that cancels this.
 *
 * A timer that fires late shows that the event loop was blocked, perhaps with the awaited reply
 * already there. The lost time is then granted again, once.
 */
export function startTimeout(milliseconds: number, expire: () => void): () => void {
  const delay = Math.min(milliseconds, MAX_DELAY);
  const due = performance.now() + delay;
  let timer = setTimeout(() => {
    timer = setTimeout(expire, Math.min(Math.max(performance.now() - due, 0), delay));
  }, delay);
  return () => clearTimeout(timer);
}

/** Lets long work share the event loop. Awaiting a promise alone would run no timer and no I/O. */
export class TimeSlice {
  #end = performance.now() + TIME_SLICE;

  get isOver(): boolean {
    return performance.now() >= this.#end;
  }

  async renewIfOver(): Promise<void> {
    if (!this.isOver) return;
    await nextTurn();
    this.#end = performance.now() + TIME_SLICE;
  }
}

/** A timer would do, but a browser delays those of a background tab by a second. */
async function nextTurn(): Promise<void> {
  // A Cloudflare worker with an older compatibility date has no channels.
  if (typeof MessageChannel !== "function") return sleep(0);
  const { port1, port2 } = new MessageChannel();
  await new Promise((resolve) => {
    port1.onmessage = resolve;
    port2.postMessage(null);
  });
  port1.close();
}
