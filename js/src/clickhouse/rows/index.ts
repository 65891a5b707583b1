// Rows as the package exports them.

export type { InsertRowsOptions, QueryRowsOptions } from "./calls.js";
export { decodeRows } from "./read/decoder.js";
export {
  type DecodeOptions,
  type EncodeOptions,
  type InputRow,
  type InputRows,
  type Row,
  Typed,
} from "./values.js";
export { encodeRows } from "./write/encoder.js";
