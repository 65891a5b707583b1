// Parts on disk, which only Node reads by their path.

import assert from "node:assert/strict";
import { mkdtemp, rm, symlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { inspectPart } from "tightwire";

import { goldenPart, writePart, zeroed } from "../../js/tests/support/parts.mjs";

const root = await mkdtemp(join(tmpdir(), "tightwire-"));
after(() => rm(root, { recursive: true }));
const { files, damages } = await goldenPart("wide");

test("a path or a URL gives the report of the folder's files, projections too", async () => {
  const damaged = zeroed(files, damages[0]);
  const folder = await writePart(join(root, "all_1_1_0"), damaged);
  const expected = await inspectPart(damaged);
  assert.ok(expected.part.files.some(({ path }) => path.startsWith("total.proj/")));
  assert.deepEqual(await inspectPart(folder), expected);
  assert.deepEqual(await inspectPart(pathToFileURL(folder)), expected);
});

test("a broken link is a finding, and a folder that is not there is an error", async () => {
  const folder = await writePart(join(root, "all_2_2_0"), files);
  await rm(join(folder, "id.bin"));
  await symlink("nowhere", join(folder, "id.bin"));
  const { findings } = await inspectPart(folder);
  assert.ok(findings.some(({ code, file }) => code === "UNREADABLE_FILE" && file === "id.bin"));
  await assert.rejects(inspectPart(join(root, "nowhere")), { code: "ENOENT" });
});
