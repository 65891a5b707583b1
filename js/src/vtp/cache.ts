// The reader's side: where the schema of each record comes from.

import { type Bytes, copyBytes, type Input, toBytes, wrongType } from "../arguments.js";
import { State } from "../backend.js";
import { type Binary, type Headers, plain, recordBytes, splitHeaders } from "./kafka.js";

/** What a reader makes of one record. */
export interface Resolution<Others extends Headers = Headers> {
  /** `learned` for the record whose header taught the schema, and `known` from then on. */
  status: "known" | "learned" | "missing";
  version: number;
  /**
   * The cache's own copy: do not change it. `null` if it is missing, or if the version was given
   * to the cache without one.
   */
  schema: Bytes | null;
  /** The record's headers in the shape that they came in, without `vtp`. */
  headers: Others;
  /** Why a header that was needed could not be used. */
  warning: string | null;
}

/** Resolves schemas as Venice's reader does, and keeps one copy for each version. */
export class SchemaCache {
  readonly #resolver: State<"vtp.Resolver">;
  readonly #schemas = new Map<number, Bytes>();

  /** Takes the versions that the reader has built in, or a Map of them to their schemas. */
  constructor(knownVersions: Iterable<number> | ReadonlyMap<number, Input> = []) {
    if (!(Symbol.iterator in Object(knownVersions))) {
      throw wrongType("knownVersions", "an array or a Map", knownVersions);
    }
    const versions = Array.from<number | [number, Input], unknown>(knownVersions, (known) => {
      if (!Array.isArray(known)) return known;
      this.#schemas.set(Number(known[0]), copyBytes(toBytes(known[1], "a schema")));
      return known[0];
    });
    this.#resolver = new State("vtp.Resolver", { knownVersions: versions.map(plain) });
  }

  /** Finds the schema of a record. Only a record that `peek` refuses throws. */
  resolve<Given extends Headers = Record<string, never>>(
    key: Binary,
    value: Binary,
    headers?: Given | null,
  ): Resolution<Given> {
    const { schemas, others } = splitHeaders(headers);
    const found = this.#resolver.call("resolve", { ...recordBytes(key, value), schemas });
    const { status, version, warning } = found as Resolution;
    const taught = status === "learned" && schemas.at(-1);
    // A copy, because a client's header is a view that would keep its whole batch alive.
    if (taught) this.#schemas.set(version, copyBytes(taught));
    const schema = this.#schemas.get(version) ?? null;
    return { status, version, schema, headers: others as Given, warning };
  }

  /** Drops a version, learned or built in, so that its next header counts. */
  forget(version: number): boolean {
    const wasThere = this.#resolver.call("forget", { version: plain(version) });
    this.#schemas.delete(Number(version));
    return wasThere;
  }
}
