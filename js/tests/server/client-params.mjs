// A part of client.test.mjs: every parameter arrives unchanged.
//
// The server sends each value back as RowBinary, which has no escapes. This file writes the bytes
// that it expects by itself, so no text is trusted on the way back.

import assert from "node:assert/strict";
import { test } from "node:test";

import { clickhouse } from "tightwire";

import { eachProfile, text, url } from "../support/clickhouse.mjs";
import { concat, hex } from "../support/vectors.mjs";

/** TIGHTWIRE_PARAM_QUERIES asks for a longer run in Node. */
const QUERIES = Number(process.env.TIGHTWIRE_PARAM_QUERIES ?? 15);
const VALUES_PER_QUERY = 20;
const DAY = 86_400_000;
const PIECES = [
  ..."\\'\"\t\n\r\0\b%&+=#,:()[]{} aé😀\ufeff",
  "\\N",
  "NULL",
  "\\x41",
  "--",
  "\r\n--",
];

let state = 1;
function below(limit) {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return Math.floor((state / 2 ** 32) * limit);
}
const oneOf = (choices) => choices[below(choices.length)];
const several = (count, make) => Array.from({ length: count }, make);
const randomBytes = (count) => Uint8Array.from(several(count, () => below(256)));

function littleEndian(integer, size) {
  return Uint8Array.from(
    several(size, (_, at) => Number((BigInt(integer) >> BigInt(8 * at)) & 255n)),
  );
}
const varint = (n) => (n < 128 ? [n] : [(n & 127) | 128, ...varint(n >> 7)]);
const counted = (count, parts) => concat([Uint8Array.from(varint(count)), ...parts]);

// A type is its name and a maker of samples. A sample is a value and its RowBinary.

function string(length = below(6)) {
  const value = below(4) ? several(length, () => oneOf(PIECES)).join("") : randomBytes(length);
  const bytes = typeof value === "string" ? new TextEncoder().encode(value) : value;
  return [value, counted(bytes.length, [bytes])];
}

function integer(name, bits) {
  const wrap = name.startsWith("U") ? BigInt.asUintN : BigInt.asIntN;
  const sample = () => {
    const half = 1n << BigInt(bits - 1);
    const value = wrap(
      bits,
      oneOf([0n, -1n, half, half - 1n, BigInt(`0x${hex(randomBytes(32))}`)]),
    );
    const asNumber = Number.isSafeInteger(Number(value)) && below(2);
    return [asNumber ? Number(value) : value, littleEndian(value, bits / 8)];
  };
  return { name, sample };
}

function float() {
  const any = new Float64Array(randomBytes(8).buffer)[0] || 0;
  const value = oneOf([any, any, 0.1, -0, 1e21, 5e-324, Infinity, -Infinity, below(1e6) / 1e3]);
  return [value, new Uint8Array(Float64Array.of(value).buffer)];
}

/** A type that counts time in steps of `unit` milliseconds. */
function time(name, unit, size, [first, last]) {
  const sample = () => {
    const steps = first + below(last - first);
    return [new Date(steps * unit), littleEndian(steps, size)];
  };
  return { name, sample };
}

const KEYS = [{ name: "String", sample: string }, integer("Int64", 64), integer("UInt8", 8)];
const SCALARS = [
  ...KEYS,
  KEYS[0],
  integer("Int32", 32),
  integer("UInt64", 64),
  integer("Int256", 256),
  { name: "Float64", sample: float },
  { name: "Bool", sample: () => oneOf([true, false].map((flag) => [flag, Uint8Array.of(flag)])) },
  time("Date", DAY, 2, [0, 65_535]),
  time("DateTime", 1000, 4, [0, 2 ** 32]),
  time("DateTime('America/New_York')", 1000, 4, [0, 2 ** 32]),
  time("DateTime64(3, 'Asia/Tokyo')", 1, 8, [-2e12, 9e12]),
];

