// The page on bodies and pastes.

import assert from "node:assert/strict";
import { readFile, truncate, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";

import { clickhouse, inspect } from "tightwire";

import { serve } from "../../js/tests/support/browser.mjs";
import {
  assertAccessible,
  browser,
  clipboard,
  download,
  folder,
  open,
  PAGE,
  paste,
  pick,
  sees,
} from "./support.mjs";

const ROWS = Array.from({ length: 60 }, (_, n) => `${n}\tpage ${n % 7}\n`).join("");
const BODY = clickhouse.compressSync(ROWS, { blockSize: 200 });
const SWAPPED = Buffer.concat([BODY.subarray(8, 16), BODY.subarray(0, 8), BODY.subarray(16)]);

async function tabTo(page, selector) {
  for (let presses = 0; presses < 30; presses++) {
    await page.keyboard.press("Tab");
    if (await page.locator(`:is(${selector}):focus`).count()) return;
  }
  assert.fail(`the Tab key never reaches ${selector}`);
}

test("a paste gets the core's verdict, and its spelling can be overruled", async (t) => {
  const page = await open(t);
  await paste(page, SWAPPED.toString("base64"));
  await sees(page, "#sentence", inspect(SWAPPED).verdict);
  await sees(page, "#findings", /HALVES_SWAPPED.*Fix: Write Uint128Low64/);
  await sees(page, "#facts", "Read asbase64");
  await page.selectOption("#spelling", "hex");
  await sees(page, "#findings", "WRONG_SPELLING");
  await page.click("#clear");
  await page.locator("#welcome").waitFor();
});

test("a long paste works anywhere on the page, and stays out of the text box", async (t) => {
  const page = await open(t);
  await page.click("h1");
  await paste(page, BODY.toString("hex").repeat(400));
  await sees(page, "#sentence", "is valid: 1,200 blocks");
  assert.equal(await page.inputValue("#paste"), "");
});

test("a dropped file is read as bytes", async (t) => {
  const page = await open(t);
  const dataTransfer = await page.evaluateHandle((bytes) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([new Uint8Array(bytes)], "reply.bin"));
    return transfer;
  }, Array.from(BODY));
  await page.dispatchEvent("h1", "drop", { dataTransfer });
  await sees(page, "#sentence", "is valid: 3 blocks of LZ4");
  await sees(page, "#status", "reply.bin");
  await sees(page, "#content-note", "60 rows as TabSeparated");
  await page.selectOption("#view", "bytes");
  await sees(page, "#preview", "59\tpage 3");
});

test("the tree, the bytes and the chart follow each other", async (t) => {
  const page = await open(t);
  await pick(page, BODY);
  await page.getByRole("treeitem", { name: "Method" }).click();
  await page.locator(".digits .selected[data-offset='16']").waitFor();
  assert.deepEqual(await page.locator(".digits .selected").allTextContents(), ["82"]);

  await page.click(".digits [data-offset='22']");
  await sees(page, "[aria-selected=true]", "Raw size");
  await sees(page, "#cursor", "Byte 22 › Block 1 › Raw size");

  await page.getByRole("button", { name: /Part 3: .* ratio/ }).click();
  await sees(page, "[aria-selected=true]", "Block 3");
  const [start] = inspect(BODY).nodes[2].range;
  await page.locator(`.digits .selected[data-offset='${start}']`).waitFor();
});

test("the keyboard alone reaches everything", async (t) => {
  const page = await open(t);
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await page.keyboard.insertText(BODY.toString("hex"));
  await sees(page, "[role=treeitem]", "Payload");
  await tabTo(page, "[role=treeitem]");
  await press("ArrowLeft", "ArrowDown", "ArrowRight");
  await page.locator("[aria-expanded=true]", { hasText: "Block 2" }).waitFor();
  await press("ArrowRight", "ArrowDown");
  await sees(page, "[aria-selected=true]:focus", "Method");

  await tabTo(page, "#hex");
  await press("ArrowRight");
  await sees(page, "#cursor", "Block 2 › Compressed size");
  await press("End");
  await sees(page, "#cursor", `Byte ${BODY.length - 1} › Block 3 › Payload`);

  await tabTo(page, "#chart button");
  await press("ArrowRight");
  await sees(page, "[aria-selected=true]", "Block 2");
  await page.focus("#view");
  await tabTo(page, "#copy-content");
  await press("Enter");
  await sees(page, "#toast", "Copied the content.");
  assert.equal(await clipboard(page), ROWS);
});

