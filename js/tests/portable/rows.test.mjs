import assert from "node:assert/strict";
import { test } from "node:test";

import { clickhouse } from "tightwire";

import { comparable, toValue } from "../support/row-values.mjs";
import { build, each, hex } from "../support/vectors.mjs";

const { decodeRows, encodeRows, Typed } = clickhouse;

const column = (native, options) => decodeRows(native, options).map(({ v }) => v);
const encode = (type, values, options) =>
  encodeRows(
    `v ${type}`,
    values.map((v) => ({ v })),
    options,
  );
const roundTrip = (type, values, options) => column(encode(type, values), options);
const assertSame = (found, expected) => assert.deepEqual(comparable(found), comparable(expected));
const invalidRow = (row, column) => ({ code: "INVALID_ROW", row, column });

each("rows", "types", "what the server wrote is read, and written again", (vector) => {
  const natural = vector.values.map((value) => toValue(value));
  const exact = vector.values.map((value) => toValue(value, "exact"));
  for (const native of [vector.native, vector.flattened ?? vector.native].map(build)) {
    if (!vector.needs_exact) assertSame(column(native), natural);
    const written = encode(vector.type, column(native, { exact: true }));
    if (vector.same_bytes) assert.equal(hex(written), hex(native));
    else assertSame(column(written, { exact: true }), column(native, { exact: true }));
  }
  if (!vector.same_bytes) return;
  assert.equal(hex(encode(vector.type, exact)), vector.native.hex);
  if (!vector.needs_exact) assert.equal(hex(encode(vector.type, natural)), vector.native.hex);
});

each("rows", "refused", "a value that does not fit is refused", (vector) => {
  const rows = [{ id: 0 }, { id: 1, v: toValue(vector.value, "exact") }];
  assert.throws(() => encodeRows(`id UInt8, v ${vector.type}`, rows), invalidRow(1, "v"));
});

each("rows", "damaged", "damaged Native gives its code", (vector) => {
  assert.throws(() => decodeRows(build(vector.input)), vector.error);
});

test("rows: integers are numbers up to 32 bits, and BigInts beyond", () => {
  const structure = "a UInt32, b Int64, c UInt256";
  assert.deepEqual(
    decodeRows(encodeRows(structure, [[1, -2, 3]])).map((row) =>
      Object.values(row).map((value) => typeof value),
    ),
    [["number", "bigint", "bigint"]],
  );
  const edges = [-1, 2 ** 32, -(2 ** 32) - 1, Number.MAX_SAFE_INTEGER, Number.MIN_SAFE_INTEGER];
  assertSame(roundTrip("Int64", edges), edges);
});

test("rows: a row may be an object, an instance, a Map or an array", () => {
  class Event {
    id = 3;
    get name() {
      return "c";
    }
  }
  const rows = [
    { name: "a", id: 1, extra: undefined },
    [2, "b"],
    new Event(),
    new Map([["id", 4]]),
  ];
  const native = encodeRows("id UInt8, name String", rows.values());
  assert.deepEqual(decodeRows(native, { tuples: true }), [
    [1, "a"],
    [2, "b"],
    [3, "c"],
    [4, ""],
  ]);
  assert.deepEqual(decodeRows(encodeRows("id UInt8", [])), []);
});

test("rows: a bad row is named", () => {
  const refuse = (row, expected) =>
    assert.throws(() => encodeRows("id UInt8, name String", [[0, ""], row]), expected);
  refuse({ id: 1, nmae: "a" }, { ...invalidRow(1, "nmae"), message: /no column `nmae`/ });
  refuse([1], invalidRow(1, null));
  refuse({ name: "half \ud83d" }, invalidRow(1, "name"));
  refuse({ name: `${"long ".repeat(20)}\ude42` }, invalidRow(1, "name"));
  for (const row of [null, "a", 1, new Set([1]), Promise.resolve({})])
    refuse(row, invalidRow(1, null));
  for (const id of [2 ** 53, 0.5, NaN, new Date(0), {}, [], Symbol("a")])
    refuse({ id }, invalidRow(1, "id"));
  assert.throws(() => encode("DateTime", [new Date(NaN)]), invalidRow(0, "v"));
  assert.throws(() => encode("Date", [new Date("2024-01-01T12:00Z")]), invalidRow(0, "v"));
  assert.throws(() => encode("DateTime64(9)", [new Date("2300-01-01")]), invalidRow(0, "v"));
});

test("rows: the first bad row is the one reported, though texts are converted late", () => {
  const structure = "time DateTime, price Decimal(9, 2), id UInt8";
  const good = ["2024-01-01 00:00:00", "1.50", 1];
  const rows = [good, good.with(1, "1.505"), good.with(0, "soon"), good.with(2, 256)];
  assert.throws(() => encodeRows(structure, rows), invalidRow(1, "price"));
  assert.throws(() => encodeRows(structure, rows.with(1, good)), invalidRow(2, "time"));
});

test("rows: many rows make several blocks, and errors count from the first", () => {
  const rows = Array.from({ length: 30_000 }, (_, id) => ({
    id,
    text: `é${id}`.repeat(40),
    ip: "1.2.3.4",
  }));
  const structure = "id UInt32, text String, ip IPv4";
  assert.equal(JSON.stringify(decodeRows(encodeRows(structure, rows))), JSON.stringify(rows));
  assert.throws(() => encodeRows(structure, [...rows, { ip: "1.2.3" }]), invalidRow(30_000, "ip"));
});

