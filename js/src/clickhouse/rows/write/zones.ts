// Naive times, placed in a time zone by the host's own `Intl`.

import { invalid } from "../../../arguments.js";

const SECONDS_PER_DAY = 86_400;
const MAX_CACHED_DAYS = 10_000;

/** Turns seconds on a wall clock, counted from 1970, into Unix seconds. */
export type ToUtc = (wallClock: number) => number;

export class TimeZones {
  readonly #known = new Map<string, ToUtc>();

  constructor(private readonly serverZone: string) {}

  /** The conversion for the zone of that name, or for the server's. */
  of(zone: string | null): ToUtc {
    const name = zone ?? this.serverZone;
    if (!this.#known.has(name)) this.#known.set(name, conversionFor(name));
    return this.#known.get(name)!;
  }
}

function conversionFor(timeZone: string): ToUtc {
  const offsetAt = offsetsOf(timeZone);
  // Asking `Intl` takes microseconds, and on most days the offset does not change.
  const days = new Map<number, number>();
  const offsetOnDay = (day: number) => {
    if (days.size > MAX_CACHED_DAYS) days.clear();
    if (!days.has(day)) days.set(day, offsetAt(day * SECONDS_PER_DAY));
    return days.get(day)!;
  };
  return (wallClock) => {
    const day = Math.floor(wallClock / SECONDS_PER_DAY);
    const [before, after] = [offsetOnDay(day - 1), offsetOnDay(day + 2)];
    // As on the server, a time that occurs twice takes the earlier offset, and a skipped time the
    // later one.
    const isBefore = before === after || offsetAt(wallClock - before) === before;
    return wallClock - (isBefore ? before : after);
  };
}

/** Gives a zone's offset from UTC at a Unix time, both in seconds. */
function offsetsOf(timeZone: string): (unixSeconds: number) => number {
  let format: Intl.DateTimeFormat;
  try {
    format = new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  } catch {
    throw invalid(
      `the time zone ${JSON.stringify(timeZone)} is unknown here: give each time an offset`,
    );
  }
  return (unixSeconds) => {
    const offset = /GMT([+-])(\d+):(\d+):?(\d*)/.exec(format.format(1000 * unixSeconds));
    const [, sign, hours = 0, minutes = 0, seconds = 0] = offset ?? [];
    return (sign === "-" ? -1 : 1) * (3600 * +hours + 60 * +minutes + +seconds);
  };
}
