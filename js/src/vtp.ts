// Venice's `vtp` Kafka header, which carries the Avro schema of the record's envelope.

export { Audit, audit, auditDump, type AuditOptions, type KafkaRecord } from "./vtp/audit.js";
export { type Resolution, SchemaCache } from "./vtp/cache.js";
export { type Envelope, peek } from "./vtp/envelope.js";
export type { Headers, Int64 } from "./vtp/kafka.js";
export { headersFor, Mode, shouldAttach } from "./vtp/mode.js";
export type { Outcome, PartitionReport, Problem, Report, Verdict } from "./vtp/report.js";