test("the body, the content and the report can be downloaded and copied", async (t) => {
  const page = await open(t);
  await pick(page, SWAPPED);
  assert.deepEqual(await download(page, "#download-body"), SWAPPED);
  assert.equal(String(await download(page, "#download-content")), ROWS);
  assert.deepEqual(JSON.parse(await download(page, "#download-report")), inspect(SWAPPED));
  await page.click("#copy-report");
  await sees(page, "#toast", "Copied the report.");
  assert.deepEqual(JSON.parse(await clipboard(page)), inspect(SWAPPED));
  await page.click("#copy-body");
  await sees(page, "#toast", "Copied the body");
  assert.equal(await clipboard(page), SWAPPED.toString("hex"));
});

test("markup stays text, in content, findings, fields and the audit", async (t) => {
  const page = await open(t);
  const markup = "<img src=x onerror=window.ran=1><script>window.ran=1</script>";
  const record = { topic: markup, partition: 0, offset: 0, key: markup, payload: markup };
  const places = [
    [clickhouse.compressSync(`${markup}\x1b\u202e`), "#preview", `${markup}\\x1b\\u202e`],
    [`Code: 1. DB::Exception: ${markup} (version 25.8.1.1)\n`, "#findings", markup],
    [clickhouse.compressSync(`1\t${markup}\n`), "#rows", markup],
    [`id\tpos\n${markup}\tMariaDB/0-1-5\n2\tMariaDB/0-1-6\n`, "#value-list", "<img src=x"],
    [`FilePos/${markup}:4`, "#tree", "<img src=x"],
    [JSON.stringify(record), "#audit-rows", markup],
  ];
  for (const [input, selector, text] of places) {
    await pick(page, Buffer.from(input));
    await sees(page, selector, text);
    assert.equal(await page.locator("img, main script").count(), 0);
  }
  assert.equal(await page.evaluate(() => window.ran), undefined);
});

test("the policy keeps the page and its worker from a server that is listening", async (t) => {
  let requests = 0;
  const routes = { "/": (_, response) => response.end(String(++requests)) };
  const origin = await serve(t, { routes });
  const page = await browser.newPage();
  t.after(() => page.close());
  const [worker] = await Promise.all([page.waitForEvent("worker"), page.goto(PAGE)]);
  const tryFetch = (url) => fetch(url, { mode: "no-cors" }).then(Boolean, () => false);
  assert.equal(await page.evaluate(tryFetch, origin), false);
  assert.equal(await worker.evaluate(tryFetch, origin), false);
  assert.equal(requests, 0);
});

test("each example is what its group says, and the audit follows the reader", async (t) => {
  const page = await open(t);
  for (const [group, outcome] of Object.entries({ Broken: "Error", Valid: "Valid" })) {
    const names = await page.locator(`optgroup[label=${group}] option`).allTextContents();
    assert.ok(names.length >= 5);
    for (const name of names) {
      await page.selectOption("#examples", name);
      await page.locator("#verdict").waitFor();
      assert.equal(await page.textContent("#outcome"), outcome, name);
    }
  }
  await sees(page, "#audit-rows", "Fails at offset 0");
  await page.fill("#reader", "14");
  await page.keyboard.press("Enter");
  await page.locator(".fails").first().waitFor({ state: "detached" });
});

for (const [colorScheme, width] of [
  ["light", 1280],
  ["dark", 1280],
  ["light", 360],
  ["dark", 360],
]) {
  test(`axe finds nothing and nothing overflows: ${colorScheme}, ${width} px`, async (t) => {
    const page = await open(t, { colorScheme, viewport: { width, height: 800 } });
    for (const example of [
      "",
      "Checksum halves swapped",
      "Venice topic, from kcat -J",
      "Two positions, one cut short",
    ]) {
      await page.selectOption("#examples", example);
      if (example) await page.locator("#tree [aria-level='2']").first().waitFor();
      await assertAccessible(page, example);
    }
  });
}

test("100,000 blocks take few elements, and the last can be reached", async (t) => {
  const page = await open(t);
  const body = clickhouse.compressSync(Buffer.alloc(100_000, "x"), { blockSize: 1 });
  const last = body.length - body.length / 100_000;
  await pick(page, body.fill(0, last, last + 16));
  await sees(page, "#sentence", "block 100,000 has zeros in place of a checksum");
  await sees(page, "#cursor", "Block 100,000 › Checksum");
  assert.ok((await page.locator("*").count()) < 3000);
});

