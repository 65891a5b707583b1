// The operations of js/glue/src/clickhouse.rs.

import type { Bytes } from "../arguments.js";
import type { Arguments, Handle } from "./plain.js";

export interface ClickHouseOperations {
  "clickhouse.compress"(args: Arguments & { data: Uint8Array }): Bytes;
  "clickhouse.decompress"(args: Arguments & { body: Uint8Array }): Bytes;

  "clickhouse.Compressor.new"(options: Arguments): Handle;
  "clickhouse.Compressor.batchSize"(): number;
  "clickhouse.Compressor.workLength"(args: { chunkLength: number }): number;
  "clickhouse.Compressor.compress"(args: { chunk: Uint8Array }): Bytes;
  "clickhouse.Compressor.flush"(): Bytes;

  "clickhouse.Decompressor.new"(options: Arguments): Handle;
  "clickhouse.Decompressor.feed"(args: { chunk: Uint8Array }): null;
  "clickhouse.Decompressor.needsInput"(): boolean;
  "clickhouse.Decompressor.read"(): Bytes;
  "clickhouse.Decompressor.finish"(): null;
}
