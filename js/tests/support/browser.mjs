// Real Chromium, and a server on loopback for it to load from.

import { once } from "node:events";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { delimiter, extname, join, resolve } from "node:path";

import { chromium } from "playwright-core";

export const ROOT = resolve(import.meta.dirname, "../../..");

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".mjs": "text/javascript" };

/** Lets the files of js/tests/portable run unchanged. */
const IMPORTS = {
  tightwire: "/js/tests/support/in-page/tightwire.mjs",
  "tightwire/wasm": "/lib/wasm.js",
  "node:assert/strict": "/js/tests/support/in-page/assert.mjs",
  "node:test": "/js/tests/support/in-page/test.mjs",
};
const BLANK_PAGE = `<!doctype html><meta charset="utf-8">
<script type="importmap">${JSON.stringify({ imports: IMPORTS })}</script>`;

export function launch() {
  const name = process.env.TIGHTWIRE_CHROMIUM ?? "chromium";
  const places = process.env.PATH.split(delimiter).map((folder) => resolve(folder, name));
  const executablePath = places.find(existsSync);
  if (!executablePath) throw new Error(`${name} is missing: run scripts/setup/chromium.sh`);
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/**
 * Serves a blank page at `/` and the files of `folder`. A request whose path starts with a key of
 * `routes` goes to that handler instead. Returns the origin; closes when the test `t` ends.
 */
export async function serve(t, { folder = ROOT, routes = {} } = {}) {
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, "http://127.0.0.1");
    const route = Object.keys(routes).find((prefix) => pathname.startsWith(prefix));
    if (route) return routes[route](request, response);
    try {
      const body = pathname === "/" ? BLANK_PAGE : await readFile(join(folder, pathname));
      const type = TYPES[extname(pathname) || ".html"] ?? "application/octet-stream";
      response.writeHead(200, { "content-type": type }).end(body);
    } catch {
      response.writeHead(404).end();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** A blank page in a browser of its own, in which `import("tightwire")` is ready to use. */
export async function openPage(t, serverOptions) {
  const browser = await launch();
  t.after(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(120_000);
  await page.goto(await serve(t, serverOptions));
  return page;
}

/** Runs each test that the file at `path` declares in `page`, as a subtest of `t`. */
export async function runTestsInPage(t, page, path) {
  const declare = async (path) => {
    await import(path);
    return (await import("node:test")).tests.map(({ title }) => title);
  };
  const run = async (index) => void (await (await import("node:test")).tests[index].run());
  const titles = await page.evaluate(declare, path);
  if (titles.length === 0) throw new Error(`${path} declares no tests`);
  for (const [index, title] of titles.entries()) {
    await t.test(title, () => page.evaluate(run, index));
  }
}
