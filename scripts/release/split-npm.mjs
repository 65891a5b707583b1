// Usage: split-npm.mjs TARBALL ADDONS OUT
// Writes to OUT a package for each tightwire.PLATFORM.node in ADDONS, and the tarball's package
// without its own addon. npm then installs only the addon that fits the machine.

import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const LIBC = { gnu: ["glibc"], musl: ["musl"] };
const [tarball, addons, out] = process.argv.slice(2);

const addonsIn = (folder) => readdirSync(folder).filter((file) => file.endsWith(".node"));
const writeManifest = (folder, manifest) =>
  writeFileSync(join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);

const main = join(out, "tightwire");
mkdirSync(main, { recursive: true });
execFileSync("tar", ["-xzf", tarball, "--strip-components=1", "-C", main]);
for (const file of addonsIn(join(main, "lib"))) rmSync(join(main, "lib", file));

const manifest = JSON.parse(readFileSync(join(main, "package.json"), "utf8"));
const { version, license, engines } = manifest;
// npm checks this against the workflow that publishes.
const { GITHUB_REPOSITORY } = process.env;
const repository = GITHUB_REPOSITORY && `github:${GITHUB_REPOSITORY}`;

const optionalDependencies = {};
for (const file of addonsIn(addons)) {
  const [, platform] = file.split(".");
  const [os, cpu, abi] = platform.split("-");
  const name = `tightwire-${platform}`;
  const folder = join(out, name);
  mkdirSync(folder);
  copyFileSync(join(addons, file), join(folder, file));
  for (const text of ["LICENSE-APACHE", "LICENSE-MIT", "LICENSE-THIRD-PARTY"]) {
    copyFileSync(join(main, text), join(folder, text));
  }
  const description = `The addon of tightwire for ${platform}`;
  const fits = { os: [os], cpu: [cpu], libc: LIBC[abi], engines };
  writeManifest(folder, { name, version, description, license, repository, main: file, ...fits });
  optionalDependencies[name] = version;
}

// The published package has nothing to build.
delete manifest.scripts;
delete manifest.devDependencies;
writeManifest(main, { ...manifest, repository, optionalDependencies });
