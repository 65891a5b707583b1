import assert from "node:assert/strict";
import { test } from "node:test";

import { clickhouse, inspect, inspectAsync, inspectPart, repair } from "tightwire";

import { filesOf, flipped, goldenPart, zeroed } from "../support/parts.mjs";
import { build, each } from "../support/vectors.mjs";

const codes = ({ findings }) => findings.map(({ code }) => code);
const lostRows = ({ part }) => Object.fromEntries(part.lost.map((it) => [it.column, it.rows]));

/** Two blocks that are just too long to be searched without `deep`. */
const BODY = new Uint8Array(
  clickhouse.compressSync(build({ seed: 1, length: 17_000 }), { blockSize: 8500 }),
);

function damaged(...masks) {
  const copy = BODY.slice();
  masks.forEach((mask, index) => (copy[8000 + 8500 * index] ^= mask));
  return copy;
}

each("parts", "parts", "a part's damage costs the rows that the server loses", async (vector) => {
  const files = filesOf(vector);
  const healthy = await inspectPart(files);
  assert.deepEqual([healthy.format, healthy.findings], ["clickhouse-part", []]);
  assert.deepEqual(healthy.part.intact, [[0, vector.rows]]);
  for (const damage of vector.damages) {
    const report = await inspectPart(zeroed(files, damage));
    assert.deepEqual([report.ok, report.findings[0].file], [false, damage.file]);
    assert.deepEqual(lostRows(report), damage.lost);
  }
});

test("a part's progress ends at its size, and an abort stops the check", async () => {
  const { files } = await goldenPart("compact");
  const given = Array.from(files, ([name, bytes]) => new File([bytes], name));
  const seen = [];
  const { ok, size } = await inspectPart(given, { onProgress: (each) => seen.push(each) });
  assert.deepEqual([ok, seen.at(-1)], [true, { stage: "reading", done: size, total: size }]);
  assert.ok(seen.every(({ done }, at) => done >= (seen[at - 1]?.done ?? 0)));

  const controller = new AbortController();
  const options = { signal: controller.signal, onProgress: () => controller.abort() };
  await assert.rejects(inspectPart(given, options), { name: "AbortError" });
});

test("a file that cannot be read, and a folder that is no part, are findings", async () => {
  const { files } = await goldenPart("wide");
  const unreadable = new Blob([files.get("id.bin")]);
  unreadable.slice = () => ({ arrayBuffer: () => Promise.reject(new Error("denied")) });
  const report = await inspectPart(new Map(files).set("id.bin", unreadable));
  assert.deepEqual(codes(report), ["UNREADABLE_FILE"]);
  assert.ok(report.findings[0].message.includes("denied"));
  assert.deepEqual(codes(await inspectPart([["notes.txt", "hello"]])), ["UNKNOWN_FORMAT"]);
  await assert.rejects(inspectPart(7), { name: "TypeError" });
  await assert.rejects(inspectPart(files, { row: 1 }), { code: "INVALID_ARGUMENT" });
});

test("deep finds a flipped bit in a part", async () => {
  const files = flipped((await goldenPart("wide, large block")).files, "id.bin", 9000, 3);
  assert.ok((await inspectPart(files)).findings[0].hint.includes("deep: true"));
  const stages = new Set();
  const report = await inspectPart(files, { deep: true, onProgress: (it) => stages.add(it.stage) });
  assert.deepEqual(report.part.flips, [{ file: "id.bin", offset: 9000, bit: 3 }]);
  assert.deepEqual([codes(report), [...stages]], [["BIT_FLIP"], ["reading", "searching"]]);
});

test("deep gives the same report with and without waiting", async () => {
  const body = damaged(0x10, 0x03);
  assert.deepEqual(codes(inspect(body)), ["CHECKSUM_MISMATCH", "CHECKSUM_MISMATCH"]);
  const report = inspect(body, { deep: true });
  assert.deepEqual(codes(report), ["BIT_FLIP", "CHECKSUM_MISMATCH"]);
  assert.deepEqual(await inspectAsync(body, { deep: true }), report);
});

test("repair gives a copy only if every block is mended, and can be aborted", async () => {
  const body = damaged(0x10, 0x02);
  const { bytes, flips } = await repair(body);
  assert.deepEqual([new Uint8Array(bytes), body], [BODY, damaged(0x10, 0x02)]);
  assert.deepEqual(flips, [
    { offset: 8000, bit: 4 },
    { offset: 16_500, bit: 1 },
  ]);
  const overwritten = BODY.slice().fill(1, 100, 104);
  const hopeless = await repair(overwritten);
  assert.deepEqual([hopeless.bytes, hopeless.broken[0].code], [null, "CHECKSUM_MISMATCH"]);

  const controller = new AbortController();
  const onProgress = ({ stage }) => stage === "searching" && controller.abort();
  await assert.rejects(repair(overwritten, { signal: controller.signal, onProgress }), {
    name: "AbortError",
  });
});

test("a file's name makes the advice fit", async () => {
  const [body, name] = [Uint8Array.of(...BODY, 10), "all_1_1_0/id.bin"];
  const report = inspect(body, { name });
  assert.notEqual(report.findings[0].hint, inspect(body).findings[0].hint);
  assert.deepEqual(await inspectAsync(new File([body], name)), report);
});
