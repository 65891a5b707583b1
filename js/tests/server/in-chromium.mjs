// Usage: in-chromium.mjs FILE. Runs a portable test file in a page, with this process's SETUP.

import { test } from "node:test";

import { openPage, runTestsInPage } from "../support/browser.mjs";

test("in Chromium", async (t) => {
  const page = await openPage(t);
  await page.evaluate((SETUP) => (globalThis.process = { env: { SETUP } }), process.env.SETUP);
  await runTestsInPage(t, page, `/${process.argv[2]}`);
});
