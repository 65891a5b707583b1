// The operations of js/glue/src/mysql.rs. Those that may give null do so for a null `input`.

import type { Bytes } from "../arguments.js";
import type { Arguments } from "./plain.js";

interface PlainPosition {
  flavour: string | null;
  entries: object[];
}

/** A GTID set in canonical form. The operations on sets take its `positionText`. */
export interface PlainSet {
  flavour: "MySQL56" | "MariaDB" | "FilePos" | null;
  text: string;
  positionText: string;
  hasTags: boolean;
}

type Operands = { set: string; other: string };

export interface MySqlOperations {
  "mysql.compress"(args: Arguments): Bytes | null;
  "mysql.decompress"(args: Arguments): Bytes | null;
  "mysql.uncompressedLength"(args: Arguments): number | null;
  "mysql.encodePosition"(args: Arguments): Bytes | null;
  "mysql.decodePosition"(args: Arguments): string | null;
  "mysql.parsePosition"(args: Arguments): PlainPosition | null;
  "mysql.parseVgtid"(
    args: Arguments,
  ): { keyspace: string; shard: string; position: PlainPosition | null }[] | null;
  "mysql.readSet"(args: Arguments): PlainSet;
  "mysql.setFromBytes"(args: { input: Uint8Array }): PlainSet;
  "mysql.setToBytes"(args: { set: string }): Bytes;
  "mysql.count"(args: { set: string }): string;
  "mysql.contains"(args: Operands): boolean;
  "mysql.equals"(args: Operands): boolean;
  "mysql.union"(args: Operands): PlainSet;
  "mysql.intersect"(args: Operands): PlainSet;
  "mysql.subtract"(args: Operands): PlainSet;
}
