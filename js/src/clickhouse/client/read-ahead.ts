// Reads a reply ahead of its consumer.
//
// When a connection breaks, `fetch` discards the bytes that nobody has read yet. A server that
// fails after sending rows breaks the connection on purpose, right after its message.

/** At this size reading pauses until the queue is empty, so it seldom waits near a reply's end. */
const MAX_QUEUED = 8 << 20;

/** Yields every chunk that `read` gave before it throws the error of `read`. */
export async function* readAhead(
  read: () => Promise<Uint8Array | undefined>,
): AsyncGenerator<Uint8Array, void> {
  let queue: Uint8Array[] = [];
  let queued = 0;
  let ending: Promise<void> | undefined;
  let wakeConsumer: (() => void) | undefined;
  let wakeReader: (() => void) | undefined;

  const fill = async () => {
    for (let chunk = await read(); chunk; chunk = await read()) {
      queue.push(chunk);
      queued += chunk.length;
      wakeConsumer?.();
      if (queued >= MAX_QUEUED) await new Promise<void>((resolve) => (wakeReader = resolve));
    }
  };
  const filling = fill();
  const end = () => {
    ending = filling;
    wakeConsumer?.();
  };
  filling.then(end, end);

  while (queue.length > 0 || !ending) {
    if (queue.length === 0) await new Promise<void>((resolve) => (wakeConsumer = resolve));
    const taken = queue;
    [queue, queued] = [[], 0];
    wakeReader?.();
    yield* taken;
  }
  await ending;
}
