// Arithmetic on GTID sets.

import { type Bytes, type Input, toBytes, toOptions, wrongType } from "./arguments.js";
import { call } from "./backend.js";
import type { PlainSet } from "./operations/mysql.js";
import type { Arguments } from "./operations/plain.js";
import { type Flavour, type FlavourOptions, type Position, refuseOrdering } from "./position.js";

/** A set, a parsed position, or text or bytes that `parsePosition` takes. */
export type GtidSetLike = GtidSet | Position | Input;

/**
 * An immutable set of transactions.
 *
 * MariaDB and FilePos positions have only `contains` and `equals`. Their other operations throw
 * `INVALID_ARGUMENT`, and so does mixing two flavours.
 */
export class GtidSet {
  // Not a `#` field, so that `deepStrictEqual` and `console.log` see what the set holds.
  private plain: PlainSet;

  /** A bare MySQL or MariaDB set needs no `flavour`. With no arguments, the set is empty. */
  constructor(...args: [] | [source: GtidSetLike, options?: FlavourOptions]) {
    const [source, options] = args.length === 0 ? [""] : args;
    const flavour = toOptions(options, ["flavour"]);
    this.plain =
      source instanceof GtidSet
        ? source.plain
        : call("mysql.readSet", { ...flavour, input: toPlain(source) });
    refuseOrdering(this);
  }

  /** Reads MySQL's binary form, with or without tags: the body of a Previous_gtids event. */
  static fromBytes(data: Exclude<Input, string>): GtidSet {
    return GtidSet.wrap(call("mysql.setFromBytes", { input: toBytes(data) }));
  }

  private static wrap(plain: PlainSet): GtidSet {
    const set = new GtidSet();
    set.plain = plain;
    return set;
  }

  /** The flavour, or null for the empty position, which can be used with any flavour. */
  get flavour(): Flavour | null {
    return this.plain.flavour;
  }

  /** The number of transactions. */
  get count(): bigint {
    return BigInt(call("mysql.count", { set: this.positionText }));
  }

  get isEmpty(): boolean {
    return this.plain.text === "";
  }

  /** Whether any transaction has a tag. Vitess cannot read such a set. */
  get hasTags(): boolean {
    return this.plain.hasTags;
  }

  /** The canonical text with its flavour in front, as Vitess stores it. */
  get positionText(): string {
    return this.plain.positionText;
  }

  /** Whether every transaction of `other` is in this set. */
  contains(other: GtidSetLike): boolean {
    return call("mysql.contains", this.operands(other));
  }

  /** Whether the sets are the same. Sets of different flavours are not, unless both are empty. */
  equals(other: GtidSetLike): boolean {
    return call("mysql.equals", this.operands(other));
  }

  /** The transactions that are in either set. */
  union(other: GtidSetLike): GtidSet {
    return GtidSet.wrap(call("mysql.union", this.operands(other)));
  }

  /** The transactions that are in both sets. */
  intersect(other: GtidSetLike): GtidSet {
    return GtidSet.wrap(call("mysql.intersect", this.operands(other)));
  }

  /** The transactions of this set that are not in `other`. */
  subtract(other: GtidSetLike): GtidSet {
    return GtidSet.wrap(call("mysql.subtract", this.operands(other)));
  }

  /** MySQL's binary form. Only a set with tags gets the form that needs MySQL 8.3. */
  toBytes(): Bytes {
    return call("mysql.setToBytes", { set: this.positionText });
  }

  /** The canonical text, on one line and without the flavour. */
  toString(): string {
    return this.plain.text;
  }

  toJSON(): string {
    return this.positionText;
  }

  private operands(other: GtidSetLike) {
    return { set: this.positionText, other: new GtidSet(other).positionText };
  }
}

function toPlain(source: Position | Input): Arguments[string] {
  if (typeof source === "string") return source;
  if (Object(source) !== source) throw wrongType("a GTID set", "text, bytes or a position", source);
  if (!("flavour" in source)) return toBytes(source, "a GTID set");
  // The backends take only plain data, and an object of the user's could have getters.
  const { flavour, entries } = source;
  return structuredClone({ flavour, entries }) as unknown as Arguments;
}
