// The server that Python has started for a test file, and its users. Also runs in a browser.

import { test } from "node:test";

import { clickhouse } from "tightwire";

export const { url, users, userWithRoles, password } = JSON.parse(process.env.SETUP);

export const text = (bytes) => new TextDecoder().decode(bytes);

/** Declares a test for each settings profile. `run` gets a maker of clients, and the profile. */
export function eachProfile(title, run) {
  for (const [profile, user] of Object.entries(users)) {
    const clientOf = (options) => new clickhouse.Client({ url, user, password, ...options });
    test(`${title} (${profile})`, () => run(clientOf, profile));
  }
}