const NESTED = [
  () => {
    const { name, sample } = oneOf(SCALARS);
    const present = ([value, bytes]) => [value, concat([Uint8Array.of(0), bytes])];
    const nullable = () => (below(3) ? present(sample()) : [null, Uint8Array.of(1)]);
    return { name: `Nullable(${name})`, sample: nullable };
  },
  (depth) => {
    const item = randomType(depth);
    const sample = () => {
      const [values, parts] = unzip(several(below(4), () => item.sample()));
      return [values, counted(values.length, parts)];
    };
    return { name: `Array(${item.name})`, sample };
  },
  (depth) => {
    const fields = several(1 + below(3), () => randomType(depth));
    const sample = () => {
      const [values, parts] = unzip(fields.map((field) => field.sample()));
      const named = Object.fromEntries(values.map((value, at) => [`f${at}`, value]).reverse());
      return [oneOf([values, named]), concat(parts)];
    };
    return { name: `Tuple(${fields.map(({ name }, at) => `f${at} ${name}`)})`, sample };
  },
  (depth) => {
    const [key, item] = [oneOf(KEYS), randomType(depth)];
    const sample = () => {
      const map = new Map(several(below(4), () => key.sample()).map((k) => [k[0], k[1]]));
      const parts = [...map].flatMap(([name, nameBytes]) => {
        const [value, bytes] = item.sample();
        map.set(name, value);
        return [nameBytes, bytes];
      });
      return [map, counted(map.size, parts)];
    };
    return { name: `Map(${key.name}, ${item.name})`, sample };
  },
];

function randomType(depth) {
  return depth > 0 && below(3) ? oneOf(NESTED)(depth - 1) : oneOf(SCALARS);
}

const unzip = (pairs) => [pairs.map(([first]) => first), pairs.map(([, second]) => second)];

/** `cases` lists a type's name, a value and its RowBinary for each parameter. */
async function assertArrive(client, cases) {
  const columns = cases.map(([type], at) => `{p${at}:${type}} AS c${at}`);
  const params = Object.fromEntries(cases.map(([, value], at) => [`p${at}`, value]));
  let row = await client.query(`SELECT ${columns} FORMAT RowBinary`, { params });
  for (const [type, , bytes] of cases) {
    const [found, expected] = [hex(row.subarray(0, bytes.length)), hex(bytes)];
    assert.ok(
      found === expected,
      `${type}: ${expected.slice(0, 200)} became ${found.slice(0, 200)}`,
    );
    row = row.subarray(bytes.length);
  }
  assert.equal(row.length, 0);
}

function randomCases() {
  return several(VALUES_PER_QUERY, () => randomType(4)).map(({ name, sample }) => [
    name,
    ...sample(),
  ]);
}

eachProfile("parameters arrive unchanged", async (clientOf) => {
  const client = clientOf();
  for (let count = 0; count < QUERIES; count++) await assertArrive(client, randomCases());
});

eachProfile("parameters arrive unchanged past the URL's 128 KiB", async (clientOf) => {
  const ids = Uint32Array.from(several(40_000, () => below(2 ** 32)));
  const large = [
    ["String", ...string(200_000)],
    ["Array(UInt32)", ids, counted(ids.length, [new Uint8Array(ids.buffer)])],
  ];
  for (const one of large) await assertArrive(clientOf(), [...randomCases(), one]);
});

test("objects, sets and deep arrays are parameters too, also in a stream", async () => {
  const client = new clickhouse.Client({ url });
  const deep = several(12, () => 0).reduce((inner) => [inner], 7);
  const params = { map: { "a'": [1] }, set: new Set(["x"]), deep, path: "C:\\new", no: undefined };
  const sql = `SELECT {map:Map(String, Array(UInt8))}, {set:Array(String)},
    {deep:${"Array(".repeat(12)}UInt8${")".repeat(12)}}, {path:String} FORMAT JSONCompactEachRow`;
  const chunks = [];
  for await (const chunk of client.stream(sql, { params })) chunks.push(chunk);
  assert.deepEqual(JSON.parse(text(concat(chunks))), [params.map, ["x"], deep, params.path]);
});

test("a value that would not arrive unchanged is refused", async () => {
  const client = new clickhouse.Client({ url });
  const cycle = [];
  cycle.push(cycle, cycle);
  const refused = [
    ["String", "half \ud83d"],
    ["String", () => "a"],
    ["String", new URL(url)],
    ["String", new (class Money {})()],
    ["Array(UInt8)", [undefined]],
    ["Array(UInt8)", cycle],
    ["DateTime", new Date(NaN)],
    ["DateTime", new Date(-1000)],
    ["UInt8", 256],
    ["UInt64", -1n],
    ["Int32", 1.5],
    ["UInt8", null],
  ];
  for (const [type, value] of refused) {
    const expected = { code: "INVALID_ARGUMENT", message: /wanted/ };
    await assert.rejects(
      client.query(`SELECT {wanted:${type}}`, { params: { wanted: value } }),
      expected,
    );
  }
});
