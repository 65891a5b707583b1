// Seeded rows for rows_node.mjs. Both clients get the same objects, so no value is a BigInt.

let state = 1;
const below = (limit) => ((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) >>> 8) % limit;
const pick = (items) => items[below(items.length)];
const hex = (digits) =>
  below(16 ** digits)
    .toString(16)
    .padStart(digits, "0");
const uuid = () => `${hex(4)}${hex(4)}-${hex(4)}-4${hex(3)}-a${hex(3)}-${hex(6)}${hex(6)}`;

const WORDS = "cart search home item checkout account help offers shoes books garden café".split(
  " ",
);
const AGENTS = ["X11; Linux x86_64", "Windows NT 10.0; Win64; x64", "iPhone; CPU iPhone OS 18_1"];
const WIDE_TYPES = ["UInt32", "Float64", "String", "LowCardinality(String)"];
const WIDE_VALUES = [
  () => below(100_000),
  () => below(100_000) / 100,
  () => `item-${below(9999)}`,
  () => pick(WORDS),
];
const WIDE_COLUMNS = Array.from({ length: 100 }, (_, index) => `c${index}`);

/** Rows arrive as JSON in real life, which also gives their strings and objects a usual layout. */
const parsed = (row) => JSON.parse(JSON.stringify(row));

export const TABLES = {
  events: {
    count: 200_000,
    structure: `id UUID, time DateTime64(3), user_id UInt64, status UInt16, duration Float64,
      kind LowCardinality(String), referrer Nullable(String), url String, agent String,
      labels Map(String, String), items Array(UInt32)`,
    makeRow: (index) =>
      parsed({
        id: uuid(),
        time: new Date(1_790_000_000_000 + 37 * index),
        user_id: below(1_000_000),
        status: pick([200, 200, 200, 302, 404, 500]),
        duration: below(1_000_000) / 1000,
        kind: pick(WORDS.slice(0, 8)),
        referrer: below(3) === 0 ? null : `https://example.com/${pick(WORDS)}`,
        url: `/${pick(WORDS)}/${pick(WORDS)}?id=${below(1_000_000)}`,
        agent: `Mozilla/5.0 (${pick(AGENTS)}) Gecko/${below(140)}`,
        labels: { region: pick(["eu", "us", "ap"]), build: hex(4) },
        items: Array.from({ length: below(6) }, () => below(100_000)),
      }),
  },
  narrow: {
    count: 1_000_000,
    structure: "sensor UInt32, time UInt32, value Float64",
    makeRow: (index) => ({
      sensor: below(1000),
      time: 1_790_000_000 + (index >> 4),
      value: below(1_000_000) / 100,
    }),
  },
  wide: {
    count: 20_000,
    structure: WIDE_COLUMNS.map((name, index) => `${name} ${WIDE_TYPES[index % 4]}`).join(),
    makeRow: () =>
      parsed(
        Object.fromEntries(WIDE_COLUMNS.map((name, index) => [name, WIDE_VALUES[index % 4]()])),
      ),
  },
};

// In `events`, times are ISO strings, which is the best case for `JSON.stringify`. Here they are Dates.
TABLES.events_with_dates = {
  ...TABLES.events,
  makeRow(index) {
    const row = TABLES.events.makeRow(index);
    row.time = new Date(row.time);
    return row;
  },
};
