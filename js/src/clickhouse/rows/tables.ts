// Asks the server what rows for a table must look like.

import { wrongType } from "../../arguments.js";
import { call, State } from "../../backend.js";
import type { TableDescription } from "../../operations/rows.js";
import { Call } from "../client/call.js";
import type { Transport } from "../client/transport.js";
import type { QueryOptions } from "../client/types.js";

export interface Table {
  /** The caller frees this. */
  state: State<"rows.Table">;
  description: TableDescription;
  /** The zone of a naive time whose column names none. */
  serverZone: string;
  /** Asks again, and throws if rows that were encoded for this table no longer mean the same. */
  checkUnchanged(): Promise<void>;
}

export type Columns = readonly string[] | undefined;

/** Throws unless the arguments can name a table and its columns. */
export function checkTarget(table: string, columns: Columns): void {
  if (typeof table !== "string") throw wrongType("table", "a string", table);
  if (columns !== undefined && !Array.isArray(columns)) {
    throw wrongType("columns", "an array", columns);
  }
}

export class Tables {
  #askedZone: string | undefined;

  constructor(private readonly transport: Transport) {}

  async describe(table: string, columns: Columns, options: QueryOptions): Promise<Table> {
    const ask = () => this.#query(call("rows.describeQuery", { table }), options);
    const reply = await ask();
    const state = new State("rows.Table", { table, description: reply.rows, columns });
    try {
      const description = state.call("describe");
      const serverZone =
        reply.zone || (description.usesServerZone ? await this.#askZone(options) : "UTC");
      const checkUnchanged = async () =>
        void state.call("checkUnchanged", { description: (await ask()).rows });
      return { state, description, serverZone, checkUnchanged };
    } catch (error) {
      state.free();
      throw error;
    }
  }

  /** This is for a reply without the zone's header, which CORS or a proxy may hide. */
  async #askZone(options: QueryOptions): Promise<string> {
    // A call's own settings may set `session_timezone`, so that answer is not kept.
    if (!options.settings && this.#askedZone) return this.#askedZone;
    const { rows } = await this.#query(call("rows.queries").serverZone, options);
    const zone = new TextDecoder().decode(rows).trim();
    if (!options.settings) this.#askedZone = zone;
    return zone;
  }

  async #query(sql: string, options: QueryOptions) {
    const query = new Call(this.transport, "query", sql, options);
    const { rows = new Uint8Array() } = await query.complete();
    return { rows, zone: query.serverTimezone };
  }
}
