// Runs js/tests/portable in Chromium.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { openPage, ROOT } from "../../js/tests/support/browser.mjs";

const FOLDER = "/js/tests/portable";

async function declareTests(path) {
  await import(path);
  return (await import("node:test")).tests.map(({ title }) => title);
}

async function runTest(index) {
  await (await import("node:test")).tests[index].run();
}

test("in Chromium", async (t) => {
  const page = await openPage(t);
  const files = readdirSync(join(ROOT, FOLDER)).filter((name) => name.endsWith(".test.mjs"));
  for (const file of files) {
    await page.reload();
    const titles = await page.evaluate(declareTests, `${FOLDER}/${file}`);
    assert.ok(titles.length > 0, `${file} declares no tests`);
    for (const [index, title] of titles.entries()) {
      await t.test(title, () => page.evaluate(runTest, index));
    }
  }
});
