// Builds the package in lib/. Work that is up to date is not done again.
//
//   --quick    Without optimisation or type declarations.
//   --install  For an install from source: no inspector, WebAssembly only if Rust has the target,
//              and in it the reference ZSTD library only if there is clang.
//   --dist     Also packs dist/tightwire-VERSION.tgz.

import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { parseArgs } from "node:util";

import * as esbuild from "esbuild";

import { cargoBuild, isStale, LIB, replaceFile, ROOT, run } from "./tools.mjs";
import { buildWasm, findWasmToolchain, hasClang, omitWasm } from "./wasm.mjs";

const flag = { type: "boolean" };
const { quick, install, dist } = parseArgs({
  options: { quick: flag, install: flag, dist: flag },
}).values;

function checkVersion() {
  const read = (name) => readFileSync(join(ROOT, name), "utf8");
  const [, expected] = /^version = "(.*)"/m.exec(read("Cargo.toml"));
  const { version } = JSON.parse(read("package.json"));
  if (version !== expected) {
    throw new Error(
      `package.json has version ${version}. Run: npm version --no-git-tag-version ${expected}`,
    );
  }
}

async function buildAddon() {
  const source = readFileSync(join(ROOT, "bindings-node/ts/platform.ts"), "utf8");
  const { code } = await esbuild.transform(source, { loader: "ts" });
  const { platformName } = await import(`data:text/javascript,${encodeURIComponent(code)}`);
  // Rust links musl statically unless told otherwise, which rules out a shared library.
  const env = platformName().endsWith("-musl") ? { RUSTFLAGS: "-Ctarget-feature=-crt-static" } : {};
  const library = cargoBuild("tightwire-node", ["--profile", quick ? "dev" : "release"], env);
  replaceFile(join(LIB, `tightwire.${platformName()}.node`), readFileSync(library));
}

function buildWasmIfPossible() {
  const [toolchain, withClang] = [findWasmToolchain(), hasClang()];
  if (!install && !(toolchain && withClang)) {
    const missing = toolchain ? "clang or llvm-ar" : "Rust's target wasm32-unknown-unknown";
    throw new Error(`WebAssembly needs ${missing}. Run: scripts/setup/wasm.sh`);
  }
  if (toolchain) buildWasm(toolchain, quick ? "dev" : "wasm", withClang);
  else omitWasm();
}

function bundle(entry, output, platform) {
  const options = { absWorkingDir: ROOT, bundle: true, format: "esm", target: "es2022", platform };
  return esbuild.build({ ...options, entryPoints: [entry], outfile: join(LIB, output) });
}

function declareTypes() {
  const config = "js/tsconfig.types.json";
  const sources = ["js/src", "bindings-node/ts", "bindings-wasm/ts", config].map((path) =>
    join(ROOT, path),
  );
  if (!isStale(join(LIB, "types"), sources)) return;
  rmSync(join(LIB, "types"), { recursive: true, force: true });
  run(process.execPath, [
    createRequire(import.meta.url).resolve("typescript/bin/tsc"),
    "-p",
    config,
  ]);
}

function buildInspector() {
  run(process.execPath, [join(ROOT, "inspector/build.mjs")]);
}

function pack() {
  mkdirSync(join(ROOT, "dist"), { recursive: true });
  const args = ["pack", "--ignore-scripts", "--loglevel=warn", "--pack-destination=dist"];
  console.log(`dist/${run(process.execPath, [process.env.npm_execpath, ...args]).trim()}`);
}

try {
  checkVersion();
  await buildAddon();
  buildWasmIfPossible();
  await bundle("bindings-node/ts/index.ts", "index.js", "node");
  await bundle("bindings-wasm/ts/index.ts", "wasm.js", "browser");
  if (!quick) declareTypes();
  if (!install) buildInspector();
  if (dist) pack();
} catch (error) {
  const isMissing = error.code === "ENOENT" && error.path === "cargo";
  console.error(
    isMissing ? "Building tightwire needs cargo: see https://rustup.rs" : error.message,
  );
  if (error.stdout?.startsWith("{") === false) console.error(error.stdout);
  process.exitCode = 1;
}
