import assert from "node:assert/strict";
import { test } from "node:test";

import { mysql } from "tightwire";

import { assertBytes, build, each } from "../support/vectors.mjs";

const { GtidSet, parsePosition, parseVgtid } = mysql;
const UUID = "0b6f1c52-9d3e-11f0-8a47-42010a800007";
const ARITHMETIC = ["union", "intersect", "subtract"];
const refused = { code: "INVALID_ARGUMENT" };

each("gtid_sets", "arithmetic", "MySQL sets combine", (vector) => {
  const a = new GtidSet(vector.a);
  assert.deepEqual([`${a}`, a.count, a.isEmpty], [vector.text, BigInt(vector.count), !vector.text]);
  const position = parsePosition(vector.b, { flavour: "MySQL56" });
  for (const b of [vector.b, position, new GtidSet(position)]) {
    assert.deepEqual([a.contains(b), a.equals(b)], [vector.contains, vector.equals]);
    assert.deepEqual(
      ARITHMETIC.map((name) => a[name](b).toString()),
      [vector.union, vector.intersection, vector.difference],
    );
  }
});

each("gtid_sets", "containment", "each flavour compares as in Vitess", (vector) => {
  const [a, b] = [new GtidSet(vector.a), parsePosition(vector.b)];
  assert.deepEqual([a.contains(b), a.equals(b)], [vector.contains, vector.equals]);
});

each("gtid_sets", "mixed", "flavours do not mix", ({ a, b }) => {
  for (const name of ["contains", ...ARITHMETIC]) {
    assert.throws(() => new GtidSet(a)[name](b), refused);
  }
  assert.equal(new GtidSet(a).equals(b), false);
});

each("gtid_sets", "forms", "each form is read", ({ id, input, flavour, position }) => {
  for (const given of [input.text, build(input)]) {
    assert.equal(new GtidSet(parsePosition(given, { flavour })).positionText, position);
    const set = new GtidSet(given, { flavour });
    assert.deepEqual([set.positionText, set.hasTags], [position, id === "tags"]);
    assert.deepEqual(new GtidSet(JSON.parse(JSON.stringify(set))), set);
  }
});

each("gtid_sets", "binary", "the binary form is read and written", async ({ text, bytes }) => {
  await assertBytes(new GtidSet(text).toBytes(), bytes);
  assert.equal(GtidSet.fromBytes(build(bytes)).toString(), text);
});

each("gtid_sets", "unreadable", "damage is named", ({ input, error }) => {
  assert.throws(() => new GtidSet(build(input)), error);
});

each("gtid_sets", "vgtid", "a VGTID is read", ({ input, shards }) => {
  assert.deepEqual(
    parseVgtid(input.text),
    shards.map(([keyspace, shard, text]) => ({ keyspace, shard, position: parsePosition(text) })),
  );
});

each("gtid_sets", "bad_vgtid", "a bad VGTID is refused", ({ input, error }) => {
  assert.throws(() => parseVgtid(input.text), error);
});

test("only MySQL sets have arithmetic", () => {
  for (const set of [new GtidSet("0-1-5"), new GtidSet("FilePos/bin.000001:4")]) {
    for (const name of ARITHMETIC) assert.throws(() => set[name](set), refused);
    assert.throws(() => set.count, refused);
    assert.throws(() => set.toBytes(), refused);
  }
});

test("the ordering operators throw, where they would compare text", () => {
  const text = `MySQL56/${UUID}:1-5`;
  const [{ position }] = parseVgtid(JSON.stringify([{ keyspace: "shop", gtid: text }]));
  for (const value of [parsePosition(text), position, new GtidSet(text)]) {
    assert.throws(() => value <= value, { name: "TypeError", message: /contains/ });
  }
});

test("a missing set is a mistake, not the empty set", () => {
  assert.equal(new GtidSet().isEmpty, true);
  for (const missing of [undefined, null, 5, {}]) {
    assert.throws(() => new GtidSet(missing), { name: "TypeError" });
    assert.throws(() => new GtidSet().contains(missing), { name: "TypeError" });
  }
});

test("a position built by hand is checked", () => {
  const withIntervals = (intervals) =>
    new GtidSet({ flavour: "MySQL56", entries: [{ uuid: UUID, tag: null, intervals }] });
  assert.equal(withIntervals([[1n, 5n]]).count, 5n);
  for (const pair of [[5n, 1n], [0n, 1n], [1n]])
    assert.throws(() => withIntervals([pair]), refused);
});
