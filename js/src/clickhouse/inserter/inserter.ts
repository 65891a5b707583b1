// An inserter: rows go in one at a time, and are stored and reported in batches.

/// <reference lib="esnext.disposable" preserve="true" />

import { finalizers } from "../../finalizers.js";
import type { InputRow } from "../rows/values.js";
import type { Intake } from "./intake.js";

// Timers and requests hold the intake, and only the program holds this thin face of it.
const dropped = finalizers((intake: Intake) => intake.drop());

/**
 * Gathers rows into batches. `Client.inserter` makes one.
 *
 * Once a batch has failed, nothing more is sent, and every call rejects with an `InserterFailure`.
 * A rejection that nobody awaits becomes a warning.
 */
export class Inserter<Mark = unknown> {
  readonly #intake: Intake;

  /** This is for the package's own use. */
  constructor(intake: Intake) {
    this.#intake = intake;
    dropped.register(this, intake);
  }

  /**
   * Adds a row, which the caller may change as soon as this returns. `onFlush` gets `mark` once the
   * row is stored. A bad row rejects with `INVALID_ROW`, and the inserter goes on without it.
   *
   * The promise waits while a full batch is queued behind the one in flight.
   */
  add(row: InputRow | string, mark?: Mark): Promise<void> {
    return this.#intake.add(row, mark);
  }

  /** Waits until every row so far has been stored, and `onFlush` has finished with it. */
  flush(): Promise<void> {
    return this.#intake.flush();
  }

  /** Flushes, and takes no more rows. */
  close(): Promise<void> {
    return this.#intake.close();
  }

  /** For `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
