// What the build steps share.

import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, renameSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

export const ROOT = resolve(import.meta.dirname, "../..");
export const LIB = join(ROOT, "lib");
export const TARGET = resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target");

/** Runs a program, and returns what it printed. Its messages go straight to the user. */
export function run(program, args, env = {}) {
  const options = {
    cwd: ROOT,
    env: { ...process.env, ...env },
    encoding: "utf8",
    maxBuffer: Infinity,
  };
  return execFileSync(program, args, { ...options, stdio: ["ignore", "pipe", "inherit"] });
}

/** Builds one package, and returns the file that it made. Arguments after `--` go to its rustc. */
export function cargoBuild(name, args, env) {
  const format = "--message-format=json-render-diagnostics";
  const printed = run("cargo", ["rustc", "--quiet", format, "-p", name, ...args], env);
  const messages = printed.trim().split("\n").map(JSON.parse);
  const { executable, filenames } = messages.findLast(
    (each) => each.reason === "compiler-artifact",
  );
  return executable ?? filenames.find((file) => /\.(so|dylib|dll|wasm)$/.test(file));
}

/** Whether `output` is missing or older than any of `inputs`, which may be folders. */
export function isStale(output, inputs) {
  return !existsSync(output) || inputs.some((input) => changedAt(input) > changedAt(output));
}

function changedAt(path) {
  const status = statSync(path);
  const children = status.isDirectory() ? readdirSync(path) : [];
  return Math.max(status.mtimeMs, ...children.map((child) => changedAt(join(path, child))));
}

/** Replaces a file in one step: writing over an addon would crash a process that has it loaded. */
export function replaceFile(path, contents) {
  const draft = join(dirname(path), `.${basename(path)}`);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(draft, contents);
  renameSync(draft, path);
}
