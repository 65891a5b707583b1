import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

const SCRIPT = `${import.meta.dirname}/support/memory-growth.mjs`;

/** V8 lets up to about 64 MiB of dead Buffers gather. A leak would keep 400 MiB or more. */
const MAX_GROWTH_MIB = 160;

for (const call of [
  "compressSync",
  "decompressSync",
  "compress",
  "decompress",
  "failure",
  "stream",
  "droppedStream",
]) {
  test(`resident memory is flat over 2,000 calls: ${call}`, (t) => {
    const growth = parseInt(execFileSync(process.execPath, [SCRIPT, call]));
    t.diagnostic(`${growth} MiB`);
    assert.ok(growth < MAX_GROWTH_MIB, `it grew by ${growth} MiB`);
  });
}

test("a worker that exits with open streams leaves no memory behind", (t) => {
  const script = `${import.meta.dirname}/support/worker-growth.mjs`;
  const growth = parseInt(execFileSync(process.execPath, [script]));
  t.diagnostic(`${growth} MiB`);
  assert.ok(growth < MAX_GROWTH_MIB, `it grew by ${growth} MiB`);
});
