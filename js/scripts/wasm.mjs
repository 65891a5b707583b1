// Builds lib/tightwire.wasm, and its JavaScript side in js/generated.

import { spawnSync } from "node:child_process";
import { appendFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";

import { cargoBuild, LIB, replaceFile, ROOT, run, TARGET } from "./tools.mjs";

const TRIPLE = "wasm32-unknown-unknown";
const FOLDER = join(ROOT, "js/generated");
const GLUE = join(FOLDER, "tightwire.js");
const WASM = join(LIB, "tightwire.wasm");
const C_TOOLS = { CC: "clang", AR: "llvm-ar", CFLAGS: "-msimd128 -mbulk-memory" };

/** The environment for a Rust that has the wasm target, or nothing if there is none. */
export function findWasmToolchain() {
  const library = run("rustc", ["--print", "target-libdir", "--target", TRIPLE]).trim();
  if (existsSync(library)) return {};
  const own = join(ROOT, ".tools/wasm/bin");
  if (!existsSync(own)) return undefined;
  // Two compilers in one target folder would keep replacing each other's work.
  return { PATH: own + delimiter + process.env.PATH, CARGO_TARGET_DIR: join(TARGET, "wasm-rust") };
}

/** Whether there is a C compiler for wasm, which the reference ZSTD library needs. */
export function hasClang() {
  const printed = (program, flag) => spawnSync(program, [flag], { encoding: "utf8" }).stdout ?? "";
  // Apple's clang has no wasm target.
  return (
    printed(C_TOOLS.CC, "--print-targets").includes("wasm32") &&
    printed(C_TOOLS.AR, "--version") !== ""
  );
}

export function buildWasm(toolchain, profile, withClang) {
  // Panic messages name source files, and should not name the builder's home.
  const cargoHome = process.env.CARGO_HOME ?? join(homedir(), ".cargo");
  const flags = ["-Ctarget-feature=+simd128", `--remap-path-prefix=${cargoHome}=cargo`];
  const env = { ...toolchain, CARGO_ENCODED_RUSTFLAGS: flags.join("\x1f") };
  for (const [name, value] of Object.entries(C_TOOLS)) env[`${name}_${TRIPLE}`] = value;
  const args = ["--target", TRIPLE, "--profile", profile];
  if (withClang) args.push("--features", "zstd-c");
  // The linker then optimises once more after rustc has. Only that second round sees that a panic
  // merely traps, and drops every panic's message and source location: a tenth of the file.
  if (profile === "wasm") args.push("--", "-Clinker-plugin-lto");
  const module = cargoBuild("tightwire-wasm", args, env);

  // Compared by content, since the last build may have been of another profile.
  const [built, bound] = [readFileSync(module), join(FOLDER, "input.wasm")];
  if (existsSync(WASM) && existsSync(bound) && built.equals(readFileSync(bound))) return;
  run(cargoBuild("tightwire-bindgen", ["--profile", "tool"]), [module, FOLDER]);
  appendFileSync(GLUE, `export const isBuilt = true, hasReferenceZstd = ${withClang};\n`);
  replaceFile(WASM, readFileSync(join(FOLDER, "tightwire_bg.wasm")));
  replaceFile(bound, built);
}

/** Leaves a stand-in, so that the package works natively and can say what it lacks. */
export function omitWasm() {
  rmSync(WASM, { force: true });
  replaceFile(
    GLUE,
    "export const isBuilt = false;\nlet no;\nexport { no as call, no as hasReferenceZstd, no as initSync, no as default };\n",
  );
}
