// The parts of a Vitess position.

export type Flavour = "MySQL56" | "MariaDB" | "FilePos";

export interface FlavourOptions {
  /** The flavour of a bare set, such as `@@gtid_executed`. One that the text names comes first. */
  flavour?: Flavour | null;
}

/** The transactions of one server under one tag. An interval includes both its ends. */
export interface MySQL56Entry {
  uuid: string;
  tag: string | null;
  intervals: [first: bigint, last: bigint][];
}

/** The last transaction of a replication domain. */
export interface MariaDBEntry {
  domain: number;
  server: number;
  sequence: bigint;
}

/** A place in a binary log. */
export interface FilePosEntry {
  file: string;
  offset: bigint;
}

/** A parsed position, as it was written. The empty one has no flavour. Compare with `GtidSet`. */
export type Position =
  | { flavour: "MySQL56"; entries: MySQL56Entry[] }
  | { flavour: "MariaDB"; entries: MariaDBEntry[] }
  | { flavour: "FilePos"; entries: [FilePosEntry] }
  | { flavour: null; entries: [] };

/** Makes `<` and `<=` throw. Otherwise they compare text, and any position is `<=` any other. */
export function refuseOrdering<Target extends object>(target: Target): Target {
  return Object.defineProperty(target, Symbol.toPrimitive, { value: toPrimitive });
}

function toPrimitive(this: { toString(): string }, hint: string): string {
  if (hint !== "number") return this.toString();
  const error = new TypeError("positions have no order in JavaScript: use GtidSet's contains()");
  throw Object.assign(error, { code: "INVALID_ARGUMENT", offset: null });
}
