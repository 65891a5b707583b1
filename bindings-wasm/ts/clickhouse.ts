// The `clickhouse` of `tightwire/wasm`.

export * from "../../js/src/clickhouse/blocks.js";
export * from "../../js/src/clickhouse/client.js";
export * from "../../js/src/clickhouse/rows/index.js";
export * from "../../js/src/clickhouse/web-streams.js";
