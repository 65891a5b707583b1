// Runs js/tests/portable in Chromium.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { openPage, ROOT, runTestsInPage } from "../../js/tests/support/browser.mjs";

const FOLDER = "/js/tests/portable";

test("in Chromium", async (t) => {
  const page = await openPage(t);
  const files = readdirSync(join(ROOT, FOLDER)).filter((name) => name.endsWith(".test.mjs"));
  for (const file of files) {
    await page.reload();
    await runTestsInPage(t, page, `${FOLDER}/${file}`);
  }
});
