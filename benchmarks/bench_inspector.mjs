// The page's time to its verdict on large bodies, beside wasm's time to decompress them.

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

import { clickhouse } from "tightwire";

import { launch, ROOT, serve } from "../js/tests/support/browser.mjs";

const ROUNDS = 5;
const MIB = 1 << 20;

const sample = readFileSync(join(ROOT, ".tools/corpus/json.bin"));
const rows = (length, options) => clickhouse.compressSync(Buffer.alloc(length, sample), options);
const repeatedTo = (length, body) =>
  Buffer.concat(Array(Math.ceil(length / body.length)).fill(body));
const BODIES = {
  "25 MiB of JSON": () => rows(25 * MIB),
  "256 MiB of JSON": () => rows(256 * MIB),
  "256 MiB on the wire": () => repeatedTo(256 * MIB, rows(4 * MIB)),
  "10,000 blocks of 64 bytes": () => rows(640_000, { blockSize: 64 }),
  "100,000 blocks of 64 bytes": () => rows(6_400_000, { blockSize: 64 }),
};

/** In the page: from the file's arrival to the verdict being in the document. */
function watchVerdict() {
  window.verdictTime = new Promise((resolve) => {
    let start;
    addEventListener("change", () => (start = performance.now()), { capture: true, once: true });
    const verdict = document.getElementById("verdict");
    const observer = new MutationObserver(() => {
      if (verdict.hidden) return;
      observer.disconnect();
      // The bodies are cut inside a row, which may get a warning.
      resolve(verdict.matches(".valid, .warning") ? performance.now() - start : NaN);
    });
    observer.observe(verdict, { attributes: true });
  });
}

/** In the page: the longest time from a jump of the scroll bar to its bytes being drawn. */
async function slowestScroll() {
  const view = document.getElementById("hex");
  let slowest = 0;
  for (let step = 1; step <= 20; step++) {
    const start = performance.now();
    await new Promise((resolve) => {
      new MutationObserver(resolve).observe(view, { childList: true, subtree: true });
      view.scrollTop = (view.scrollHeight * step) / 21;
    });
    slowest = Math.max(slowest, performance.now() - start);
  }
  return slowest;
}

async function timeDecompress() {
  const { clickhouse } = await import("tightwire");
  window.body ??= await (await fetch("/body.bin")).bytes();
  const start = performance.now();
  clickhouse.decompressSync(window.body, { maxOutput: 2 ** 31 - 1 });
  return performance.now() - start;
}

const cleanups = [];
const folder = mkdtempSync(join(tmpdir(), "tightwire-"));
const path = join(folder, "body.bin");
const routes = { "/body.bin": (_, response) => response.end(readFileSync(path)) };
const origin = await serve({ after: (cleanup) => cleanups.push(cleanup) }, { routes });
const browser = await launch();

console.log("\nThe inspector page in Chromium: first run / best of 5, in ms\n");
console.log("| Body | Wire MiB | Decompress | Verdict | Ratio | Slowest scroll |");
console.log("| --- | --- | --- | --- | --- | --- |");
try {
  for (const [name, make] of Object.entries(BODIES)) {
    const body = make();
    writeFileSync(path, body);
    const [inspector, plain] = [await browser.newPage(), await browser.newPage()];
    await inspector.goto(pathToFileURL(join(ROOT, "dist/inspector.html")).href);
    await plain.goto(origin);
    const [decompress, verdict] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      decompress.push(await plain.evaluate(timeDecompress));
      await inspector.evaluate(watchVerdict);
      await inspector.setInputFiles("#file", path);
      verdict.push(await inspector.evaluate(() => window.verdictTime));
      await inspector.locator("#hex .address").first().waitFor();
    }
    const scroll = await inspector.evaluate(slowestScroll);
    const pair = (times) => [times[0], Math.min(...times)];
    const ratios = pair(verdict).map((time, index) => (time / pair(decompress)[index]).toFixed(2));
    const times = [decompress, verdict].map((times) => pair(times).map(Math.round).join(" / "));
    const cells = [name, (body.length / MIB).toFixed(1), ...times, ratios.join(" / ")];
    console.log(`| ${cells.join(" | ")} | ${Math.round(scroll)} |`);
    await Promise.all([inspector.close(), plain.close()]);
  }
} finally {
  await browser.close();
  cleanups.forEach((cleanup) => cleanup());
  rmSync(folder, { recursive: true });
}
