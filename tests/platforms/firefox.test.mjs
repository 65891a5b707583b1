// The portable tests, which hold the golden vectors, and the inspector's page in Firefox.

import assert from "node:assert/strict";
import { existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { clickhouse, inspect } from "tightwire";

import { ROOT, runTestsInPage, serve } from "../../js/tests/support/browser.mjs";

const PORTABLE = "/js/tests/portable";
const BODY = clickhouse.compressSync("1\tone\n2\ttwo\n".repeat(40), { blockSize: 200 });

const name = process.env.TIGHTWIRE_FIREFOX ?? "firefox-esr";
const places = process.env.PATH.split(delimiter).map((folder) => resolve(folder, name));
const executablePath = places.find(existsSync);
if (!executablePath) throw new Error(`${name} is missing: run scripts/platforms/firefox.sh`);

const puppeteer = createRequire(join(ROOT, ".tools/puppeteer/"))("puppeteer-core");
const browser = await puppeteer.launch({ browser: "firefox", executablePath, timeout: 120_000 });
const folder = mkdtempSync(join(tmpdir(), "tightwire-"));
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

async function open(t, url) {
  const page = await browser.newPage();
  t.after(() => page.close());
  page.setDefaultTimeout(120_000);
  await page.goto(url);
  return page;
}

/** The test fails if the page throws. */
async function openInspector(t) {
  const page = await open(t, pathToFileURL(join(ROOT, "dist/inspector.html")).href);
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  t.after(() => assert.deepEqual(errors, []));
  return page;
}

function sees(page, selector, text) {
  const hasText = (selector, text) => document.querySelector(selector)?.textContent.includes(text);
  return page.waitForFunction(hasText, { polling: 50 }, selector, text);
}

test("the portable tests", async (t) => {
  const page = await open(t, await serve(t));
  const files = readdirSync(join(ROOT, PORTABLE)).filter((file) => file.endsWith(".test.mjs"));
  for (const file of files) {
    await page.reload();
    await runTestsInPage(t, page, `${PORTABLE}/${file}`);
  }
});

test("the page gives each of its examples the right outcome", async (t) => {
  const page = await openInspector(t);
  for (const group of ["Valid", "Broken"]) {
    const valuesOf = (options) => options.map(({ value }) => value);
    const examples = await page.$$eval(`optgroup[label=${group}] option`, valuesOf);
    assert.ok(examples.length > 0);
    for (const example of examples) {
      await page.select("#examples", example);
      await page.waitForSelector("#verdict", { visible: true });
      const outcome = await page.$eval("#outcome", (word) => word.textContent);
      assert.match(outcome, group === "Valid" ? /Valid/ : /Error|Warning/, example);
      await page.click("#clear");
      await page.waitForSelector("#verdict", { hidden: true });
    }
  }
});

test("the page gives typed text the core's verdict, and links the bytes to the tree", async (t) => {
  const page = await openInspector(t);
  await page.locator("#paste").fill(BODY.toString("base64"));
  await sees(page, "#sentence", inspect(BODY).verdict);
  await page.locator(".digits [data-offset='22']").click();
  await sees(page, "#cursor", "Byte 22 › Block 1 › Raw size");
});

test("the page reads a file", async (t) => {
  const page = await openInspector(t);
  writeFileSync(join(folder, "cut.bin"), BODY.subarray(0, -1));
  await (await page.$("#file")).uploadFile(join(folder, "cut.bin"));
  await sees(page, "#findings", "TRUNCATED");
  await sees(page, "#status", "cut.bin");
});
