// Reads one body in hex to a line, and prints what decompressing each gives, as JSON.

import { text } from "node:stream/consumers";

import { clickhouse, TightwireError } from "tightwire";

import { digest } from "./vectors.mjs";

async function outcome(line) {
  try {
    return await digest(clickhouse.decompressSync(Buffer.from(line, "hex")));
  } catch (error) {
    if (!(error instanceof TightwireError)) throw error;
    return { code: error.code, offset: error.offset };
  }
}

const lines = (await text(process.stdin)).split("\n");
console.log(JSON.stringify(await Promise.all(lines.map(outcome))));
