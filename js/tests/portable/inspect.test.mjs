import assert from "node:assert/strict";
import { test } from "node:test";

import { inspect } from "tightwire";

import { assertBytes, build, each, options } from "../support/vectors.mjs";

each("inspect", "reports", "reports", (vector) => {
  assert.deepEqual(inspect(build(vector.input), options(vector)), vector.report);
});

each("inspect", "pastes", "pastes", async (vector) => {
  const { spelling, findings, content } = inspect(build(vector.input));
  assert.deepEqual([spelling, findings.map(({ code }) => code)], [vector.spelling, vector.codes]);
  if (vector.content) await assertBytes(build({ text: content.preview }), vector.content);
});

each("captures", "inserts", "inserts", async (vector) => {
  const report = inspect(build(vector.input));
  assert.deepEqual([report.findings, report.capture.statement], [[], vector.statement]);
  await assertBytes(build({ text: report.content.preview }), vector.content);
  assert.ok(!JSON.stringify(report).includes("hunter2"));
});

test("inspect takes a string as a paste", () => {
  assert.equal(inspect("0x05000000789CCB48CDC9C90700062C0215").content.preview, "hello");
});

test("inspect refuses bad arguments", () => {
  for (const bad of [{ spelling: "morse" }, { maxNodes: -1 }, { readerVersion: 0 }, { max: 1 }]) {
    assert.throws(() => inspect("", bad), { code: "INVALID_ARGUMENT" });
  }
  assert.throws(() => inspect(null), { name: "TypeError" });
});