test("rows: strings of every width keep their bounds, also beside bytes", () => {
  const values = ["é", "", "a🙂b", Uint8Array.of(0xff), "日本", "plain", "🙂".repeat(5000), "z"];
  assertSame(roundTrip("String", values), values);
  assertSame(roundTrip("Dynamic", values.with(3, "")), values.with(3, ""));
  assert.throws(() => encode("String", ["\ud83d", "\ude42"]), invalidRow(0, "v"));
});

test("rows: __proto__ stays data", () => {
  const row = JSON.parse('{"__proto__": {"__proto__": "a"}, "constructor": 1}');
  const structure = "__proto__ Tuple(__proto__ String), constructor UInt8";
  const [found] = decodeRows(encodeRows(structure, [row]));
  assert.equal(JSON.stringify(found), JSON.stringify(row));
  assert.equal(Object.getPrototypeOf(found), Object.prototype);
  assert.deepEqual(decodeRows(encodeRows(structure, [{}]), { tuples: true })[0][1], 0);
});

test("rows: a Date is cut to milliseconds unless exact is set", () => {
  const time = "1969-12-31T23:59:59.123456789Z";
  assertSame(roundTrip("DateTime64(9)", [time]), [new Date("1969-12-31T23:59:59.123Z")]);
  assertSame(roundTrip("DateTime64(9)", [time], { exact: true }), [time]);
  const now = new Date("2026-03-04T05:06:07.891Z");
  for (const type of ["DateTime64(3)", "DateTime64(6)", "DateTime64(9)"])
    assertSame(roundTrip(type, [now]), [now]);
  assertSame(roundTrip("DateTime", [now]), [new Date("2026-03-04T05:06:07Z")]);
});

test("rows: a naive time is in the column's zone, else in timezone", () => {
  const [naive, options] = [["2024-07-01 12:00:00"], { timezone: "Asia/Kolkata" }];
  assertSame(column(encode("DateTime('Asia/Tokyo')", naive, options)), [
    new Date("2024-07-01T03:00Z"),
  ]);
  assertSame(column(encode("DateTime", naive, options)), [new Date("2024-07-01T06:30Z")]);
  assertSame(column(encode("DateTime", naive)), [new Date("2024-07-01T12:00Z")]);
});

test("rows: a Variant tries its members, and Typed picks one", () => {
  const type = "Variant(Array(UInt8), Array(String), UInt8, UInt16, Date)";
  const values = [[1, 2], [1, 300].map(String), 300, "2024-01-02", new Typed("UInt16", 1), null];
  const types = roundTrip(type, values, { exact: true }).map((value) => value?.type ?? null);
  assert.deepEqual(types, ["Array(UInt8)", "Array(String)", "UInt16", "Date", "UInt16", null]);
  assertSame(roundTrip(type, [["1", "x"], ["2"]]), [["1", "x"], ["2"]]);
  assert.throws(() => encode(type, [true]), invalidRow(0, "v"));
});

test("rows: an unsafe integer is refused by a Decimal too", () => {
  assert.throws(() => encode("Decimal(38, 0)", [2 ** 53]), invalidRow(0, "v"));
  assertSame(roundTrip("Decimal(38, 1)", [2 ** 53 - 1, 0.5]), ["9007199254740991.0", "0.5"]);
});

test("rows: every float type takes NaN and the infinities", () => {
  const values = [NaN, Infinity, -Infinity];
  for (const type of ["BFloat16", "Float32", "Float64"])
    assertSame(roundTrip(type, values), values);
});

test("rows: JSON checks a long integer by its digits, and sends an unsafe one as a float", () => {
  const largest = '{"a":9223372036854775807,"b":"1234567890123456"}';
  assertSame(roundTrip("JSON(a Int64)", [largest]), [largest]);
  assert.throws(() => encode("JSON(a Int64)", [largest.replace("807", "808")]), invalidRow(0, "v"));
  assertSame(roundTrip("JSON", [{ a: 2 ** 60 }]), ['{"a":1.152921504606847e+18}']);
});

test("rows: a Tuple takes getters, and JSON takes what toJSON gives", () => {
  class Price {
    #cents = 150;
    get cents() {
      return this.#cents;
    }
    toJSON() {
      return "1.50";
    }
  }
  assertSame(roundTrip("Tuple(cents UInt8)", [new Price()]), [{ cents: 150 }]);
  const object = { a: new Price(), b: [new Price()], c: 5 };
  assertSame(roundTrip("JSON(a Decimal(9, 2), c String)", [object]), [JSON.stringify(object)]);
  assert.throws(() => encode("JSON(c String)", [{ c: null }]), invalidRow(0, "v"));
});

test("rows: a value that contains itself is refused", () => {
  const loop = { items: [] };
  loop.items.push(loop);
  for (const type of ["Dynamic", "JSON"])
    assert.throws(() => encode(type, [loop]), invalidRow(0, "v"));
});

test("rows: bad arguments are refused", () => {
  for (const mistake of [
    () => encodeRows("id UInt8", { id: 1 }),
    () => encodeRows(["id UInt8"], []),
    () => decodeRows(new Uint8Array(), { tuple: true }),
    () => decodeRows(new Uint8Array(), { exact: 1 }),
    () => encode("DateTime", ["2024-01-01 00:00:00"], { timezone: "Mars/Olympus" }),
  ]) {
    assert.throws(mistake, { code: "INVALID_ARGUMENT" });
  }
});
