import assert from "node:assert/strict";

import { inspect } from "tightwire";
import type {
  Finding,
  InspectOptions,
  Report,
  ReportContent,
  ReportNode,
  Spelling,
} from "tightwire";

const digits = "05000000789CCB48CDC9C90700062C0215";
const spelling: Spelling = "hex";
const options: InspectOptions = { spelling, maxOutput: 5, maxNodes: 1, readerVersion: 13 };

const report: Report = inspect(digits, options);
assert.deepEqual([report.version, report.format, report.spelling], [1, "mysql", "hex"]);
assert.ok(report.ok && report.verdict && report.evidence);
assert.deepEqual([report.size, report.findings, report.audit, report.omitted], [17, [], null, 3]);
const { size, complete, encoding, preview }: ReportContent = report.content!;
assert.deepEqual([size, complete, encoding, preview], [5, true, "text", "hello"]);
const node: ReportNode = report.nodes[0];
assert.ok(node.label && node.value);
assert.deepEqual([node.range, node.children], [[0, 4], []]);

const finding: Finding = inspect(Buffer.from(digits, "hex").subarray(4)).findings[0];
assert.deepEqual([finding.code, finding.severity, finding.offset], ["MISSING_LENGTH", "error", 0]);
assert.ok(finding.message && finding.hint);
