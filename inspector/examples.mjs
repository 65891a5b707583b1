// The page's built-in examples, made when it is built. The data is invented.

import { deflateSync } from "node:zlib";
import { inspect as print } from "node:util";

const POSITION =
  "MySQL56/6f2a9c14-0b7e-11f0-a3d1-0242ac120002:1-48211907," +
  "91d4e7b0-2c55-11f0-8f6b-0242ac120003:1-903114:903120-911542," +
  "c80b33fe-5a19-11f0-b2c4-0242ac120004:1-77";
const EXCEPTION =
  "Code: 241. DB::Exception: Query memory limit exceeded: would use 9.32 GiB. " +
  "(MEMORY_LIMIT_EXCEEDED) (version 25.8.1.1)\n";
const HEARTBEAT = "81545f3cbd093909a467a583ef39e468";
const PRODUCER = "5be1a0c7d2934e18b6f07a3c91e4d825";

let seed = 1;
const random = (below) => ((seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) >>> 8) % below;

/** Rows with more noise in them shrink less. */
function rows(count, noise = 0) {
  const pick = (...choices) => choices[random(choices.length)];
  const row = () => ({
    ts: 1790000000 + random(600),
    event: pick("page_view", "page_view", "click", "signup"),
    path: pick("/", "/pricing", "/docs/start"),
    session: Array.from({ length: noise }, () => random(36).toString(36)).join(""),
  });
  return Array.from({ length: count }, () => JSON.stringify(row()) + "\n").join("");
}

function xxd(bytes) {
  const lines = [];
  for (let at = 0; at < bytes.length; at += 16) {
    const line = bytes.subarray(at, at + 16);
    const groups = line.toString("hex").replace(/.{4}/g, "$& ");
    const text = line.toString("latin1").replace(/[^ -~]/g, ".");
    lines.push(`${at.toString(16).padStart(8, "0")}: ${groups.padEnd(40)} ${text}`);
  }
  return lines.join("\n");
}

function table(column, value) {
  const rule = `+${"-".repeat(value.length + 2)}+`;
  return [rule, `| ${column.padEnd(value.length)} |`, rule, `| ${value} |`, rule].join("\n");
}

const escaped = (bytes) => `b'${bytes.toString("hex").replace(/../g, "\\x$&")}'`;

function mysqlValue(text, writeLength = "writeUInt32LE") {
  const length = Buffer.alloc(4);
  length[writeLength](text.length);
  return Buffer.concat([length, deflateSync(text)]);
}

/** A start of segment, or else a put, in version 14 of the envelope. */
function veniceRecord(guid, sequence = 0) {
  const time = "80b0d8c3986801";
  const [key, value] =
    sequence === 0
      ? [`02${guid}0000000000000000`, `170e04${guid}0000${time}06040004020000`]
      : ["000c757365722d37", `170e00${guid}000${sequence * 2}${time}000a68656c6c6f02010000`];
  return [key, value].map((digits) => Buffer.from(digits, "hex").toString("latin1"));
}

function kcatDump() {
  const fields = [{ name: "messageType", type: "int", doc: "A stand-in. ".repeat(1400) }];
  const schema = JSON.stringify({ type: "record", name: "KafkaMessageEnvelope", fields });
  const records = [[PRODUCER], [PRODUCER, 1], [HEARTBEAT], [PRODUCER, 2], [HEARTBEAT]];
  const lines = records.map(([guid, sequence], offset) => {
    const [key, payload] = veniceRecord(guid, sequence);
    const headers = sequence ? undefined : ["vtp", schema];
    return JSON.stringify({ topic: "store_v1", partition: 0, offset, headers, key, payload });
  });
  return Buffer.from(lines.join("\n") + "\n", "latin1");
}

export async function examples() {
  const { clickhouse, init } = await import("tightwire/wasm");
  await init();
  const block = (text) => Buffer.from(clickhouse.compressSync(text));
  const sizes = [34, 40, 22, 38, 40, 28, 36, 40, 18, 32, 40, 12];
  const blocks = sizes.map((count, index) => block(rows(count, [4, 8, 40, 12, 0][index % 5])));
  const small = block(rows(6, 4));
  const swapped = Buffer.concat([small.subarray(8, 16), small.subarray(0, 8), small.subarray(16)]);
  const flipped = blocks.map((each) => Buffer.from(each));
  flipped[2][61] ^= 0x04;
  const reply = Buffer.concat([small, block(EXCEPTION)]);
  const query = Buffer.from("INSERT INTO events FORMAT JSONEachRow\n");
  const head = `POST /?query=INSERT+INTO+events+FORMAT+JSONEachRow HTTP/1.1\r\nContent-Length: ${small.length}\r\n\r\n`;
  const stored = mysqlValue(POSITION);

  const valid = {
    "ClickHouse body, in base64": Buffer.concat(blocks).toString("base64"),
    "Compressed position, in a MySQL table": table("pos", `0x${stored.toString("hex")}`),
    "Clear Vitess position": POSITION,
    "Venice heartbeat, in hex": Buffer.from(veniceRecord(HEARTBEAT)[1], "latin1").toString("hex"),
    "Venice topic, from kcat -J": kcatDump(),
  };
  const broken = {
    "Checksum halves swapped": xxd(swapped),
    "A flipped bit in block 3": xxd(Buffer.concat(flipped)),
    "Plain query before the blocks": escaped(Buffer.concat([query, small])),
    "Two positions, one cut short": `id\tworkflow\tHEX(pos)\n1\torders\t${stored.toString("hex")}\n2\tusers\t${stored.toString("hex", 0, 60)}\n`,
    "Request without decompress=1": Buffer.concat([Buffer.from(head), small]),
    "Exception after the rows": reply.toString("hex"),
    "Big-endian MySQL length": `[${Int8Array.from(mysqlValue(POSITION, "writeUInt32BE")).join(", ")}]`,
    "Latin-1 turned into UTF-8": Buffer.from(stored.toString("latin1")).toString("hex"),
    "Buffer cut short by console.log": print(stored),
  };
  return Object.entries({ Valid: valid, Broken: broken }).flatMap(([group, inputs]) =>
    Object.entries(inputs).map(([name, input]) =>
      typeof input === "string"
        ? { group, name, text: input }
        : { group, name, file: input.toString("base64") },
    ),
  );
}
