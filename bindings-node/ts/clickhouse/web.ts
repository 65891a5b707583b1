// The `clickhouse` of `tightwire/wasm`.

export * from "./blocks.js";
export * from "./client.js";
export * from "./web-streams.js";
