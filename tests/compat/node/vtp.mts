import assert from "node:assert/strict";
import { Readable } from "node:stream";

import { vtp } from "tightwire";

const guid = Buffer.from("0123456789abcdef");
const key = Buffer.of(2, ...guid, ...Buffer.alloc(8));
const value = Buffer.of(0x17, 14, 4, ...guid, 0, 0, 2, 0, 6, 4);
const schema = Buffer.from('{"type":"record","name":"E","fields":[]}');

/** Later versions may add fields. */
function assertHas<Found extends object>(found: Found, expected: Partial<Found>): void {
  assert.deepEqual(found, { ...found, ...expected });
}

const envelope: vtp.Envelope = vtp.peek(key, value);
const timestamp: vtp.Int64 = 1;
assertHas(envelope, { version: 14, messageType: 2, controlType: 2, guid, timestamp });
assertHas(envelope, { segment: 0, sequence: 0, isHeartbeat: false, isDolStamp: false });

const mode: vtp.Mode = vtp.Mode.parse("SOS_ONLY");
assert.deepEqual(Object.values(vtp.Mode), [vtp.Mode.SOS_AND_HB, vtp.Mode.SOS_ONLY, vtp.Mode.NONE]);
const warnings: string[] = [];
const fallback = vtp.Mode.fromSetting("none", (text) => warnings.push(text));
assert.deepEqual([fallback, warnings.length], ["SOS_AND_HB", 1]);
assert.equal(vtp.shouldAttach(mode, 0, 0, true), false);
const headers: vtp.Headers = vtp.headersFor(mode, key, value, schema);
assert.deepEqual(headers, { vtp: schema });

const cache = new vtp.SchemaCache([13]);
const found: vtp.Resolution = cache.resolve(key, value, { ...headers, lcs: ["a", "b"] });
assertHas(found, { status: "learned", version: 14, schema, warning: null });
assert.deepEqual(found.headers, { lcs: ["a", "b"] });
assert.ok(cache.forget(14) && cache.resolve(key, value).status === "missing");
const builtIn = new vtp.SchemaCache(new Map([[14, schema]]));
assertHas(builtIn.resolve(key, value, [["vtp", schema]]), { status: "known", schema });
assert.ok(new vtp.SchemaCache().resolve(key, value, [{ vtp: "junk" }]).warning);

const options: vtp.AuditOptions = { readerVersion: 13, maxListed: 5 };
const records: vtp.KafkaRecord[] = [
  { topic: "t", partition: 0, offset: 7n, key, value, headers },
  { topic: "t", partition: 0, message: { offset: "8", key: null, value: null } },
];
const report: vtp.Report = vtp.audit(records, options);
assertHas(report, { readerVersion: 13, records: 2 });
assert.ok(report.assumptions.length > 0);
assertHas(report.versions[0], { version: 14, records: 1, schemaBytes: 40 });
const cost = { headers: 0, headerBytes: 0, savedBytes: 45, unsizedHeaders: 0 };
assertHas(report.totals.NONE, { ...cost, failingPartitions: 1 });
const partition: vtp.PartitionReport = report.partitions[0];
assertHas(partition, { topic: "t", partition: 0, records: 2, firstOffset: 7, lastOffset: 8 });
const outcome: vtp.Outcome = partition.modes.NONE;
assertHas(outcome, { ...cost, firstFailure: 7, failingStarts: [[7, 7]], lastRangeIsMerged: false });
assert.equal(partition.modes.AS_WRITTEN.headerBytes, 45);
const { problems } = report;
const problem: vtp.Problem = problems.badRecords.listed[0];
assertHas(problem, { topic: "t", partition: 0, offset: 8, line: null });
assert.ok(problem.message);
for (const kind of ["malformedHeaders", "conflictingHeaders", "missingHeaders"] as const) {
  assert.equal(problems[kind].count, 0);
}
assert.equal(
  problems.badLines.count + problems.outOfOrder.count + problems.bareHeartbeats.count,
  0,
);

assert.deepEqual(await vtp.audit(Readable.from(records), options), report);
const audit = new vtp.Audit(options);
for (const record of records) audit.push(record);
assert.deepEqual(audit.finish(), report);

const dump = Buffer.from('{"topic":"t","partition":0,"offset":0,"key":null,"payload":null}\n');
assert.equal(vtp.auditDump(dump, options).records, 1);
assert.equal(vtp.auditDump([dump], options).records, 1);
assert.equal((await vtp.auditDump(Readable.from([dump]), options)).records, 1);
