// The inspector page as users meet it: one file, opened from disk, in real Chromium.

import assert from "node:assert/strict";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";

import axe from "axe-core";

import { launch, ROOT } from "../../js/tests/support/browser.mjs";

export const PAGE = pathToFileURL(join(ROOT, "dist/inspector.html")).href;

export const browser = await launch();
export const folder = await mkdtemp(join(tmpdir(), "tightwire-"));
after(() => Promise.all([browser.close(), rm(folder, { recursive: true })]));

/** A fresh page. The test fails if the page throws, or asks for anything outside itself. */
export async function open(t, options = {}) {
  const permissions = ["clipboard-read", "clipboard-write"];
  const context = await browser.newContext({ permissions, ...options });
  const page = await context.newPage();
  const troubles = [];
  page.setDefaultTimeout(120_000);
  page.on("pageerror", (error) => troubles.push(error.message));
  context.on("request", (request) => {
    if (!/^(blob|data):/.test(request.url()) && request.url() !== PAGE)
      troubles.push(request.url());
  });
  t.after(async () => {
    assert.equal(page.url(), PAGE);
    await context.close();
    assert.deepEqual(troubles, []);
  });
  await page.goto(PAGE);
  return page;
}

export const sees = (page, selector, text) =>
  page.locator(selector, { hasText: text }).first().waitFor();
export const clipboard = (page) => page.evaluate(() => navigator.clipboard.readText());

export async function pick(page, buffer, name = "body.bin") {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.click("#open")]);
  await chooser.setFiles({ name, mimeType: "application/octet-stream", buffer });
}

export async function paste(page, text) {
  await page.evaluate((text) => navigator.clipboard.writeText(text), text);
  await page.keyboard.press("Control+V");
}

export async function download(page, selector) {
  const [saved] = await Promise.all([page.waitForEvent("download"), page.click(selector)]);
  return readFile(await saved.path());
}

/** Fails if axe finds anything on the page, or if the page is wider than its window. */
export async function assertAccessible(page, message) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run());
  const found = violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
  assert.deepEqual(found, [], message);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), message);
}
