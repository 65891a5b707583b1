// An inserter's batches, from their first row until they are reported.
//
// The core's `Batcher` decides when a batch leaves, and what a failure has cost. It knows two
// batches: the one that is filling and the one in flight. A call into Rust costs more than encoding
// a row, so the core hears only of a batch's first row, and of the row that uses up its room.
//
// A caller who does not await `add` cannot be held back. Such rows gather in further batches of the
// same size, which the core sees one after another.

import type { State } from "../../backend.js";
import { TightwireError } from "../../error.js";
import type { BatcherStep, Room } from "../../operations/http.js";
import type { BodyOptions } from "../client/body.js";
import type { Call } from "../client/call.js";
import type { InsertOptions, InsertResult } from "../client/types.js";
import { MAX_DELAY } from "../client/waiting.js";
import { BLOCK_BYTES } from "../rows/write/encoder.js";
import { Batch } from "./batch.js";
import { type Deferred, deferred } from "./promises.js";
import type { RowBuffer } from "./row-buffer.js";
import type { FlushResult, InserterFailure } from "./types.js";

type SendStep = BatcherStep & { type: "send" };

/** Where the batches go. */
export interface Destination {
  bodyOptions: BodyOptions;
  newCall: (query: string, options: InsertOptions) => Call;
  report(result: FlushResult, marks: unknown[]): Promise<void>;
  /** Called when all rows so far have been reported. */
  onIdle(): void;
}

export class Batches {
  failure: InserterFailure | undefined;

  readonly #batcher: State<"http.Batcher">;
  readonly #destination: Destination;
  /** What an empty batch can take. */
  readonly #room: Room;
  /** The batches that have not left. The first is the core's filling batch. */
  readonly #queue: Batch[] = [];
  /** The last of them, unless it is full. */
  #open: Batch | undefined;
  #inFlight: Batch | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #addedRows = 0;
  #reportedRows = 0;
  /** Each waits until so many rows have been reported. */
  #flushes: { rows: number; done: Deferred }[] = [];

  constructor(batcher: State<"http.Batcher">, destination: Destination) {
    this.#batcher = batcher;
    this.#destination = destination;
    this.#room = batcher.call("room")!;
  }

  /** How many rows were added and have not been reported. */
  get pendingRows(): number {
    return this.#addedRows - this.#reportedRows;
  }

  /** Whether some of those are rows that nobody has flushed. */
  get hasUnflushedRows(): boolean {
    return this.#addedRows > (this.#flushes.at(-1)?.rows ?? this.#reportedRows);
  }

  /** Counts the row that `buffer` has just taken. Gives a promise if the caller must wait for room. */
  count(buffer: RowBuffer, mark: unknown): Promise<void> | undefined {
    const batch = this.#open ?? this.#begin(buffer);
    const { byteSize } = buffer;
    this.#addedRows++;
    batch.rows++;
    batch.bytes = batch.cutBytes + byteSize;
    if (mark !== undefined) batch.marks.push(mark);
    const isFull = batch.rows >= this.#room.rows || batch.bytes >= this.#room.bytes;
    if (isFull || batch.rows === 1 || byteSize >= BLOCK_BYTES) {
      try {
        if (isFull) this.#end(batch);
        else if (byteSize >= BLOCK_BYTES) batch.cut();
      } catch (error) {
        return Promise.reject(this.fail(error));
      }
      this.#advance();
    }
    return batch.admission?.promise;
  }

  /** Settles once the rows so far have been stored and reported. */
  flush(): Promise<void> {
    if (this.failure) return Promise.reject(this.failure);
    if (this.pendingRows === 0) return Promise.resolve();
    const done = deferred();
    this.#flushes.push({ rows: this.#addedRows, done });
    this.#advance();
    return done.promise;
  }

