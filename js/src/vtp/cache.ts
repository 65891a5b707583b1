// The reader's side: where the schema of each record comes from.

import { type Bytes, type Input, toBytes, wrongType } from "../arguments.js";
import { State } from "../backend.js";
import type { Arguments } from "../operations/plain.js";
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
  readonly #cache: State<"vtp.SchemaCache">;
  /** Rust copies each result, so a schema is fetched once and not for every record. */
  readonly #fetched = new Map<number, Bytes | null>();

  /** Takes the versions that the reader has built in, or a Map of them to their schemas. */
  constructor(knownVersions: Iterable<number> | ReadonlyMap<number, Input> = []) {
    if (!(Symbol.iterator in Object(knownVersions))) {
      throw wrongType("knownVersions", "an array or a Map", knownVersions);
    }
    const known = Array.from<number | [number, Input], Arguments>(knownVersions, (each) =>
      Array.isArray(each)
        ? { version: plain(each[0]), schema: toBytes(each[1], "a schema") }
        : { version: plain(each) },
    );
    this.#cache = new State("vtp.SchemaCache", { known });
  }

  /** Finds the schema of a record. Only a record that `peek` refuses throws. */
  resolve<Given extends Headers = Record<string, never>>(
    key: Binary,
    value: Binary,
    headers?: Given | null,
  ): Resolution<Given> {
    const { schemas, others } = splitHeaders(headers);
    const record = { ...recordBytes(key, value), schemas };
    const { status, version, warning } = this.#cache.call("resolve", record);
    if (status !== "missing" && !this.#fetched.has(version)) {
      this.#fetched.set(version, this.#cache.call("schema", { version }));
    }
    const schema = this.#fetched.get(version) ?? null;
    return { status, version, schema, headers: others as Given, warning };
  }

  /** Drops a version, learned or built in, so that its next header counts. */
  forget(version: number): boolean {
    const wasThere = this.#cache.call("forget", { version: plain(version) });
    this.#fetched.delete(Number(version));
    return wasThere;
  }
}
