// Every call into Rust goes through this file. Each entry point of the package is a separate
// bundle with its own copy of it, and so with its own backend.

import { version } from "../../package.json";
import { errorFrom, type Failure } from "./error.js";
import { finalizers } from "./finalizers.js";
import type { Operations } from "./operations/index.js";
import type { Arguments, Handle } from "./operations/plain.js";

type Name = keyof Operations;
type Takes<Operation> = Operation extends Name ? Parameters<Operations[Operation]> : never;
type Gives<Operation> = Operation extends Name ? ReturnType<Operations[Operation]> : never;

/** What follows `prefix` and a dot in the names of operations. */
type After<Prefix extends string, Each = Name> = Each extends `${Prefix}.${infer Rest}`
  ? Rest
  : never;

/** The classes of Rust objects, such as `clickhouse.Compressor`. */
type Class<Each = Name> = Each extends `${infer Found}.new` ? Found : never;

export type Answer = { value: unknown } | { error: Failure };

/** The interface that both the addon and the wasm module implement. */
export interface Backend {
  call(name: string, args: Arguments): Answer;
  callAsync(name: string, args: Arguments): Promise<Answer>;
}

let backend: Backend | undefined;

/** Operations change between versions, so this refuses a backend of another version. */
export function useBackend(loaded: Backend): void {
  const found = unwrap(loaded.call("package.version", {})) as string;
  if (found !== version) throw new Error(`expected version ${version}, found ${found}`);
  backend = loaded;
}

/** Runs an operation of `js/glue`, such as `mysql.compress`. */
export function call<Operation extends Name>(
  name: Operation,
  ...[args]: Takes<Operation>
): Gives<Operation> {
  return run(name, args) as Gives<Operation>;
}

/** As `call`, on a copy of the arguments, and off the event loop if the backend can. */
export function callAsync<Operation extends Name>(
  name: Operation,
  ...[args]: Takes<Operation>
): Promise<Gives<Operation>> {
  return runAsync(name, args) as Promise<Gives<Operation>>;
}

const abandoned = finalizers((state: Handle) => call("state.free", { state }));

/** A Rust object. The garbage collector frees it eventually; `free` does so at once. */
export class State<Kind extends Class> {
  readonly #kind: Kind;
  readonly #state: Handle;

  /** Runs the operation `${kind}.new`. */
  constructor(kind: Kind, ...[args]: Takes<`${Kind}.new`>) {
    this.#kind = kind;
    this.#state = run(`${kind}.new`, args) as Handle;
    abandoned.register(this, this.#state, this);
  }

  /** Pass this to an operation of another class that takes this object as an argument. */
  get handle(): Handle {
    return this.#state;
  }

  call<Method extends After<Kind>>(method: Method, ...[args]: Takes<`${Kind}.${Method}`>) {
    const given = { ...(args as Arguments), state: this.#state };
    return run(`${this.#kind}.${method}`, given) as Gives<`${Kind}.${Method}`>;
  }

  callAsync<Method extends After<Kind>>(method: Method, ...[args]: Takes<`${Kind}.${Method}`>) {
    const given = { ...(args as Arguments), state: this.#state };
    return runAsync(`${this.#kind}.${method}`, given) as Promise<Gives<`${Kind}.${Method}`>>;
  }

  free(): void {
    if (abandoned.unregister(this)) call("state.free", { state: this.#state });
  }
}

function run(name: string, args: Arguments = {}): unknown {
  return unwrap(loadedBackend().call(name, args));
}

async function runAsync(name: string, args: Arguments = {}): Promise<unknown> {
  return unwrap(await loadedBackend().callAsync(name, args));
}

function loadedBackend(): Backend {
  if (!backend) throw new Error("tightwire/wasm is not loaded yet: call `await init()` first");
  return backend;
}

function unwrap(answer: Answer): unknown {
  if ("error" in answer) throw errorFrom(answer.error);
  return answer.value;
}
