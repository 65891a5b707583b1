// The way into Rust. Each entry point is bundled apart, so each has a backend of its own.

import { version } from "../../package.json";
import { errorFrom, type Failure } from "./error.js";

/** Plain data only: the addon borrows bytes, so no getter may run while it reads the rest. */
export type Argument =
  | undefined
  | null
  | boolean
  | number
  | bigint
  | string
  | Uint8Array
  | readonly Argument[]
  | Arguments;

export interface Arguments {
  readonly [name: string]: Argument;
}

export type Answer = { value: unknown } | { error: Failure };

/** All that the addon and the wasm module have to offer. */
export interface Backend {
  call(name: string, args: Arguments): Answer;
  callAsync(name: string, args: Arguments): Promise<Answer>;
}

let backend: Backend | undefined;

/** Calls are private and change between versions, so a stale file is refused. */
export function useBackend(loaded: Backend): void {
  const found = unwrap(loaded.call("package.version", {})) as string;
  if (found !== version) throw new Error(`expected version ${version}, found ${found}`);
  backend = loaded;
}

/** Runs a call of `js/glue`, such as `mysql.compress`. */
export function call(name: string, args: Arguments = {}): unknown {
  return unwrap(loadedBackend().call(name, args));
}

/** As `call`, on a copy of `args`, and off the event loop if the backend can. */
export async function callAsync(name: string, args: Arguments = {}): Promise<unknown> {
  return unwrap(await loadedBackend().callAsync(name, args));
}

const abandoned = new FinalizationRegistry((state: number) => call("state.free", { state }));

/** A Rust object. The garbage collector frees it in the end; `free` does so at once. */
export class State {
  readonly #kind: string;
  readonly #state: number;

  /** Runs the call `${kind}.new`. */
  constructor(kind: string, args: Arguments = {}) {
    this.#kind = kind;
    this.#state = call(`${kind}.new`, args) as number;
    abandoned.register(this, this.#state, this);
  }

  call(method: string, args: Arguments = {}): unknown {
    return call(`${this.#kind}.${method}`, { ...args, state: this.#state });
  }

  callAsync(method: string, args: Arguments = {}): Promise<unknown> {
    return callAsync(`${this.#kind}.${method}`, { ...args, state: this.#state });
  }

  free(): void {
    if (abandoned.unregister(this)) call("state.free", { state: this.#state });
  }
}

function loadedBackend(): Backend {
  if (!backend) throw new Error("tightwire/wasm is not loaded yet: call `await init()` first");
  return backend;
}

function unwrap(answer: Answer): unknown {
  if ("error" in answer) throw errorFrom(answer.error);
  return answer.value;
}