test("a body too long for a scroll bar still scrolls to its last byte", async (t) => {
  const page = await open(t);
  const body = clickhouse.compressSync(Buffer.alloc(8 << 20), { method: "none" });
  await pick(page, body);
  await page.locator(".digits [data-offset='0']").waitFor();
  await page.hover("#hex");
  await page.mouse.wheel(0, 100);
  await page.locator(".rows > :first-child [data-offset='64']").first().waitFor();
  await page.locator("#hex").evaluate((view) => (view.scrollTop = view.scrollHeight));
  await page.locator(`.digits [data-offset='${body.length - 1}']`).waitFor();
});

test("work can be cancelled, and a file past the limit is refused", async (t) => {
  const page = await open(t);
  const path = join(folder, "sparse.bin");
  await writeFile(path, "");
  await truncate(path, 2 ** 30);
  // Pressed as soon as it shows, so that the test does not race the worker.
  await page.locator("#cancel").evaluate((button) => {
    const observer = new MutationObserver(() => (observer.disconnect(), button.click()));
    observer.observe(button, { attributeFilter: ["hidden"] });
  });
  const [worker] = page.workers().length ? page.workers() : [await page.waitForEvent("worker")];
  await Promise.all([worker.waitForEvent("close"), page.setInputFiles("#file", path)]);
  await sees(page, "#status", "Cancelled.");

  await truncate(path, 2 ** 30 + 1);
  await page.setInputFiles("#file", path);
  await sees(page, "#sentence", "the limit is 1.0 GiB");
  await pick(page, BODY);
  await sees(page, "#sentence", "is valid");
});

test("each value can be chosen, and the spelling does not stick to the next input", async (t) => {
  const page = await open(t);
  await page.selectOption("#examples", "Two positions, one cut short");
  await sees(page, "#value-list [aria-current]", "id=2, workflow=users");
  await sees(page, "#findings", "TRUNCATED");
  await sees(page, "#holes", "missing");
  await page.getByRole("button", { name: /workflow=orders/ }).click();
  await sees(page, "#sentence", "is valid");
  await page.selectOption("#spelling", "decimal");
  await sees(page, "#findings", "WRONG_SPELLING");
  await pick(page, BODY);
  await sees(page, "#sentence", "is valid: 3 blocks");
});

test("a structure finds the bad row, which is in sight at 1280 by 800", async (t) => {
  const page = await open(t, { viewport: { width: 1280, height: 800 } });
  await pick(page, clickhouse.compressSync(ROWS.replace("40\t", "forty\t")));
  await page.fill("#structure", "id UInt8, page String");
  await page.keyboard.press("Enter");
  await sees(page, "#sentence", "row 41, column `id`");
  await sees(page, "#rows .bad .fails", "forty");
  const { y, height } = await page.locator("#rows .bad").boundingBox();
  assert.ok(y + height < 800);
  await page.fill("#row", "60");
  await page.keyboard.press("Enter");
  await sees(page, "#content-note", "Rows 60 to 60");
});

test("the panels open on the first error, and a faulty bar leads to its faulty block", async (t) => {
  const page = await open(t);
  const plain = clickhouse.compressSync("x", { method: "none" });
  const blocks = Array.from({ length: 900 }, () => Buffer.from(clickhouse.compressSync("y")));
  blocks[504].fill(0, 0, 16);
  await pick(page, Buffer.concat([plain, ...blocks]));
  await sees(page, "#cursor", "Block 506 › Checksum");
  await page.locator("#chart .faulty[aria-current]").waitFor();
  await page.locator("#chart button").first().click();
  await page.locator("#chart :first-child[aria-current]").waitFor();
  await page.click("#chart .faulty");
  await sees(page, "[aria-selected=true]", "Block 506");
});

test("a download goes on when another input is opened", async (t) => {
  const page = await open(t);
  await pick(page, clickhouse.compressSync(Buffer.alloc(4 << 20, "x")));
  await page.locator("#download-content").waitFor();
  const saved = page.waitForEvent("download");
  const hadProgress = await page.evaluate(() => {
    document.getElementById("download-content").click();
    document.getElementById("clear").click();
    return Boolean(document.querySelector("#downloads progress"));
  });
  assert.ok(hadProgress);
  assert.equal((await readFile(await (await saved).path())).length, 4 << 20);
});
