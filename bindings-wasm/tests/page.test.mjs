// The ways in which a browser gets `tightwire/wasm`.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { clickhouse } from "tightwire";
import { build, createLogger, createServer } from "vite";

import { launch, serve } from "../../js/tests/support/browser.mjs";
import { newProject } from "./support/project.mjs";

const LIB = "/node_modules/tightwire/lib";
const EXPECTED = [...clickhouse.compressSync("rows")].join();
const COMPRESS = `clickhouse.compressSync("rows").join()`;

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

/** Opens a page, and returns the first thing that it logs as a result, or its first error. */
async function resultOf(url) {
  const page = await browser.newPage();
  const result = new Promise((resolve) => {
    page.on("console", (message) => message.type() === "info" && resolve(message.text()));
    page.on("pageerror", resolve);
  });
  await page.goto(url);
  return result.finally(() => page.close());
}

async function resultOfScript(t, script, project = newProject(t)) {
  project.write(
    "page.html",
    `<script type="module">import { clickhouse, init } from "${LIB}/wasm.js"; ${script}</script>`,
  );
  return resultOf(`${await serve(t, { folder: project.folder })}/page.html`);
}

const WASM = `"${LIB}/tightwire.wasm"`;
const BYTES = `await (await fetch(${WASM})).arrayBuffer()`;
for (const [kind, source] of Object.entries({
  nothing: "",
  "a relative URL": WASM,
  "a URL": `new URL(${WASM}, location)`,
  "a pending response": `fetch(${WASM})`,
  "an ArrayBuffer": BYTES,
  "a view": `Uint8Array.from([0, ...new Uint8Array(${BYTES})]).subarray(1)`,
  "a compiled module": `await WebAssembly.compile(${BYTES})`,
})) {
  test(`in a plain page, init takes ${kind}`, async (t) => {
    assert.equal(
      await resultOfScript(t, `await init(${source}); console.info(${COMPRESS});`),
      EXPECTED,
    );
  });
}

test("init says what it found in place of the wasm file, and can be tried again", async (t) => {
  const script = `
    const first = await init("/missing.wasm").catch(String);
    const second = await init("/").catch(String);
    await Promise.all([init(), init()]);
    console.info([first, second, ${COMPRESS}].join("\\n"));`;
  const [missing, page, body] = (await resultOfScript(t, script)).split("\n");
  assert.match(missing, /missing\.wasm, found HTTP status 404\. Serve the file/);
  assert.match(page, /bytes that start with "<!doctype html>/);
  assert.equal(body, EXPECTED);
});

const workerScript = (entry) => `
  import { clickhouse, init } from "${entry}";
  init().then(() => postMessage(${COMPRESS}), (error) => postMessage(String(error)));`;
const ASK_WORKER = `new Promise((resolve) => {
  const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
  worker.onmessage = worker.onerror = (event) => resolve(event.data ?? event.message);
})`;

test("it works in a Web Worker", async (t) => {
  const project = newProject(t);
  project.write("worker.js", workerScript(`${LIB}/wasm.js`));
  assert.equal(await resultOfScript(t, `console.info(await ${ASK_WORKER});`, project), EXPECTED);
});

function newViteProject(t) {
  const project = newProject(t);
  project.write("package.json", "{}");
  project.write("index.html", `<script type="module" src="./main.js"></script>`);
  project.write("worker.js", workerScript("tightwire/wasm"));
  project.write(
    "main.js",
    `
    import { clickhouse, init } from "tightwire/wasm";
    await init();
    console.info(${COMPRESS}, await ${ASK_WORKER});`,
  );
  return { root: project.folder, configFile: false, logLevel: "error" };
}

test("a Vite build needs no configuration and gives no warning", async (t) => {
  const config = newViteProject(t);
  const warnings = [];
  const customLogger = { ...createLogger("error"), warn: (text) => warnings.push(text) };
  await build({
    ...config,
    logLevel: "warn",
    customLogger: { ...customLogger, warnOnce: customLogger.warn },
  });
  assert.deepEqual(warnings, []);
  const origin = await serve(t, { folder: `${config.root}/dist` });
  assert.equal(await resultOf(`${origin}/index.html`), `${EXPECTED} ${EXPECTED}`);
});

test("Vite's development server needs none either", async (t) => {
  const server = await createServer({
    ...newViteProject(t),
    server: { host: "127.0.0.1", port: 0 },
  });
  try {
    await server.listen();
    assert.equal(await resultOf(server.resolvedUrls.local[0]), `${EXPECTED} ${EXPECTED}`);
  } finally {
    await server.close();
  }
});
