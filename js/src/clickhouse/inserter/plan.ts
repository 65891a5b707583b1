// Checks an inserter's options, and gathers what it needs from its client.

import { checkOptionNames, invalid, toOptions, wrongType } from "../../arguments.js";
import { State } from "../../backend.js";
import type { BodyOptions } from "../client/body.js";
import { Call } from "../client/call.js";
import { callable, forCore } from "../client/options.js";
import { flattenSettings } from "../client/pairs.js";
import type { Transport } from "../client/transport.js";
import { checkTarget, type Tables } from "../rows/tables.js";
import type { Plan } from "./intake.js";
import { NativeRows, SerialisedRows } from "./row-buffer.js";
import type { InserterOptions } from "./types.js";

const CORE_OPTIONS = ["maxRows", "maxBytes", "dedup"] as const;
const OTHER_OPTIONS = ["maxAge", "onFlush", "format", "columns", "settings"];

export function planInserter(
  table: string,
  options: InserterOptions,
  client: { transport: Transport; tables: Tables; bodyOptions: BodyOptions },
): Plan {
  checkOptionNames(options, [...CORE_OPTIONS, ...OTHER_OPTIONS]);
  checkTarget(table, options.columns);
  const { maxRows, maxBytes, dedup, maxAge, format } = options;
  const onFlush = callable("onFlush", options.onFlush);
  const batcher = new State("http.Batcher", {
    ...toOptions({ maxRows, maxBytes, dedup }, CORE_OPTIONS),
    state: client.transport.endpoint.handle,
    maxAge: maxAge === undefined ? undefined : forCore(checkAge(maxAge)),
    hasMaxAge: maxAge !== Infinity,
    settings: flattenSettings(options.settings),
  });
  // The caller may change its objects while the inserter lives.
  const [columns, settings] = [options.columns?.slice(), { ...options.settings }];
  const describe = async () =>
    new NativeRows(await client.tables.describe(table, columns, { settings }));
  return {
    table,
    batcher,
    onFlush,
    buffer: format === undefined ? describe : new SerialisedRows(table, format, columns),
    bodyOptions: client.bodyOptions,
    newCall: (query, own) =>
      new Call(client.transport, "insert", query, {
        ...own,
        settings: { ...settings, ...own.settings },
      }),
  };
}

function checkAge(maxAge: number): number {
  if (typeof maxAge !== "number") throw wrongType("maxAge", "a number", maxAge);
  if (!(maxAge >= 0)) throw invalid(`maxAge must be 0 or more, found ${maxAge}`);
  return maxAge;
}
