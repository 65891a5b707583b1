// What an inserter makes of each row.

import assert from "node:assert/strict";
import { test } from "node:test";

import { clickhouse } from "tightwire";

import { comparable } from "../support/row-values.mjs";
import { standInTable } from "../support/stand-in-table.mjs";

const UUID = "123e4567-e89b-12d3-a456-426614174000";
const headers = { "X-ClickHouse-Timezone": "Asia/Tokyo" };

function seeded(state) {
  return (limit) => ((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) >>> 8) % limit;
}

/** Checks that the inserter refuses and stores exactly what `encodeRows` does, row by row. */
async function assertAsEncodeRows(columns, rows) {
  const structure = Object.entries(columns)
    .map((column) => column.join(" "))
    .join();
  const encode = (some) => clickhouse.encodeRows(structure, some, { timezone: "Asia/Tokyo" });
  const table = standInTable(columns, { headers });
  const inserter = table.client.inserter("t", { maxAge: Infinity });
  const good = [];
  for (const [number, row] of rows.entries()) {
    try {
      encode([row]);
    } catch {
      await assert.rejects(inserter.add(row), { code: "INVALID_ROW", row: number });
      continue;
    }
    good.push(row);
    await inserter.add(row);
  }
  await inserter.close();
  assert.ok(good.length > 1 && good.length < rows.length, structure);
  const expected = clickhouse.decodeRows(encode(good));
  assert.deepEqual(comparable(table.batches().flat()), comparable(expected));
}

test("inserter: a bad row leaves nothing behind, wherever it fails", async () => {
  const below = seeded(1);
  const pick = (...items) => items[below(items.length)];
  const mostly = (good, bad) => (below(12) === 0 ? bad : good);
  const text = () =>
    mostly(pick("", "é😀", Uint8Array.of(255), "ü€😀".repeat(below(1500))), "\ud800");
  const uuid = () => mostly(pick(UUID, UUID.replaceAll("-", "")), "no");
  const some = (make) => Array.from({ length: below(3) }, make);
  const columns = {
    note: "String",
    id: "Nullable(UUID)",
    pairs: "Array(Tuple(String, UUID))",
    labels: "Map(String, LowCardinality(String))",
    either: "Variant(Array(String), UUID)",
    any: "Dynamic",
    last: "UInt8",
  };
  const row = () => [
    text(),
    pick(null, uuid()),
    some(() => [text(), uuid()]),
    new Map(some((_, index) => [`key ${index}`, text()])),
    pick(uuid(), some(text)),
    pick(1, text()),
    mostly(7, 256),
  ];
  await assertAsEncodeRows(columns, Array.from({ length: 200 }, row));
});

test("inserter: a text is refused at its own call, however near it is to a good one", async () => {
  const below = seeded(2);
  const times = [
    "2023-02-28 23:59:59",
    "2099-12-31T23:59:59.123456789-23:59",
    "1971-01-01T00:00:00Z",
  ];
  for (const [type, texts] of Object.entries({
    Date: ["2023-02-28", "2023-02-29", "2024-02-29", "2023-04-30", "2023-04-31", "2149-06-07"],
    DateTime: [...times, "1970-01-01 00:00:00", "2023-11-31 00:00:00", "2023-01-01 24:00:00"],
    "DateTime64(9)": [...times, "1971-01-01T00:00:00+23:59", "2023-01-01 00:00:00.1234567891"],
    IPv4: ["255.249.199.0", "1.2.3.04", "256.1.1.1"],
    IPv6: ["1:2:3:4:5:6:7:8", "1:2:3::5:6:7:8", "1:2:3:4::5:6:7:8", "::", "::ffff:1.2.3.4"],
    "FixedString(3)": ["abc", "aé", "abé", ""],
    "Decimal(4, 2)": ["99.99", "-99.99", "100", "0.001"],
    "Decimal(2, 2)": ["0.99", "-0.5", "1"],
    "Decimal(76, 40)": ["0.5", "9".repeat(36), "9".repeat(37)],
    Int8: ["127", "128", "-128", "-129", "-99"],
    UInt64: ["18446744073709551615", "18446744073709551616", "-1"],
    Int128: [String(2n ** 127n - 1n), String(2n ** 127n)],
    Float32: ["1.5", "9".repeat(30), "9".repeat(39)],
  })) {
    const changed = () => {
      const characters = [...texts[below(texts.length)]];
      const inserted = below(4) === 0 ? [] : ["0123456789:.-fg \n"[below(17)]];
      characters.splice(below(characters.length + 1), below(3) === 0 ? 0 : 1, ...inserted);
      return characters.join("");
    };
    const values = [...texts, ...Array.from({ length: 40 }, changed)];
    await assertAsEncodeRows(
      { value: type },
      values.map((value) => [value]),
    );
  }
});

