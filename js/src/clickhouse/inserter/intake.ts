// The callers' side of an inserter: takes their rows, holds them back, and hands them failures.

import { invalid } from "../../arguments.js";
import type { State } from "../../backend.js";
import { ROWS_PER_CLOCK_CHECK, TimeSlice } from "../client/waiting.js";
import { Batches, type Destination } from "./batches.js";
import { OnFlush } from "./on-flush.js";
import { type Deferred, deferred, watch } from "./promises.js";
import type { RowBuffer } from "./row-buffer.js";
import { snapshot } from "./snapshot.js";
import type { InserterOptions } from "./types.js";
import { callAtExit, forgetAtExit, warn } from "./warnings.js";

export interface Plan extends Pick<Destination, "bodyOptions" | "newCall"> {
  table: string;
  batcher: State<"http.Batcher">;
  /** A function is called at the first row, and describes the table. */
  buffer: RowBuffer | (() => Promise<RowBuffer>);
  onFlush: InserterOptions["onFlush"];
}

const DONE = Promise.resolve();

export class Intake {
  readonly #plan: Plan;
  readonly #batches: Batches;
  readonly #onFlush: OnFlush;
  readonly #slice = new TimeSlice();
  #buffer: RowBuffer | undefined;
  /** Copies of the rows that came while the table was being described. */
  readonly #early: { row: unknown; mark: unknown; added: Deferred }[] = [];
  #describing: Promise<void> | undefined;
  #rowsSinceClockCheck = 0;
  #nextTurn: Promise<void> | undefined;
  #isEncoding = false;
  #isClosed = false;
  #isFailureKnown = false;

  constructor(plan: Plan) {
    this.#plan = plan;
    if (typeof plan.buffer !== "function") this.#buffer = plan.buffer;
    this.#onFlush = new OnFlush(plan.onFlush, (what) => warn(plan.table, what));
    this.#batches = new Batches(plan.batcher, {
      bodyOptions: plan.bodyOptions,
      newCall: plan.newCall,
      report: (result, marks) => this.#onFlush.run(result, marks),
      onIdle: () => forgetAtExit(this.#warnAtExit),
    });
  }

  add(row: unknown, mark: unknown): Promise<void> {
    const { failure } = this.#batches;
    if (failure) return this.#refuse(failure);
    if (this.#isClosed) return this.#refuse(invalid("the inserter is closed"));
    if (this.#isEncoding) return this.#refuse(invalid("a row's getter or toJSON called add()"));
    if (this.#batches.pendingRows === 0) callAtExit(this.#warnAtExit);
    if (!this.#buffer) return this.#watch(this.#addEarly(row, mark));
    let room;
    try {
      room = this.#encode(this.#buffer, row, mark);
    } catch (error) {
      return this.#refuse(error);
    }
    return room ? this.#watch(this.#onFlush.limitWait(room)) : this.#shareEventLoop();
  }

  flush(): Promise<void> {
    return this.#refusalOfWait() ?? this.#watch(this.#flush());
  }

  close(): Promise<void> {
    const refusal = this.#refusalOfWait();
    if (refusal) return refusal;
    this.#isClosed = true;
    const free = () => {
      this.#batches.free();
      this.#buffer?.free();
      if (!this.#batches.failure) forgetAtExit(this.#warnAtExit);
    };
    return this.#watch(this.#flush().finally(free));
  }

  /** The program can no longer reach this inserter. Its rows are still sent. */
  drop(): void {
    if (this.#isClosed) return;
    if (!this.#batches.failure && this.#batches.hasUnflushedRows) this.#warnOfRows("was dropped");
    // Nobody awaits this, so a failure becomes a warning.
    void this.close();
  }

  #encode(buffer: RowBuffer, row: unknown, mark: unknown): Promise<void> | undefined {
    this.#isEncoding = true;
    try {
      buffer.add(row);
    } catch (error) {
      if (this.#batches.pendingRows === 0) forgetAtExit(this.#warnAtExit);
      throw error;
    } finally {
      this.#isEncoding = false;
    }
    return this.#batches.count(buffer, mark);
  }

  /** A loop that awaits only settled promises would stop every timer and the batch in flight. */
  #shareEventLoop(): Promise<void> {
    if (++this.#rowsSinceClockCheck < ROWS_PER_CLOCK_CHECK) return DONE;
    this.#rowsSinceClockCheck = 0;
    if (!this.#slice.isOver) return DONE;
    return (this.#nextTurn ??= this.#slice.renewIfOver().then(() => (this.#nextTurn = undefined)));
  }

  async #addEarly(row: unknown, mark: unknown): Promise<void> {
    const added = deferred();
    this.#early.push({ row: snapshot(row), mark, added });
    this.#describing ??= this.#describe(this.#plan.buffer as () => Promise<RowBuffer>);
    await added.promise;
  }

  async #describe(openBuffer: () => Promise<RowBuffer>): Promise<void> {
    try {
      this.#buffer = await openBuffer();
    } catch (error) {
      const marks = this.#early.map(({ mark }) => mark).filter((mark) => mark !== undefined);
      this.#batches.fail(error, marks);
    }
    for (const { row, mark, added } of this.#early.splice(0)) {
      try {
        if (this.#batches.failure) throw this.#batches.failure;
        callAtExit(this.#warnAtExit);
        added.resolve(this.#encode(this.#buffer!, row, mark));
      } catch (error) {
        added.reject(error);
      }
    }
  }

  async #flush(): Promise<void> {
    if (this.#early.length > 0) await this.#describing;
    this.#onFlush.noteFlush();
    await this.#batches.flush();
  }

  #refusalOfWait(): Promise<void> | undefined {
    if (!this.#onFlush.isCalling && !this.#isEncoding) return undefined;
    const caller = this.#isEncoding ? "a row's getter or toJSON" : "onFlush";
    return this.#refuse(
      invalid(`${caller} cannot call flush() or close(), which would wait for it`),
    );
  }

  #refuse(error: unknown): Promise<void> {
    // eslint-disable-next-line @typescript-eslint/prefer-promise-reject-errors -- A getter's error.
    return this.#watch(Promise.reject(error));
  }

  #watch(work: Promise<void>): Promise<void> {
    return watch(work, (error, isAwaited) => {
      if (error === this.#batches.failure) this.#noteFailure(isAwaited);
      else if (!isAwaited) {
        warn(this.#plan.table, `has refused a call that nobody awaited: ${String(error)}`);
      }
    });
  }

  /** Warns of the failure once, unless a caller has seen it. */
  #noteFailure(isSeen: boolean): void {
    if (!isSeen && !this.#isFailureKnown) {
      const what = "has failed and stores no more rows, but no call has awaited this error";
      warn(this.#plan.table, `${what}: ${String(this.#batches.failure)}`);
    }
    this.#isFailureKnown = true;
    forgetAtExit(this.#warnAtExit);
  }

  readonly #warnAtExit = (): void => {
    if (this.#batches.failure) this.#noteFailure(false);
    else this.#warnOfRows("was left at the end of the process");
  };

  #warnOfRows(what: string): void {
    const rows = this.#batches.pendingRows + this.#early.length;
    if (rows === 0) return;
    const count = rows === 1 ? "1 row" : `${rows} rows`;
    warn(this.#plan.table, `${what} with ${count} not yet stored: await its close()`);
  }
}
