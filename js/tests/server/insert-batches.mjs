// Usage: insert-batches.mjs native|wasm|chromium < {options, table, batches}
// Inserts each batch by itself, and prints a JSON list of "stored" or the code of each one's error.

import { json } from "node:stream/consumers";

async function insertBatches({ options, table, batches }) {
  const { clickhouse } = await import("tightwire");
  const client = new clickhouse.Client(options);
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

async function inChromium(args) {
  const { openPage } = await import("../support/browser.mjs");
  const cleanups = [];
  try {
    const page = await openPage({ after: (cleanup) => cleanups.push(cleanup) });
    return await page.evaluate(insertBatches, args);
  } finally {
    for (const cleanup of cleanups) await cleanup();
  }
}

const run = process.argv[2] === "chromium" ? inChromium : insertBatches;
console.log(JSON.stringify(await run(await json(process.stdin))));
