// What may cross into Rust.

/** Plain data. The backends read only an object's own properties. */
export type Argument =
  | undefined
  | null
  | boolean
  | number
  | bigint
  | string
  | Uint8Array
  | readonly Argument[]
  | Arguments;

/** Users' options are passed in this loose form, because Rust checks them and names the mistake. */
export interface Arguments {
  readonly [name: string]: Argument;
}

/** Stands for a Rust object, and is only ever passed back. The addon's is not really a number. */
export type Handle = number;

/** Text for `JSON.parse`. */
export type Json = string;
