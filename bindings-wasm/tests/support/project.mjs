// A user's project with a copy of the package, which a test is free to damage.

import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

import { ROOT } from "../../../js/tests/support/browser.mjs";

export function newProject(t) {
  const folder = mkdtempSync(join(tmpdir(), "tightwire-"));
  t.after(() => rmSync(folder, { recursive: true }));
  for (const name of ["package.json", "lib"]) {
    cpSync(join(ROOT, name), join(folder, "node_modules/tightwire", name), { recursive: true });
  }
  return {
    folder,
    write(name, contents) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), contents);
    },
    node(args, env = {}) {
      const options = { cwd: folder, env: { ...process.env, TIGHTWIRE_BACKEND: "", ...env } };
      return spawnSync(process.execPath, args, { ...options, encoding: "utf8" });
    },
  };
}
