// Checks of the options that the core does not take as they are.

import { invalid, wrongType } from "../../arguments.js";

/** The most milliseconds that the core can count. */
const LONGEST_TIME = 2 ** 32 - 1;

export function forCore(milliseconds: number): number {
  return Math.min(Math.ceil(milliseconds), LONGEST_TIME);
}

export function positive(name: string, value: number): number {
  if (typeof value !== "number") throw wrongType(name, "a number", value);
  if (!(value > 0)) throw invalid(`${name} must be above 0, found ${value}`);
  return value;
}

export function callable<T>(name: string, value: T | null | undefined): T | undefined {
  if (value === undefined || value === null) return undefined;
  if (typeof value !== "function") throw wrongType(name, "a function", value);
  return value;
}
