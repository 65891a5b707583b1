// Stands in for `tightwire` in a page.

import { init } from "tightwire/wasm";

await init();

export * from "tightwire/wasm";
