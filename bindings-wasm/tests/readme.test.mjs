import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { openPage, ROOT } from "../../js/tests/support/browser.mjs";

test("the README's example for browsers runs in Chromium", async (t) => {
  const readme = readFileSync(join(ROOT, "README.md"), "utf8");
  const [, content] = /^```js\n(import .* "tightwire\/wasm";[^`]*)/m.exec(readme);
  const page = await openPage(t);
  const printed = page.waitForEvent("console", (message) => message.type() === "log");
  await page.addScriptTag({ type: "module", content });
  assert.equal((await printed).text(), "TRUNCATED");
});
