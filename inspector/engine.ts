// The page's end of the worker.

import type { Calls, Reply, Request } from "./worker.js";

declare const WORKER_SOURCE: string;

const WORKER_URL = URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" }));

type Waiter = { resolve(value: unknown): void; reject(error: Error): void };

export class Engine {
  #worker = this.#start();
  #waiters = new Map<number, Waiter>();
  #lastId = 0;

  constructor(private readonly onProgress: (fraction: number) => void) {}

  /** Runs a call in the worker. If it is abandoned, the promise never settles. */
  call<Name extends keyof Calls>(
    name: Name,
    ...args: Parameters<Calls[Name]>
  ): Promise<Awaited<ReturnType<Calls[Name]>>> {
    const request: Request = { id: ++this.#lastId, name, args };
    this.#worker.postMessage(request);
    return new Promise((resolve, reject) => this.#waiters.set(request.id, { resolve, reject }));
  }

  /** Drops the answers that are still to come, since they are about an earlier input. */
  abandon(): void {
    this.#waiters.clear();
  }

  /** Stops the work at once and gives its memory back. */
  restart(): void {
    this.abandon();
    this.#worker.onmessage = null;
    this.#worker.terminate();
    this.#worker = this.#start();
  }

  #start(): Worker {
    const worker = new Worker(WORKER_URL);
    worker.onmessage = ({ data }: MessageEvent<Reply>) => {
      if ("progress" in data) return this.onProgress(data.progress);
      const waiter = this.#waiters.get(data.id);
      this.#waiters.delete(data.id);
      if ("error" in data) waiter?.reject(new Error(data.error));
      else waiter?.resolve(data.value);
    };
    return worker;
  }
}
