// The page's end of the worker.

import { searchInLanes } from "../js/src/inspect/search.js";
import type { Calls, Found, Reply, Request } from "./worker.js";

declare const WORKER_SOURCE: string;

const WORKER_URL = URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" }));

type Progress = (fraction: number, isSearching?: boolean) => void;
type Waiter = {
  resolve(value: unknown): void;
  reject: (error: Error) => void;
  onProgress: Progress | undefined;
};
type Result<Name extends keyof Calls> = Promise<Awaited<ReturnType<Calls[Name]>>>;

/** One worker, and the calls that it has yet to answer, in order. */
class Channel {
  readonly worker = new Worker(WORKER_URL);
  readonly waiters = new Map<number, Waiter>();
  /** It is no longer the page's worker, and ends once its exports have. */
  isRetired = false;

  /** A worker for each core, for as long as a call searches for flipped bits. */
  #helpers: Channel[] = [];
  #lastId = 0;

  constructor(private readonly onProgress: Progress) {
    this.worker.onmessage = ({ data }: MessageEvent<Reply>) => {
      const waiter = this.waiters.get(data.id);
      if ("progress" in data) return waiter && (waiter.onProgress ?? onProgress)(data.progress);
      if ("block" in data) return waiter && void this.#search(data.block).catch(waiter.reject);
      this.waiters.delete(data.id);
      if ("error" in data) waiter?.reject(new Error(data.error));
      else waiter?.resolve(data.value);
      this.endIfDone();
    };
  }

  send<Name extends keyof Calls>(name: Name, args: unknown[], onProgress?: Progress): Result<Name> {
    const request: Request = { id: ++this.#lastId, name, args };
    this.worker.postMessage(request);
    return new Promise((resolve, reject) =>
      this.waiters.set(request.id, { resolve, reject, onProgress }),
    );
  }

  endIfDone(): void {
    if (this.waiters.size > 0 && !this.isRetired) return;
    for (const helper of this.#helpers.splice(0)) helper.worker.terminate();
    if (this.isRetired && this.waiters.size === 0) this.worker.terminate();
  }

  async #search(block: Uint8Array): Promise<void> {
    while (this.#helpers.length < (navigator.hardwareConcurrency || 1)) {
      this.#helpers.push(new Channel(this.onProgress));
    }
    this.onProgress(0, true);
    const lanes = this.#helpers.map((helper) => (steps: unknown) => helper.send("search", [steps]));
    const position = await searchInLanes(block, lanes, {
      onProgress: ({ done, total }) => this.onProgress(done / total, true),
    });
    this.worker.postMessage({ position } satisfies Found);
  }
}

export class Engine {
  #channel: Channel;

  constructor(private readonly onProgress: Progress) {
    this.#channel = new Channel(onProgress);
  }

  /** Runs a call in the worker. If it is abandoned, the promise never settles. */
  call<Name extends keyof Calls>(name: Name, ...args: Parameters<Calls[Name]>): Result<Name> {
    return this.#channel.send(name, args);
  }

  /** Runs a call that is never abandoned: it finishes even if another input is opened. */
  export<Name extends keyof Calls>(
    onProgress: Progress,
    name: Name,
    ...args: Parameters<Calls[Name]>
  ): Result<Name> {
    return this.#channel.send(name, args, onProgress);
  }

  /** Drops the answers that are still to come, since they are about an earlier input. */
  abandon(): void {
    const { waiters } = this.#channel;
    for (const [id, { onProgress }] of waiters) if (!onProgress) waiters.delete(id);
    // A new input should not wait for an export.
    if (waiters.size > 0) this.#replaceWorker();
  }

  /** Stops the work at once and gives its memory back. Only exports go on. */
  restart(): void {
    const channel = this.#channel;
    this.abandon();
    if (channel === this.#channel) this.#replaceWorker();
  }

  #replaceWorker(): void {
    this.#channel.isRetired = true;
    this.#channel.endIfDone();
    this.#channel = new Channel(this.onProgress);
  }
}
