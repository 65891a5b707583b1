// Run by tests/interop/test_rows_javascript.py, which starts the server.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

import { backend } from "tightwire";

import { openPage } from "../support/browser.mjs";
import { connect, scenarios } from "../support/row-scenarios.mjs";

const { CLICKHOUSE_URL: url, READONLY_USER: user, PASSWORD: password } = process.env;
const seeds = Number(process.env.TIGHTWIRE_RANDOM_STRUCTURES ?? 15);

for (const [name, scenario] of Object.entries(scenarios)) {
  test(name, () => scenario(connect(url), { seeds }));
}

test("a read-only user reads rows", async () => {
  const { client } = connect(url, { user, password });
  const sql = `SELECT '{"a": 1}'::JSON AS doc, toUInt8(2)::Dynamic AS any, toLowCardinality('x') AS text`;
  assert.deepEqual(await client.queryRows(sql), [{ doc: { a: 1n }, any: 2, text: "x" }]);
});

test("rows need no eval", () => {
  const program = `
    import { clickhouse } from "tightwire";
    const rows = clickhouse.decodeRows(clickhouse.encodeRows("a Tuple(b String)", [{ a: ["c"] }]));
    console.log(JSON.stringify(rows));`;
  const flags = ["--disallow-code-generation-from-strings", "--input-type=module", "-e", program];
  assert.equal(String(execFileSync(process.execPath, flags)), '[{"a":{"b":"c"}}]\n');
});

if (backend === "wasm") {
  test("the same scenarios in Chromium", async (t) => {
    const page = await openPage(t);
    await page.evaluate(
      async ([url, seeds]) => {
        const { connect, scenarios } = await import("/js/tests/support/row-scenarios.mjs");
        for (const scenario of Object.values(scenarios)) await scenario(connect(url), { seeds });
      },
      [url, seeds],
    );
  });
}
