// The wasm module as a backend.

import * as glue from "#wasm-glue";

import { copyBytes } from "../../bindings-node/ts/arguments.js";
import type { Backend } from "../../bindings-node/ts/backend.js";

const host = { copy: copyBytes };

const backend: Backend = {
  call: (name, args) => glue.call(name, args, host),
  callAsync: (name, args) => Promise.resolve(glue.call(name, args, host)),
};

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
