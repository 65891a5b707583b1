// Makes V8 throw away its optimised code in the middle of a call into WebAssembly.

import { Session } from "node:inspector";

import { clickhouse } from "tightwire";

const session = new Session();
session.connect();
session.post("Profiler.enable");

// The module asks for the keys of each call's arguments.
const { keys } = Object;
let calls = 0;
Object.keys = (object) => {
  if (++calls === 30_000) session.post("Profiler.startPreciseCoverage", { callCount: true });
  return keys(object);
};

for (let count = 0; count < 30_000; count++) clickhouse.compressSync("rows");
console.log(calls >= 30_000 ? "survived" : "the call was never interrupted");
