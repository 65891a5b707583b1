// The values and options that rows have in JavaScript.

/** A value of a Variant or Dynamic column, with the type that it has there. */
export class Typed {
  constructor(
    readonly type: string,
    readonly value: unknown,
  ) {}
}

/** An object with a key for each column, a Map of the same, or an array in the columns' order. */
export type InputRow = object;

export type InputRows = Iterable<InputRow> | AsyncIterable<InputRow>;

/** A row that was read, by column name. */
export type Row = Record<string, unknown>;

export interface DecodeOptions {
  /** Gives each row as an array, in the order of the columns. */
  tuples?: boolean | undefined;
  /** Gives a value in another form where its usual one would lose something. */
  exact?: boolean | undefined;
}

/** The rows that a read with these options gives. */
export type RowFor<Options> = Options extends { tuples: true } ? unknown[] : Row;

export interface EncodeOptions {
  /** The zone of a naive time whose column names none. The default is UTC. */
  timezone?: string | undefined;
}

/** The numbers in `bytes`, which came from Rust and so start at an aligned address. */
export function view<Numbers>(
  kind: {
    new (buffer: ArrayBuffer, offset: number, length: number): Numbers;
    BYTES_PER_ELEMENT: number;
  },
  bytes: Uint8Array,
): Numbers {
  return new kind(
    bytes.buffer as ArrayBuffer,
    bytes.byteOffset,
    bytes.length / kind.BYTES_PER_ELEMENT,
  );
}
