// Usage: client-scenario.mjs node|browser NAME < ARGUMENTS. Prints the scenario's result as JSON.

import { json } from "node:stream/consumers";

const SCENARIOS = "/js/tests/support/client-scenarios.mjs";
const [host, name] = process.argv.slice(2);
const args = await json(process.stdin);
console.log(JSON.stringify((await (host === "browser" ? inBrowser() : inNode())) ?? null));

async function inNode() {
  return (await import(`../../..${SCENARIOS}`))[name](args);
}

/** The page takes the origin of `args.url`, so that only POSTs really go there, as to a proxy. */
async function inBrowser() {
  const { launch, serve } = await import("../support/browser.mjs");
  const cleanups = [];
  const files = await serve({ after: (cleanup) => cleanups.push(cleanup) });
  const browser = await launch();
  try {
    const page = await browser.newPage();
    await page.route(`${args.url}/**`, async (route) => {
      const { pathname } = new URL(route.request().url());
      await route.fulfill({ response: await route.fetch({ url: files + pathname }) });
    });
    await page.goto(args.url);
    await page.evaluate(async (path) => void (await import(path)), SCENARIOS);
    await page.unrouteAll();
    const run = async ([path, name, args]) => (await import(path))[name](args);
    return await page.evaluate(run, [SCENARIOS, name, args]);
  } finally {
    await browser.close();
    for (const cleanup of cleanups) cleanup();
  }
}
