// Loads the package while `Buffer` is hidden, so that its results are plain, as in a browser.

import assert from "node:assert/strict";

const { Buffer } = globalThis;
globalThis.Buffer = undefined;
const { clickhouse } = await import("tightwire");
globalThis.Buffer = Buffer;
assert.equal(clickhouse.compressSync("rows").constructor, Uint8Array);
