// What an inserter does to its process: warnings, timers and rejections.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";

import { ROOT } from "../../js/scripts/tools.mjs";

/** Runs `program`, which must end normally, and returns what it has printed and warned of. */
function run(program, prelude = "") {
  const source = `${prelude}
    const { sleep, standInTable, until } = await import("./js/tests/support/stand-in-table.mjs");
    const table = standInTable();
    const open = (options) =>
      table.client.inserter("t", { onFlush: (_, marks) => console.log(marks.join()), ...options });
    const lose = () => Promise.reject(new TypeError("Failed to fetch"));
    ${program}`;
  const flags = ["--expose-gc", "--input-type=module", "-e", source];
  const options = { cwd: ROOT, encoding: "utf8", timeout: 120_000 };
  const { status, stdout, stderr } = spawnSync(process.execPath, flags, options);
  assert.equal(status, 0, stderr);
  return [stdout.trim(), ...(stderr.match(/(?<=\[TIGHTWIRE_INSERTER\].*"t" ).*/g) ?? [])];
}

test("an idle inserter lets the process end, and one with rows waits for maxAge", () => {
  const program = `
    const idle = open({ maxAge: 3_600_000 });
    await idle.add([1], "flushed");
    await idle.flush();
    await (globalThis.kept = open({ maxAge: 50 })).add([2], "old");`;
  assert.deepEqual(run(program), ["flushed\nold"]);
});

test("rows that are left at the end of the process cause a warning", () => {
  const warning = "was left at the end of the process with 1 row not yet stored: await its close()";
  const leave = `await (globalThis.kept = open({ maxAge: Infinity })).add([1]);`;
  assert.deepEqual(run(leave), ["", warning]);
  assert.deepEqual(run("open().add([1]); process.exit();"), ["", warning]);
});

test("an inserter that is dropped with rows warns, and still sends them", () => {
  const program = `
    await (() => open({ maxAge: Infinity }).add([1], "dropped"))();
    await until(() => (gc(), table.inserts.length > 0));`;
  const warning = "was dropped with 1 row not yet stored: await its close()";
  assert.deepEqual(run(program), ["dropped", warning]);
});

test("what nobody awaits is a warning, and no unhandled rejection", () => {
  const [printed, ...warnings] = run(`
    table.answer = lose;
    const inserter = open({ maxRows: 1 });
    for (const id of [1, -1, 2, 3, 4]) inserter.add([id], id);
    inserter.flush();
    inserter.close();`);
  assert.deepEqual([printed, warnings.length], ["", 2]);
  assert.match(warnings[0], /nobody awaited: .*INVALID_ROW/);
  assert.match(warnings[1], /^has failed .*OUTCOME_UNKNOWN/);
});

test("a failure in the background is a warning only if no call raises it", () => {
  const fail = `
    table.answer = lose;
    await (globalThis.kept = open({ maxAge: 0 })).add([1]);`;
  assert.match(run(fail)[1], /^has failed .*OUTCOME_UNKNOWN/);
  const raise = `try { await kept.close(); } catch (error) { console.log(error.code); }`;
  assert.deepEqual(run(fail + raise), ["OUTCOME_UNKNOWN"]);
});

test("an inserter needs neither FinalizationRegistry nor crypto.randomUUID", () => {
  // Node's own Response needs the registry, and takes it when it is first used.
  const prelude =
    "new Response(); globalThis.FinalizationRegistry = crypto.randomUUID = undefined;";
  const program = `
    const inserter = open({ dedup: true });
    await inserter.add([1], "stored");
    await inserter.close();`;
  assert.deepEqual(run(program, prelude), ["stored"]);
});
