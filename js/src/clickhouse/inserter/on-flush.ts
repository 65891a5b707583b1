// Runs the user's `onFlush`, which may call its own inserter.
//
// The next batch waits for `onFlush`, so a call from inside it must not wait for a batch. Up to its
// first `await`, such a call is easy to recognise. After that it looks like any other caller's:
// only Node can track a context across promises, and that slows every promise of the process.

import { sleep } from "../client/waiting.js";
import type { FlushResult, InserterOptions } from "./types.js";

/** The most milliseconds for which an `add` that may come from `onFlush` waits for room. */
const LONGEST_WAIT = 100;

/** After so many milliseconds, a `flush` that may come from `onFlush` is worth a warning. */
const SUSPECT_AFTER = 10_000;

export class OnFlush {
  /** Whether the current call certainly comes from `onFlush`. */
  isCalling = false;
  #isPending = false;
  #waitEnds: Promise<void> | undefined;
  #suspicion: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly callback: InserterOptions["onFlush"],
    private readonly warn: (what: string) => void,
  ) {}

  async run(result: FlushResult, marks: unknown[]): Promise<void> {
    const { callback } = this;
    this.isCalling = this.#isPending = true;
    try {
      const outcome = callback?.(result, marks);
      this.isCalling = false;
      await outcome;
    } finally {
      this.isCalling = this.#isPending = false;
      clearTimeout(this.#suspicion);
      this.#suspicion = undefined;
    }
  }

  /** What an `add` that has found no room waits for. Another caller gains ten rows a second. */
  limitWait(room: Promise<void>): Promise<void> {
    if (!this.#isPending) return room;
    this.#waitEnds ??= sleep(LONGEST_WAIT).then(() => (this.#waitEnds = undefined));
    return Promise.race([room, this.isCalling ? undefined : this.#waitEnds]);
  }

  noteFlush(): void {
    if (!this.#isPending) return;
    const warning = "is still waiting for onFlush, which must not await flush() or close()";
    this.#suspicion ??= setTimeout(() => this.warn(warning), SUSPECT_AFTER);
  }
}
