// Node's half of tests/interop/test_vtp.py: consumes what Python produced, and produces for it.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import avsc from "avsc";
import kafkajs from "kafkajs";
import { vtp } from "tightwire";

const plan = JSON.parse(readFileSync(process.env.PLAN, "utf8"));
const kafka = new kafkajs.Kafka({
  brokers: [plan.broker],
  logLevel: kafkajs.logLevel.NOTHING,
  connectionTimeout: 60_000,
  retry: { retries: 12, maxRetryTime: 5000 },
});

/** The first `count` records of some topics, as `eachMessage` gets them. */
async function consume(topics, count) {
  const consumer = kafka.consumer({ groupId: plan.group, maxWaitTimeInMs: 100 });
  const records = [];
  try {
    await consumer.connect();
    await consumer.subscribe({ topics, fromBeginning: true });
    await new Promise((resolve, reject) => {
      const eachMessage = async (record) => records.push(record) === count && resolve();
      consumer.on(consumer.events.CRASH, ({ payload }) => payload.restart || reject(payload.error));
      consumer.run({ eachMessage }).catch(reject);
    });
  } finally {
    await consumer.disconnect();
  }
  return records;
}

test("Node reads what Python produced under each mode", async () => {
  const topics = plan.read.map(({ topic }) => topic);
  const all = await consume(topics, topics.length * plan.records.length);
  for (const { topic, statuses, headerBytes } of plan.read) {
    const records = all.filter((record) => record.topic === topic);
    const cache = new vtp.SchemaCache(plan.knownVersions);
    for (const [index, { message }] of records.entries()) {
      const found = cache.resolve(message.key, message.value, message.headers);
      assert.equal(found.status, statuses[index]);
      assert.deepEqual(found.headers, { lcs: [Buffer.of(0), Buffer.of(1)] });
      if (found.schema === null) continue;
      const envelope = avsc.Type.forSchema(JSON.parse(found.schema), { wrapUnions: true });
      const { guid, segment, sequence, timestamp } = vtp.peek(message.key, message.value);
      const { producer } = envelope.fromBuffer(message.value.subarray(2));
      assert.deepEqual({ ...producer }, { guid, segment, sequence, timestamp, logical: -2 });
    }
    const report = vtp.audit(records, { readerVersion: 13 });
    assert.equal(report.totals.AS_WRITTEN.headerBytes, headerBytes);
  }
});

test("Node produces under each mode", async () => {
  const producer = kafka.producer({ idempotent: true, maxInFlightRequests: 1 });
  await producer.connect();
  try {
    for (const { topic, mode } of plan.write) {
      const messages = plan.records.map((record) => {
        const [key, value] = record.map((digits) => Buffer.from(digits, "hex"));
        const lcs = [Buffer.of(0), Buffer.of(1)];
        return { key, value, headers: { ...vtp.headersFor(mode, key, value, plan.schema), lcs } };
      });
      await producer.send({ topic, messages });
    }
  } finally {
    await producer.disconnect();
  }
});
