// The page on MergeTree parts, and its search for a flipped bit.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { clickhouse, inspectPart } from "tightwire";

import { openPage } from "../../js/tests/support/browser.mjs";
import { flipped, goldenPart, writePart, zeroed } from "../../js/tests/support/parts.mjs";
import { build } from "../../js/tests/support/vectors.mjs";
import { assertAccessible, download, folder, open, pick, sees } from "./support.mjs";

const [wide, compact, large] = await Promise.all(
  ["wide", "compact", "wide, large block"].map(goldenPart),
);
const damagedFiles = zeroed(compact.files, { file: "data.bin", offset: 250 });
const table = join(folder, "events");
const healthy = await writePart(join(table, "all_2_2_0"), wide.files);
const damaged = await writePart(join(table, "detached/all_10_10_0"), damagedFiles);
await writePart(table, [["format_version.txt", "1"]]);

const noise = (length) => Buffer.from(clickhouse.compressSync(build({ seed: 1, length })));

async function pickFolder(page, path) {
  const [chooser] = await Promise.all([
    page.waitForEvent("filechooser"),
    page.click("#open-folder"),
  ]);
  await chooser.setFiles(path);
}

/** Drops real files and folders, as the system's file manager would. */
async function drop(page, ...files) {
  const devtools = await page.context().newCDPSession(page);
  const data = { items: [], files, dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await devtools.send("Input.dispatchDragEvent", { type, x: 100, y: 20, data });
  }
}

test("a picked part shows its lost rows, and leads to the faulty block and back", async (t) => {
  const page = await open(t);
  const report = await inspectPart(damagedFiles);
  await pickFolder(page, damaged);
  await sees(page, "#sentence", report.verdict);
  await sees(page, "#part-columns tr:first-child", /a b.*8 to 15/);
  await sees(page, "#part-intact", "0 to 7; 16 to 37");
  await sees(page, "#part-files tr:first-child", /data\.bin.*Damaged/);
  const saved = JSON.parse(await download(page, "#download-report"));
  assert.deepEqual(saved.part, report.part);

  await page.locator("#findings .link").first().click();
  await sees(page, "#status", "all_10_10_0/data.bin");
  await sees(page, "#cursor", `Byte ${report.findings[0].offset} ›`);
  await page.locator("#chart .faulty[aria-current]").waitFor();
  await page.click("#back");
  await page.getByRole("button", { name: "checksums.txt", exact: true }).click();
  await sees(page, "#sentence", "is valid");
});

test("several parts are listed, whether dropped or found in a table's folder", async (t) => {
  const page = await open(t);
  for (const give of [() => drop(page, healthy, damaged), () => drop(page, table)]) {
    await give();
    await sees(page, "#values-title", "2 parts, 1 faulty");
    await sees(page, "#value-list [aria-current]", "all_10_10_0");
    await page.getByRole("button", { name: /all_2_2_0/ }).click();
    await sees(page, "#sentence", "This part is valid");
    await sees(page, "#part-files", "total.proj/checksums.txt");
    await page.click("#clear");
    await page.locator("#welcome").waitFor();
  }
  await drop(page, ...[...compact.files.keys()].map((name) => join(damaged, name)));
  await sees(page, "#sentence", "data.bin is damaged");
  await pickFolder(page, await writePart(join(folder, "notes"), [["a/b.txt", "hello"]]));
  await sees(page, "#sentence", "This folder is not a part");
});

test("a search mends a part's file", async (t) => {
  const page = await open(t);
  const files = flipped(large.files, "id.bin", 9000, 3);
  await pickFolder(page, await writePart(join(folder, "all_3_3_0"), files));
  await sees(page, "#findings", "Search for a flipped bit");
  await page.click("#search");
  const mended = await download(page, "#part-files .primary");
  assert.deepEqual(new Uint8Array(mended), large.files.get("id.bin"));
  await page.locator("#findings .link").click();
  await sees(page, "#cursor", "Byte 9,000 › Block 1 › Payload");
  await sees(page, "#findings", "BIT_FLIP");
});

test("a file that makes a part faulty by being there is counted as faulty", async (t) => {
  const page = await open(t);
  await pickFolder(page, await writePart(join(folder, "stray"), [...wide.files, ["notes", "x"]]));
  await sees(page, "#sentence", "notes is unexpected");
  await sees(page, "#files-title", "1 faulty");
});

test("a search mends a file, or says that no one bit would", async (t) => {
  const page = await open(t);
  const body = noise(9000);
  const withMask = (mask) => Buffer.from(body).fill(body[8000] ^ mask, 8000, 8001);
  await pick(page, withMask(4), "id.bin");
  await page.click("#search");
  assert.deepEqual(await download(page, "#download-repaired"), body);
  await sees(page, "#toast", "Saving id.bin.");

  await pick(page, Buffer.from(withMask(4).toString("hex")), "paste.txt");
  await page.click("#search");
  assert.deepEqual(await download(page, "#download-repaired"), body);
  await sees(page, "#toast", "Saving body.bin.");

  await pick(page, withMask(5));
  await page.click("#search");
  await page.locator("#search").waitFor({ state: "hidden" });
  await sees(page, "#findings", "CHECKSUM_MISMATCH");
  assert.doesNotMatch(await page.textContent("#findings"), /Search for|deep/);
  assert.ok(await page.isHidden("#download-repaired"));
});

test("a search has a worker for each core, and they end when it is cancelled", async (t) => {
  const page = await open(t);
  await pick(page, noise(1 << 20).fill(0xff, 500_000, 500_004));
  await page.click("#search");
  await sees(page, "#status", "Searching for a flipped bit");
  await page.waitForFunction(() => document.getElementById("progress").value > 0);
  const cores = await page.evaluate(() => navigator.hardwareConcurrency);
  while (page.workers().length < cores + 1) await page.waitForEvent("worker");
  const closed = page.workers().map((worker) => worker.waitForEvent("close"));
  await Promise.all([...closed, page.click("#cancel")]);
  await page.locator("#search:enabled").waitFor();
});

test("the library takes a directory handle", async (t) => {
  const verdict = await (
    await openPage(t)
  ).evaluate(async () => {
    const { goldenPart } = await import("/js/tests/support/parts.mjs");
    const root = await navigator.storage.getDirectory();
    for (const [path, bytes] of (await goldenPart("wide")).files) {
      const [name, inner] = path.split("/").reverse();
      const parent = inner ? await root.getDirectoryHandle(inner, { create: true }) : root;
      const file = await parent.getFileHandle(name, { create: true });
      await new Blob([bytes]).stream().pipeTo(await file.createWritable());
    }
    return (await (await import("tightwire")).inspectPart(root)).verdict;
  });
  assert.equal(verdict, (await inspectPart(wide.files)).verdict);
});

for (const [colorScheme, width] of [
  ["light", 360],
  ["dark", 1280],
]) {
  test(`a part is accessible, and markup stays text: ${colorScheme}, ${width} px`, async (t) => {
    const page = await open(t, { colorScheme, viewport: { width, height: 800 } });
    const markup = "<img src=x onerror=alert(1)>";
    const files = flipped(wide.files, "id.bin", 30, 1).set(markup, Uint8Array.of(1));
    await pickFolder(page, await writePart(join(folder, colorScheme), files));
    await sees(page, "#part-files", markup);
    assert.equal(await page.locator("img").count(), 0);
    await assertAccessible(page);
  });
}
