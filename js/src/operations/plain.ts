// What may cross into Rust.

/** Plain data only: no getter may run while the addon reads the arguments. */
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

/** The number that stands for a Rust object. The class `State` passes it to each method. */
export type Handle = number;

/** Text for `JSON.parse`. */
export type Json = string;
