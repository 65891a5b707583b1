// The entry point for Node.

import { loadBackend } from "./load.js";

export * as clickhouse from "./clickhouse/index.js";
export * from "../../js/src/common.js";

/** Which backend is in use. `TIGHTWIRE_BACKEND` forces one. */
export const backend: "native" | "wasm" = loadBackend();