  /** Stops for good. `laterMarks` are those of rows that have not reached a batch. */
  fail(error: unknown, laterMarks: unknown[] = []): InserterFailure {
    if (this.failure) return this.failure;
    const code = error instanceof TightwireError ? error.code : "";
    const loss = this.#batcher.call("fail", { code, isPosted: this.#inFlight?.isPosted ?? false });
    const [sent, waiting] = [this.#inFlight?.marks ?? [], this.#queue.splice(0)];
    const unsent = [
      loss === "unsent" ? sent : [],
      ...waiting.map(({ marks }) => marks),
      laterMarks,
    ];
    const failure = Object.assign(asError(error), {
      marksInDoubt: loss === "inDoubt" ? sent : [],
      marksUnsent: unsent.flat(),
    });
    [this.failure, this.#open, this.#inFlight] = [failure, undefined, undefined];
    clearTimeout(this.#timer);
    for (const batch of waiting) {
      batch.admission?.reject(failure);
      void batch.release();
    }
    for (const { done } of this.#flushes.splice(0)) done.reject(failure);
    return failure;
  }

  free(): void {
    this.#batcher.free();
  }

  #begin(buffer: RowBuffer): Batch {
    const batch = new Batch(buffer, now(), this.#destination.bodyOptions);
    if (this.#queue.push(batch) > 1) batch.admission = deferred();
    return (this.#open = batch);
  }

  #end(batch: Batch): void {
    batch.end();
    this.#open = undefined;
  }

  /** Does what the core says about the filling batch: sends it, or sets the timer for its age. */
  #advance(): void {
    const [batch] = this.#queue;
    if (!batch || this.#inFlight) return;
    clearTimeout(this.#timer);
    const step = this.#batcher.call("nextStep", {
      rows: batch.rows,
      bytes: batch.bytes,
      firstRowAt: batch.firstRowAt,
      isFlushed: this.#flushes.length > 0,
      now: now(),
      random: crypto.getRandomValues(new Uint8Array(16)),
    });
    if (step.type === "send") {
      this.#send(batch, step).catch((error: unknown) => void this.fail(error));
    } else if (step.delay !== null) {
      this.#timer = setTimeout(() => this.#advance(), Math.min(step.delay, MAX_DELAY));
    }
  }

  async #send(batch: Batch, step: SendStep): Promise<void> {
    this.#inFlight = this.#queue.shift();
    if (batch === this.#open) this.#end(batch);
    const [next] = this.#queue;
    next?.admission?.resolve();
    if (next) next.admission = undefined;

    const started = performance.now();
    const inserted = await this.#insert(batch, step).finally(() => batch.release());
    if (!inserted || this.failure) return;
    const { writtenRows, attempts, queryId } = inserted;
    try {
      this.#batcher.call("stored", { writtenRows, attempts });
    } catch (error) {
      throw Object.assign(error as Error, { queryId });
    }
    const result = { rows: batch.rows, ...inserted, queryId, elapsed: performance.now() - started };
    await this.#destination.report(result, batch.marks);
    if (this.failure) return;

    this.#batcher.call("reported");
    this.#inFlight = undefined;
    this.#reportedRows += batch.rows;
    for (const { rows, done } of this.#flushes) if (rows <= this.#reportedRows) done.resolve();
    this.#flushes = this.#flushes.filter(({ rows }) => rows > this.#reportedRows);
    if (this.pendingRows === 0) this.#destination.onIdle();
    this.#advance();
  }

  /** Gives nothing if the inserter has failed before the request could leave. */
  async #insert(batch: Batch, step: SendStep): Promise<InsertResult | undefined> {
    const body = await batch.finishBody();
    await batch.buffer.checkTable?.();
    if (this.failure) return undefined;
    const call = this.#destination.newCall(batch.buffer.statement, {
      dedupToken: step.dedupToken ?? undefined,
      settings: { ...batch.settings, ...step.settings },
    });
    batch.isPosted = true;
    return await body.send(call);
  }
}

function now(): number {
  return Math.floor(performance.now());
}

/** `onFlush` may throw anything, and the marks need an object that can take them. */
function asError(thrown: unknown): Error {
  const canTakeMarks = typeof thrown === "object" && Object.isExtensible(thrown);
  return canTakeMarks ? (thrown as Error) : new Error("onFlush has failed", { cause: thrown });
}
