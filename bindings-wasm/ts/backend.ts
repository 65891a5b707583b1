// The wasm module as a backend.

import * as glue from "#wasm-glue";

import { copyBytes } from "../../bindings-node/ts/arguments.js";
import type { Answer, Arguments, Backend } from "../../bindings-node/ts/backend.js";

function call(name: string, args: Arguments): Answer {
  const host: glue.Host = { copy: copyBytes };
  glue.call(name, args, host);
  return host.answer as Answer;
}

const backend: Backend = { call, callAsync: (name, args) => Promise.resolve(call(name, args)) };

export async function instantiate(compile: () => Promise<WebAssembly.Module>): Promise<Backend> {
  checkBuilt();
  await glue.default({ module_or_path: await compile() });
  return backend;
}

export function instantiateSync(read: () => BufferSource): Backend {
  checkBuilt();
  glue.initSync({ module: read() });
  return backend;
}

function checkBuilt(): void {
  if (glue.isBuilt) return;
  throw new Error(
    "this copy of tightwire was built without WebAssembly. " +
      "Run `rustup target add wasm32-unknown-unknown`, then install tightwire again.",
  );
}
