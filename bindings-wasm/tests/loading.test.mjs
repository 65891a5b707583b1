// How Node finds a backend.

import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { ROOT } from "../../js/tests/support/browser.mjs";
import { newProject } from "./support/project.mjs";

const LIB = "node_modules/tightwire/lib";
const ADDON = readdirSync(join(ROOT, "lib")).find((name) => name.endsWith(".node"));
const PLATFORM_PACKAGE = `tightwire-${ADDON.split(".")[1]}`;

const USE = `console.log(backend, clickhouse.decompressSync(clickhouse.compressSync("rows")).toString())`;
const IMPORT = [
  "--input-type=module",
  "-e",
  `import { backend, clickhouse } from "tightwire"; ${USE}`,
];
const REQUIRE = ["-e", `const { backend, clickhouse } = require("tightwire"); ${USE}`];

function assertQuietlyUses(backend, { stdout, stderr }) {
  assert.deepEqual({ stdout, stderr }, { stdout: `${backend} rows\n`, stderr: "" });
}

test("import and require give the addon, or WebAssembly if asked", (t) => {
  const project = newProject(t);
  for (const args of [IMPORT, REQUIRE]) {
    assertQuietlyUses("native", project.node(args));
    assertQuietlyUses("wasm", project.node(args, { TIGHTWIRE_BACKEND: "wasm" }));
  }
  assert.match(
    project.node(IMPORT, { TIGHTWIRE_BACKEND: "gpu" }).stderr,
    /must be native or wasm, found "gpu"/,
  );
});

test("the addon may be in a package of its own, of the same version", (t) => {
  const project = newProject(t);
  const folder = `node_modules/${PLATFORM_PACKAGE}`;
  project.write(`${folder}/package.json`, JSON.stringify({ main: ADDON }));
  renameSync(join(project.folder, LIB, ADDON), join(project.folder, folder, ADDON));
  assertQuietlyUses("native", project.node(IMPORT));

  project.write(`${folder}/package.json`, "{}");
  project.write(`${folder}/index.js`, `exports.call = () => ({ value: "0.0.1" });`);
  assert.match(project.node(IMPORT).stderr, /expected version .*, found 0\.0\.1/);
});

test("without a working addon, WebAssembly takes over with one warning that says why", (t) => {
  const project = newProject(t);
  const assertWarns = (reason) => {
    const { stdout, stderr } = project.node(REQUIRE);
    assert.equal(stdout, "wasm rows\n");
    assert.equal(stderr.match(/TIGHTWIRE_WASM_FALLBACK/g).length, 1);
    assert.match(stderr, reason);
  };
  project.write(`${LIB}/${ADDON}`, "This is not a shared library.");
  assertWarns(new RegExp(`slower: .*${ADDON}`));
  rmSync(join(project.folder, LIB, ADDON));
  assertWarns(new RegExp(`found neither .*${ADDON} nor the package ${PLATFORM_PACKAGE}`));
  assert.equal(project.node(REQUIRE, { TIGHTWIRE_BACKEND: "native" }).status, 1);
});

test("with no backend, the error gives both causes and the cure", (t) => {
  const project = newProject(t);
  for (const name of [ADDON, "tightwire.wasm"]) rmSync(join(project.folder, LIB, name));
  const { status, stderr } = project.node(IMPORT);
  assert.equal(status, 1);
  assert.match(stderr, /The addon: found neither.*\nWebAssembly: ENOENT.*\nReinstall tightwire/);
});

test("tightwire/wasm works in Node, apart from the main entry", async () => {
  const [main, wasm] = [await import("tightwire"), await import("tightwire/wasm")];
  assert.throws(() => wasm.clickhouse.compressSync("rows"), /call `await init\(\)` first/);
  await wasm.init();
  assert.deepEqual([main.backend, wasm.backend], ["native", "wasm"]);
  assert.deepEqual(wasm.clickhouse.compressSync("rows"), main.clickhouse.compressSync("rows"));

  const missing = (from, to) => Object.keys(from).filter((name) => !(name in to));
  assert.deepEqual(missing(main, wasm), []);
  assert.deepEqual(missing(main.clickhouse, wasm.clickhouse), [
    "createCompress",
    "createDecompress",
  ]);
});

test("Node survives deoptimisation during a call into WebAssembly", (t) => {
  const script = join(ROOT, "bindings-wasm/tests/support/deoptimize.mjs");
  const { stdout, stderr } = newProject(t).node(["--no-concurrent-recompilation", script], {
    TIGHTWIRE_BACKEND: "wasm",
  });
  assert.equal(stdout, "survived\n", stderr);
});

function assertTypesCheck(project, compilerOptions) {
  const always = { strict: true, noEmit: true, target: "es2022", skipDefaultLibCheck: true };
  project.write(
    "tsconfig.json",
    JSON.stringify({ compilerOptions: { ...always, ...compilerOptions } }),
  );
  const { status, stdout } = project.node([join(ROOT, "node_modules/typescript/bin/tsc")]);
  assert.equal(status, 0, stdout);
}

test("types serve import and require under Node", (t) => {
  const project = newProject(t);
  mkdirSync(join(project.folder, "node_modules/@types"));
  symlinkSync(
    join(ROOT, "node_modules/@types/node"),
    join(project.folder, "node_modules/@types/node"),
  );
  const program = `
    import { clickhouse, TightwireError } from "tightwire";
    const options: clickhouse.CompressOptions = { method: "zstd", level: 3 };
    const body: Buffer = clickhouse.compressSync("rows", options);
    process.stdin.pipe(clickhouse.createCompress());
    new Blob([]).stream().pipeThrough(new clickhouse.CompressionStream());
    export const offsetOf = (error: TightwireError): number | null => error.offset;
    // @ts-expect-error
    clickhouse.compressSync(body, { method: "gzip" });`;
  project.write("imports.mts", program);
  project.write("requires.cts", program);
  assertTypesCheck(project, { module: "nodenext", lib: ["es2022"], types: ["node"] });
});

test("types serve a page without Node's", (t) => {
  const project = newProject(t);
  project.write(
    "page.ts",
    `
    import { clickhouse, init } from "tightwire/wasm";
    await init(fetch("tightwire.wasm"));
    const reply = await fetch("/", { method: "POST", body: clickhouse.compressSync("rows") });
    new Response(reply.body!.pipeThrough(new clickhouse.DecompressionStream()));
    // @ts-expect-error
    clickhouse.createCompress();`,
  );
  assertTypesCheck(project, { module: "preserve", lib: ["es2022", "dom"], types: [] });
});

test("the wasm file is under 625 KB gzipped", (t) => {
  const { length } = gzipSync(readFileSync(join(ROOT, "lib/tightwire.wasm")));
  t.diagnostic(`${length} bytes`);
  assert.ok(length < 625_000, `it is ${length} bytes`);
});
