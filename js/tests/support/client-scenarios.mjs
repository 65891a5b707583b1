// What the client must do against a real server. Runs in Node and in a browser.

import assert from "node:assert/strict";

import { clickhouse } from "tightwire";

import { concat } from "./vectors.mjs";

const text = (bytes) => new TextDecoder().decode(bytes);

async function collect(chunks, into = []) {
  for await (const chunk of chunks) into.push(chunk);
  return concat(into);
}

/** `table` is empty, with the columns `batch` and `line`. */
export async function insertAndRead({ url, user, password, table }) {
  const client = new clickhouse.Client({ url, user, password });
  const rows = Array.from({ length: 200_000 }, (_, batch) => `${batch}\t${batch % 7}\n`).join("");
  const { rawBytes, blocks } = await client.insert(
    `INSERT INTO ${table} FORMAT TabSeparated\n`,
    rows,
  );
  assert.deepEqual([rawBytes, blocks], [rows.length, 2]);
  const select = `SELECT * FROM ${table} ORDER BY batch`;
  assert.ok(text(await client.query(select)) === rows);
  assert.ok(text(await collect(client.stream(select))) === rows);
  assert.equal(text(await client.query("SELECT 'é&+%'")), "é&+%\n");

  const missing = { code: "SERVER_ERROR", serverCode: 60 };
  await assert.rejects(client.query("SELECT * FROM nowhere"), missing);
  await assert.rejects(client.insert("INSERT INTO nowhere FORMAT TabSeparated", rows), missing);
  const failsLate = "SELECT number, throwIf(number = 300000) FROM system.numbers";
  const chunks = [];
  await assert.rejects(collect(client.stream(failsLate), chunks), { serverCode: 395 });
  assert.ok(/^[\d\t\n]*$/.test(text(concat(chunks))));
  await assert.rejects(client.query(failsLate), { serverCode: 395 });
}

/** Gives, for each batch, "stored" or the code of its error. */
export async function insertBatches({ url, table, batches }) {
  const client = new clickhouse.Client({ url, timeout: 2000, blockSize: 12 });
  const outcomes = [];
  const waiting = batches.entries();
  const work = async () => {
    for (const [batch, rows] of waiting) {
      outcomes[batch] = await client.insert(`INSERT INTO ${table} FORMAT TabSeparated`, rows).then(
        () => "stored",
        (error) => error.code,
      );
    }
  };
  await Promise.all(Array.from({ length: 16 }, work));
  return outcomes;
}

/** Gives "stored" or the message of the error. */
export function insertOnce(options) {
  return new clickhouse.Client(options).insert("INSERT INTO t FORMAT TSV", "1\n").then(
    () => "stored",
    (error) => error.message,
  );
}
