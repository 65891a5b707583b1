import assert from "node:assert/strict";
import { test } from "node:test";

import { vtp } from "tightwire";

import { build, each, hex, load } from "../support/vectors.mjs";

const SCHEMA = '{"type":"record","name":"Envelope","fields":[]}';
const FOR_13 = { readerVersion: 13 };
const INVALID = { code: "INVALID_ARGUMENT" };

const nullable = (recipe) => recipe && build(recipe);
const keyAndValue = (vector) => [nullable(vector.key), nullable(vector.value)];
const pairs = (headers) => headers.map(([name, value]) => [name, nullable(value)]);
const text = (bytes) => bytes && new TextDecoder().decode(bytes);
const camelCase = (name) => name.replace(/_([a-z])/g, (_, letter) => letter.toUpperCase());
const camelCased = (value) => JSON.parse(JSON.stringify(value).replace(/"\w+":/g, camelCase));

async function sample(id) {
  return keyAndValue((await load("vtp", "peek")).find((vector) => vector.id === id));
}

/** Headers as kafkajs gives them: an object, with an array where a name repeats. */
function asObject(headers) {
  const byName = {};
  for (const [name, value] of headers) {
    byName[name] = name in byName ? [byName[name], value].flat() : value;
  }
  return byName;
}

const SHAPES = [(list) => list, asObject, (list) => list.map((pair) => asObject([pair]))];

async function* slowly(items) {
  for (const item of items) yield await item;
}

each("vtp", "peek", "envelopes and the writer's decisions", (vector) => {
  const record = keyAndValue(vector);
  const found = vtp.peek(...record);
  const printed = { ...found, guid: hex(found.guid), timestamp: String(found.timestamp) };
  assert.deepEqual(printed, camelCased(vector.envelope));
  assert.equal(typeof found.timestamp, printed.timestamp.length > 16 ? "bigint" : "number");
  for (const mode of Object.values(vtp.Mode)) {
    const isDue = vector.attach[mode];
    assert.equal(vtp.shouldAttach(mode, found.segment, found.sequence, found.isHeartbeat), isDue);
    const headers = Object.entries(vtp.headersFor(mode, ...record, SCHEMA));
    assert.deepEqual(
      headers.map(([name, value]) => [name, text(value)]),
      isDue ? [["vtp", SCHEMA]] : [],
    );
    assert.deepEqual(vtp.headersFor(mode, ...record, null), {});
  }
});

each("vtp", "bad_peek", "bad records give their code and offset", (vector) => {
  const record = keyAndValue(vector);
  assert.throws(() => vtp.peek(...record), vector.error);
  assert.throws(() => vtp.headersFor("NONE", ...record, SCHEMA), vector.error);
  assert.throws(() => new vtp.SchemaCache([14]).resolve(...record), vector.error);
});

each("vtp", "cache", "the cache, with headers in every shape", (vector) => {
  for (const shape of SHAPES) {
    const cache = new vtp.SchemaCache(vector.known_versions);
    for (const step of vector.steps) {
      if ("forget" in step) {
        assert.ok(cache.forget(step.forget));
        continue;
      }
      const found = cache.resolve(...keyAndValue(step), shape(pairs(step.headers)));
      assert.deepEqual([found.status, found.warning !== null], [step.status, step.warns]);
      assert.equal(text(found.schema), text(nullable(step.schema)));
      assert.deepEqual(found.headers, shape(pairs(step.other_headers)));
    }
  }
});

each("vtp", "audit", "audits of records and of dumps", async (vector) => {
  const options = { readerVersion: vector.reader_version };
  const records = vector.records.map((record) => {
    const [key, value] = keyAndValue(record);
    return { ...record, key, value, headers: asObject(pairs(record.headers)) };
  });
  const fromKafkajs = records.map(({ topic, partition, ...message }) => {
    return { topic, partition, message: { ...message, offset: String(message.offset) } };
  });
  const dump = build(vector.dump);
  for (const report of [
    vtp.audit(records, options),
    await vtp.audit(slowly(fromKafkajs), options),
    vtp.auditDump(dump, options),
    await vtp.auditDump(slowly([dump.subarray(0, 99), dump.subarray(99)]), options),
  ]) {
    assert.deepEqual(report.partitions, camelCased(vector.partitions));
    assert.equal(report.recordBytes, vector.record_bytes);
    for (const [mode, expected] of Object.entries(camelCased(vector.verdicts))) {
      assert.deepEqual({ ...report.verdicts[mode], ...expected }, report.verdicts[mode]);
    }
    for (const [kind, { listed }] of Object.entries(report.problems)) {
      const places = listed.map(({ partition, offset }) => [partition, offset]);
      assert.deepEqual(places, camelCased(vector.problems)[kind] ?? []);
    }
  }
});

