// Writes dist/inspector.html: the page, its worker and the wasm module in one file.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { buildSync } from "esbuild";

import { LIB, replaceFile, ROOT } from "../js/scripts/tools.mjs";
import { examples } from "./examples.mjs";

const here = (name) => join(import.meta.dirname, name);

function bundle(entry, constants = {}) {
  const define = Object.entries(constants).map(([name, value]) => [name, JSON.stringify(value)]);
  const { outputFiles } = buildSync({
    entryPoints: [here(entry)],
    bundle: true,
    minify: true,
    write: false,
    format: "iife",
    target: "es2022",
    define: Object.fromEntries(define),
  });
  return outputFiles[0].text;
}

const digest = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

const worker = bundle("worker.ts", {
  WASM_BASE64: readFileSync(join(LIB, "tightwire.wasm"), "base64"),
  "import.meta.url": "about:blank",
});
const script = bundle("main.ts", { WORKER_SOURCE: worker, EXAMPLES: await examples() });
const style = bundle("style.css");
const policy = [
  "default-src 'none'",
  `script-src ${digest(script)} 'wasm-unsafe-eval'`,
  `style-src ${digest(style)}`,
  "worker-src blob:",
  "img-src data:",
  "base-uri 'none'",
  "form-action 'none'",
].join("; ");

const parts = {
  policy: `<meta http-equiv="Content-Security-Policy" content="${policy}" />`,
  style: `<style>${style}</style>`,
  script: `<script>${script}</script>`,
};
const template = readFileSync(here("page.html"), "utf8");
const page = template.replace(/<!-- (policy|style|script) -->/g, (_, name) => parts[name]);
// Two hyphens could end the comment.
const notices = readFileSync(join(ROOT, "LICENSE-THIRD-PARTY"), "utf8").replace(/-(?=-)/g, "- ");
replaceFile(join(ROOT, "dist/inspector.html"), `${page}<!--\n${notices}-->\n`);
