// The `clickhouse` of `tightwire`.

export * from "../../../js/src/clickhouse/blocks.js";
export * from "../../../js/src/clickhouse/rows/index.js";
export * from "./client.js";
export * from "./node-streams.js";
export * from "../../../js/src/clickhouse/web-streams.js";