test("vtp: a setting falls back where the strict parser throws", () => {
  const warnings = [];
  const fromSetting = (setting) => vtp.Mode.fromSetting(setting, (text) => warnings.push(text));
  assert.deepEqual(["NONE", undefined, "none"].map(fromSetting), [
    "NONE",
    "SOS_AND_HB",
    "SOS_AND_HB",
  ]);
  assert.equal(warnings.length, 1);
  assert.match(warnings[0], /found "none"; using SOS_AND_HB$/);
  assert.equal(vtp.Mode.parse("SOS_ONLY"), vtp.Mode.SOS_ONLY);
  assert.throws(() => vtp.Mode.parse("none"), INVALID);
  assert.throws(() => vtp.shouldAttach("NONE", 0.5, 0, false), INVALID);
});

test("vtp: the cache keeps one copy of a schema, and not the client's buffer", async () => {
  const [cache, beat] = [new vtp.SchemaCache(), await sample("v14-heartbeat")];
  const header = build({ text: SCHEMA });
  const { schema } = cache.resolve(...beat, { vtp: header });
  header.fill(0);
  assert.equal(cache.resolve(...beat, { vtp: SCHEMA }).schema, schema);
  assert.equal(text(schema), SCHEMA);
});

test("vtp: built-in schemas are returned, also after a refused forget", async () => {
  for (const version of [14, 14n]) {
    const cache = new vtp.SchemaCache(new Map([[version, SCHEMA]]));
    assert.throws(() => cache.forget("14"), INVALID);
    const found = cache.resolve(...(await sample("v14-put")));
    assert.deepEqual([found.status, text(found.schema), found.headers], ["known", SCHEMA, {}]);
  }
});

test("vtp: large offsets stay exact, and a topic's name stays as it is", async () => {
  const [key, value] = await sample("v14-put");
  const [audit, topic] = [new vtp.Audit(FOR_13), 'a_b":12345678901234567'];
  audit.push({ topic, offset: Number.MAX_SAFE_INTEGER, key, value });
  audit.push({ topic, offset: "9223372036854775807", key, value });
  const [partition] = audit.finish().partitions;
  assert.equal(partition.topic, topic);
  assert.deepEqual(partition.modes.NONE.failingStarts, [[Number.MAX_SAFE_INTEGER, 2n ** 63n - 1n]]);
  assert.throws(() => audit.finish(), /this audit is finished/);
});

test("vtp: bad arguments are refused", async () => {
  const [key, value] = await sample("v14-start");
  for (const mistake of [
    () => vtp.peek(1, value),
    () => vtp.peek(key, String.fromCharCode(...value)),
    () => vtp.audit([{ offset: 0, key: "\0user", value }], FOR_13),
    () => new vtp.SchemaCache().resolve(key, value, [{ key: "vtp", value: SCHEMA }]),
    () => new vtp.SchemaCache(13),
    () => new vtp.SchemaCache([256]),
    () => new vtp.SchemaCache().resolve(key, value, ["vtp", SCHEMA]),
    () => new vtp.SchemaCache().resolve(key, value, new Map([["vtp", SCHEMA]])),
    () => vtp.audit([]),
    () => vtp.audit([], { readerVersion: 0 }),
    () => vtp.audit([], { reader_version: 13 }),
    () => vtp.audit(null, FOR_13),
    () => vtp.audit([null], FOR_13),
    () => vtp.audit([{ offset: 0, key, payload: value }], FOR_13),
    () => vtp.audit([{ offset: "", key, value }], FOR_13),
    () => vtp.auditDump("dump.jsonl", FOR_13),
  ]) {
    assert.throws(mistake, INVALID);
  }
});
