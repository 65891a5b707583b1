// The wasm module as a backend.

import * as bindgen from "#wasm-bindgen";

import { copyBytes } from "../arguments.js";
import type { Answer, Backend } from "../backend.js";
import type { Arguments } from "../operations/plain.js";

function call(name: string, args: Arguments): Answer {
  const host: bindgen.Host = { copy: copyBytes };
  bindgen.call(name, args, host);
  return host.answer as Answer;
}

const backend: Backend = { call, callAsync: (name, args) => Promise.resolve(call(name, args)) };

export async function instantiate(compile: () => Promise<WebAssembly.Module>): Promise<Backend> {
  checkBuilt();
  await bindgen.default({ module_or_path: await compile() });
  return backend;
}

export function instantiateSync(read: () => BufferSource): Backend {
  checkBuilt();
  bindgen.initSync({ module: read() });
  return backend;
}

function checkBuilt(): void {
  if (!bindgen.isBuilt) {
    throw new Error(
      "this copy of tightwire was built without WebAssembly. " +
        "Run `rustup target add wasm32-unknown-unknown`, then install tightwire again.",
    );
  }
  if (!bindgen.hasReferenceZstd) {
    console.warn(
      "This copy of tightwire was built without clang, so ZSTD in WebAssembly is several times " +
        "slower and ignores `level`. Install clang and llvm, then install tightwire again.",
    );
  }
}
