// The operations of js/glue/src/rows, and the data that they pass.

import type { Failure } from "../error.js";
import type { Arguments, Handle } from "./plain.js";

/** What a value is, as far as choosing a type for it goes. */
export type Kind = "bool" | "int" | "float" | "text" | "bytes" | "instant" | "list" | "mapping";

export interface FixedDetails {
  family:
    | "int"
    | "float"
    | "bool"
    | "decimal"
    | "date"
    | "instant"
    | "enum"
    | "wideInt"
    | "uuid"
    | "ipv4"
    | "ipv6"
    | "fixedString"
    | "other";
  width: number;
  scale: number;
  zone: string | null;
  /** The range of the stored integer. */
  min: bigint;
  max: bigint;
  /** An Enum's members. The first is its default. */
  members: [name: string, value: number][];
}

/** A type. `LowCardinality` and aliases such as `Point` show only in its name. */
export type TypeTree = { name: string; children: TypeTree[] } & (
  | { kind: "fixed"; details: FixedDetails }
  | { kind: "string" | "nullable" | "array" | "map" | "dynamic" }
  | { kind: "tuple"; /** The names of the elements. */ details: string[] | null }
  | { kind: "variant"; /** The members to try, best first. */ details: Record<Kind, number[]> }
  | { kind: "json"; /** The path of each child. */ details: string[] }
);

export interface TableDescription {
  fields: { name: string; type: TypeTree; hasDefault: boolean }[];
  /** How many values a row has if it is an array. */
  positional: number;
  usesServerZone: boolean;
  statement: string;
  settings: Record<string, string>;
  nullAsDefaultSettings: Record<string, string>;
}

/** The buffers of columns, each before those of its children. A list names a Dynamic's types, or
 * marks JSON that is given by path. */
export type Buffers = (Uint8Array | string[])[];

export type NumberArray =
  | "Uint8"
  | "Int8"
  | "Uint16"
  | "Int16"
  | "Uint32"
  | "Int32"
  | "BigUint64"
  | "BigInt64"
  | "Float32"
  | "Float64";

/** Offsets, indexes, lengths, sizes, rows, choices and positions are the bytes of a `Uint32Array`. */
export type ColumnData =
  | { kind: "numbers"; array: NumberArray; bytes: Uint8Array }
  | { kind: "wideIntegers"; digits: ColumnData }
  | { kind: "booleans"; bytes: Uint8Array }
  | { kind: "dates"; milliseconds: Uint8Array }
  | TextsData
  | { kind: "nothing" }
  | { kind: "nullable"; nulls: Uint8Array; values: ColumnData }
  | { kind: "dictionary"; indexes: Uint8Array; values: ColumnData }
  | { kind: "array"; offsets: Uint8Array; items: ColumnData }
  | MapData
  | { kind: "tuple"; names: string[] | null; elements: ColumnData[] }
  | {
      kind: "variant";
      types: string[];
      choices: Uint8Array;
      positions: Uint8Array;
      members: ColumnData[];
    }
  | { kind: "json"; type: string; paths: string[]; typed: ColumnData[]; others: MapData }
  | { kind: "jsonText"; texts: ColumnData };

export interface MapData {
  kind: "map";
  offsets: Uint8Array;
  keys: ColumnData;
  values: ColumnData;
}

export interface TextsData {
  kind: "texts";
  /** The strings, one after another. They are decoded in pieces, which hold whole strings. */
  utf8: Uint8Array;
  pieceSizes: Uint8Array;
  /** Each value's length: in UTF-16 units, or in bytes if it is binary. */
  lengths: Uint8Array;
  /** The values that are not UTF-8, one after another, and their rows. */
  binary: Uint8Array;
  binaryRows: Uint8Array;
}

export interface BlockHead {
  rows: number;
  names: string[];
  /** About how many bytes each column has. */
  sizes: number[];
}

type Cell = { type: string; row: number; column: string };

export interface RowsOperations {
  "rows.queries"(): { serverZone: string; readParameters: Record<string, string> };
  "rows.describeQuery"(args: { table: string }): string;
  "rows.parseType"(args: { type: string }): TypeTree;
  "rows.dynamicType"(args: {
    kind: Kind;
    digits?: string;
    keys?: (string | null)[];
    values?: (string | null)[];
  }): string;
  "rows.encodeValue"(
    args: Cell & { value: number | bigint | boolean | Uint8Array; isDate: boolean },
  ): Uint8Array;
  "rows.encodeTexts"(
    args: { type: string; column: string } & Record<
      "lengths" | "bytes" | "rows" | "resolved",
      Uint8Array
    >,
  ): { stored: Uint8Array; naive: Uint8Array };
  "rows.misfit"(args: Cell & { found: string }): Failure;

  "rows.format"(args: Arguments): {
    statement: string;
    settings: Record<string, string>;
    isText: boolean;
  };
  "rows.frame"(args: { format: string; bytes: Uint8Array; row: number }): Uint8Array[];

  "rows.Table.new"(args: Arguments): Handle;
  "rows.Table.describe"(): TableDescription;
  "rows.Table.badRow"(args: { row: number; key?: string; width?: number }): Failure | null;
  "rows.Table.checkUnchanged"(args: { description: Uint8Array }): null;
  "rows.Table.write"(args: {
    rows: number;
    buffers: Buffers;
    omitted: Uint8Array;
    nullAsDefault: boolean | null;
  }): { native: Uint8Array; nullAsDefault: boolean };

  "rows.NativeReader.new"(args: Arguments): Handle;
  "rows.NativeReader.push"(args: { chunk: Uint8Array }): null;
  "rows.NativeReader.end"(): null;
  "rows.NativeReader.nextBlock"(): BlockHead | null;
  "rows.NativeReader.takeColumn"(args: { index: number; exact: boolean }): ColumnData;
}
