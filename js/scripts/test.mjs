// Runs the JavaScript tests, or those whose path holds one of the arguments.

import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";

import { ROOT } from "./tools.mjs";

const ON_EACH_BACKEND = ["js/tests/portable", "bindings-node/tests"];
const RUNS = [
  { title: "The addon", backend: "native", folders: ON_EACH_BACKEND },
  { title: "WebAssembly in Node", backend: "wasm", folders: ON_EACH_BACKEND },
  {
    title: "Loading, and Chromium",
    backend: "",
    folders: ["bindings-wasm/tests", "inspector/tests"],
  },
];

const wanted = process.argv.slice(2);
const isWanted = (path) => wanted.length === 0 || wanted.some((part) => path.includes(part));
const testsIn = (folder) =>
  readdirSync(join(ROOT, folder))
    .map((name) => `${folder}/${name}`)
    .filter((path) => path.endsWith(".test.mjs") && isWanted(path));

const runs = RUNS.map((run) => ({ ...run, files: run.folders.flatMap(testsIn) })).filter(
  ({ files }) => files.length > 0,
);
if (runs.length === 0) throw new Error(`no test file matches ${wanted.join(" or ")}`);

for (const { title, backend, files } of runs) {
  console.log(`\n${title}`);
  const args = [
    "--test",
    "--test-reporter=spec",
    "--test-timeout=600000",
    `--test-concurrency=${availableParallelism()}`,
    ...files,
  ];
  const env = { ...process.env, TIGHTWIRE_BACKEND: backend };
  if (spawnSync(process.execPath, args, { cwd: ROOT, env, stdio: "inherit" }).status !== 0) {
    process.exitCode = 1;
  }
}
