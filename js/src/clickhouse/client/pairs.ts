// Options that map names to values, as the core takes them: names and texts alternate in one list.

import { invalid, typeName, wrongType } from "../../arguments.js";
import type { ClientOptions, SettingsWithRoles } from "./types.js";

/** The entries of the option `name`, without those that are undefined. */
export function entriesOf(name: string, option: object | undefined): [string, unknown][] {
  if (option === undefined) return [];
  if (typeName(option) !== "Object") throw wrongType(name, "an object", option);
  return Object.entries(option).filter(([, value]) => value !== undefined);
}

export function flattenSettings(settings: SettingsWithRoles | undefined): string[] {
  return entriesOf("settings", settings).flatMap(([name, value]) => {
    const values: unknown[] = name === "role" && Array.isArray(value) ? value : [value];
    // Without any `role` the server would use all of the user's default roles.
    if (values.length === 0) throw invalid("setting role must name at least one role");
    return values.flatMap((each) => [name, settingText(name, each)]);
  });
}

function settingText(name: string, value: unknown): string {
  if (typeof value === "boolean") return value ? "1" : "0";
  if (["string", "number", "bigint"].includes(typeof value)) return String(value);
  throw wrongType(`setting ${name}`, "a string, a number or a boolean", value);
}

export function flattenHeaders(headers: ClientOptions["headers"]): string[] {
  return entriesOf("headers", headers).flatMap(([name, value]) => {
    if (typeof value !== "string") throw wrongType(`header ${name}`, "a string", value);
    return [name, value];
  });
}
