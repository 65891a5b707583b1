// The operations of js/glue/src/mysql.rs. Each gives null if its `input` is null.

import type { Bytes } from "../arguments.js";
import type { Arguments } from "./plain.js";

export interface MySqlOperations {
  "mysql.compress"(args: Arguments): Bytes | null;
  "mysql.decompress"(args: Arguments): Bytes | null;
  "mysql.uncompressedLength"(args: Arguments): number | null;
  "mysql.encodePosition"(args: Arguments): Bytes | null;
  "mysql.decodePosition"(args: Arguments): string | null;
  "mysql.parsePosition"(args: Arguments): { flavour: string | null; entries: object[] } | null;
}
