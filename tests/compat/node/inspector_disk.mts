import assert from "node:assert/strict";

import { clickhouse, inspect, inspectAsync, inspectPart, repair } from "tightwire";
import type {
  FlippedBit,
  Folder,
  InspectPartOptions,
  Progress,
  Repair,
  RepairOptions,
  ReportPart,
  ReportPartFile,
  RowRange,
  Watch,
} from "tightwire";

const seen: Progress[] = [];
const watch: Watch = { signal: new AbortController().signal, onProgress: (it) => seen.push(it) };

const body = clickhouse.compressSync("1\tsignup\n");
const flipped = Uint8Array.from(body, (byte, at) => (at === 30 ? byte ^ 4 : byte));
const report = inspect(flipped, { name: "all_1_1_0/id.bin", deep: true });
assert.equal(report.findings[0].code, "BIT_FLIP");
assert.equal((await inspectAsync(new Blob([body]), { deep: true, ...watch })).rows?.checked, 1);
assert.deepEqual(seen[0], { stage: "reading", done: body.length, total: body.length });

const repairOptions: RepairOptions = { spelling: "raw", maxOutput: 9, value: 1, name: "a", ...watch };
const { bytes, flips, broken, message }: Repair = await repair(flipped, repairOptions);
const expected: FlippedBit[] = [{ offset: 30, bit: 2 }];
assert.deepEqual([bytes, flips, broken, typeof message], [body, expected, [], "string"]);

const folder: Folder = new Map([["columns.txt", "columns format version: 1\n1 columns:\n`id` UInt8\n"]]);
const partOptions: InspectPartOptions = { deep: true, maxOutput: 1 << 20, ...watch };
const { format, findings, part } = await inspectPart(folder, partOptions);
assert.equal(format, "clickhouse-part");
assert.ok(findings.some(({ code, file }) => code === "MISSING_FILE" && file === "checksums.txt"));
const { layout, rows, blocks, columns, files, lost } = part as ReportPart;
const intact: RowRange[] | null | undefined = part?.intact;
assert.deepEqual([rows, blocks, columns, intact], [null, 0, [{ name: "id", type: "UInt8" }], null]);
assert.ok(layout !== undefined && Array.isArray(lost) && part?.flips.length === 0);
const missing: ReportPartFile | undefined = files.find(({ path }) => path === "checksums.txt");
assert.deepEqual([missing?.size, missing?.state, missing?.blocks], [null, "missing", 0]);
