// The entry point `tightwire/wasm`, for pages, workers and anywhere else without Node's addons.

import { useBackend } from "../../js/src/backend.js";
import { instantiate } from "../../js/src/wasm/backend.js";
import { compile, type WasmSource } from "./source.js";

export * as clickhouse from "./clickhouse.js";
export * from "../../js/src/common.js";
export type { WasmSource };

/** Which backend is in use. */
export const backend = "wasm";

let loading: Promise<void> | undefined;

/**
 * Loads the WebAssembly module, by default from beside this script. Await it before any other
 * call. After one success, further calls do nothing.
 */
export function init(source?: WasmSource | PromiseLike<WasmSource>): Promise<void> {
  // Bundlers know this very expression, and copy the file.
  const find = async () => (await source) ?? new URL("./tightwire.wasm", import.meta.url);
  loading ??= instantiate(async () => compile(await find()))
    .then(useBackend)
    .catch((error: unknown) => {
      loading = undefined;
      throw error;
    });
  return loading;
}

export default init;
