// Waits that a signal can end.

/** As `work`, unless `signal` comes first. */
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