test("rows: the fast path for a UUID takes and stores what the core does", () => {
  const encode = (text) => {
    try {
      return [...clickhouse.encodeRows("id UUID", [[text]])];
    } catch (error) {
      return error.code;
    }
  };
  for (let at = 0; at < UUID.length; at++) {
    for (const character of "Fg-é") {
      const text = UUID.slice(0, at) + character + UUID.slice(at + 1);
      // In braces, it goes to the core.
      assert.deepEqual(encode(text), encode(`{${text}}`), text);
    }
  }
});

test("inserter: a row may change as soon as add returns", async () => {
  class Visit {
    #id = 0;
    at = new Date(0);
    bytes = Uint8Array.of(65);
    lists = new Map([["a", [0]]]);
    any = new clickhouse.Typed("Array(UInt8)", [0]);
    get id() {
      return this.#id;
    }
    get unused() {
      throw new Error("no column needs this");
    }
    advance() {
      this.at.setTime(1000 * ++this.#id);
      this.bytes[0]++;
      this.lists.get("a")[0]++;
      this.any.value[0]++;
    }
  }
  const columns = {
    id: "UInt8",
    at: "DateTime",
    bytes: "String",
    lists: "Map(String, Array(UInt8))",
    any: "Dynamic",
  };
  const table = standInTable(columns, { headers });
  const inserter = table.client.inserter("t", { maxAge: Infinity });
  const visit = new Visit();
  // The table is described only after the first two.
  for (let count = 0; count < 4; count++) {
    const adding = inserter.add(visit);
    visit.advance();
    if (count === 1) await adding;
  }
  await inserter.close();
  const rowOf = (id) => ({
    id,
    at: new Date(1000 * id),
    bytes: "ABCD"[id],
    lists: new Map([["a", [id]]]),
    any: [id],
  });
  assert.deepEqual(comparable(table.batches()), comparable([[0, 1, 2, 3].map(rowOf)]));
});

test("inserter: a getter that throws or adds a row spoils no other row", async () => {
  const table = standInTable({ id: "UInt8", other: "UInt8" });
  const inserter = table.client.inserter("t", { maxAge: Infinity });
  await inserter.add([1, 1]);
  let inner;
  const row = {
    id: 2,
    get other() {
      inner = assert.rejects(inserter.add([3, 3]), { code: "INVALID_ARGUMENT" });
      throw new RangeError("mine");
    },
  };
  await assert.rejects(inserter.add(row), RangeError);
  await inner;
  await inserter.add([4, 4]);
  await inserter.close();
  assert.deepEqual(table.ids(), [[1, 4]]);
});

test("inserter: serialised rows get their line ends, and are copied", async () => {
  const table = standInTable();
  const inserter = table.client.inserter("t", { format: "TSV", maxAge: Infinity });
  const bytes = Uint8Array.of(55);
  for (const row of ["1", "2\n", "\ufeffé", "", "a\\\\", bytes, bytes.buffer])
    await inserter.add(row);
  bytes[0]++;
  for (const [index, row] of ["a\\", "a\\\n", "a\ud800", { id: 1 }, null].entries()) {
    await assert.rejects(inserter.add(row), { code: "INVALID_ROW", row: 7 + index });
  }
  await inserter.close();
  assert.equal(new TextDecoder().decode(table.inserts[0].data), "1\n2\né\n\na\\\\\n7\n7\n");
  assert.deepEqual(table.queries, []);

  const binary = table.client.inserter("t", { format: "RowBinary", maxAge: Infinity });
  for (const row of ["1", new Uint8Array()])
    await assert.rejects(binary.add(row), { code: "INVALID_ROW" });
  await binary.add(Uint16Array.of(0x5c01));
  await binary.close();
  assert.deepEqual([...table.inserts[1].data], [1, 0x5c]);
});

test("rows: the server's zone costs a query only if its header is hidden", async () => {
  for (const [options, queries, time] of [
    [{ headers }, 1, "2024-01-01T03:00Z"],
    [{}, 2, "2024-01-01T11:00Z"],
  ]) {
    const table = standInTable({ at: "DateTime" }, options);
    await table.client.insertRows("t", [["2024-01-01 12:00:00"]]);
    assert.equal(table.queries.length, queries);
    assert.equal(table.batches()[0][0].at.getTime(), Date.parse(time));
  }
});
