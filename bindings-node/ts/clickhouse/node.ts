// The `clickhouse` of `tightwire`.

export * from "./blocks.js";
export * from "./client-node.js";
export * from "./node-streams.js";
export * from "./web-streams.js";
