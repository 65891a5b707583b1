// A stand-in for a server with one table, whose inserts a test can hold or fail. Also runs in a
// browser. What a real server makes of the same requests is in js/tests/server/inserter.test.mjs.

import { clickhouse } from "tightwire";

const decoder = new TextDecoder();

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export async function until(holds) {
  for (const end = Date.now() + 60_000; !holds(); await sleep(1)) {
    if (Date.now() > end) throw new Error(`it never came true: ${holds}`);
  }
}

/**
 * `columns` maps names to types. `table.answer` may be replaced: it gets each insert, and gives a
 * `Response`. Each insert is kept in `table.inserts`, and each other statement in `table.queries`.
 */
export function standInTable(columns = { id: "UInt32" }, { headers, ...options } = {}) {
  const table = { inserts: [], queries: [], answer: () => new Response() };
  const fetch = async (target, { body }) => {
    const parameters = Object.fromEntries(new URL(target).searchParams);
    if (parameters.decompress) {
      const insert = { parameters, data: clickhouse.decompressSync(body) };
      table.inserts.push(insert);
      return table.answer(insert);
    }
    const sql = decoder.decode(body);
    // This version replies without compression.
    if (sql.includes("version()")) return new Response("18.16.1");
    table.queries.push(sql);
    if (sql.includes("timezone()")) return new Response("Europe/Berlin\n");
    const described = Object.entries(columns).map(([name, type]) => [name, type, ""]);
    const structure = "name String, type String, default_type String";
    return new Response(clickhouse.encodeRows(structure, described), { headers });
  };
  table.client = new clickhouse.Client({ url: "http://127.0.0.1", fetch, retries: 0, ...options });
  table.batches = () => table.inserts.map(({ data }) => clickhouse.decodeRows(data));
  table.ids = () => table.batches().map((rows) => rows.map(({ id }) => id));

  /** Leaves inserts unanswered until the returned function is called with their answer. */
  table.hold = () => {
    let release;
    const released = new Promise((resolve) => (release = resolve));
    table.answer = async () => (await released)();
    return (answer = () => new Response()) => release(answer);
  };
  return table;
}
