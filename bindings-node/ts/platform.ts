// Also run by the build script, so that both agree on the addon's name.

import { readFileSync } from "node:fs";

/** This machine as npm's native packages name it, such as `linux-x64-gnu` or `darwin-arm64`. */
export function platformName(): string {
  const name = `${process.platform}-${process.arch}`;
  if (process.platform === "linux") return `${name}-${isMusl() ? "musl" : "gnu"}`;
  return process.platform === "win32" ? `${name}-msvc` : name;
}

function isMusl(): boolean {
  // Deno would need further permissions for either of the ways below.
  const { Deno } = globalThis as { Deno?: { build: { env?: string } } };
  if (Deno) return Deno.build.env === "musl";
  try {
    return readFileSync("/proc/self/maps", "latin1").includes("/ld-musl-");
  } catch {
    // Slower by far, since it gathers the whole state of the process.
    const { header } = process.report.getReport() as { header: { glibcVersionRuntime?: string } };
    return header.glibcVersionRuntime === undefined;
  }
}
