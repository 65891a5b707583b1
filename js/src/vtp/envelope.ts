import type { Bytes } from "../arguments.js";
import { call } from "../backend.js";
import { type Binary, type Int64, narrow, recordBytes } from "./kafka.js";

/** What a record says about itself before its payload begins. */
export interface Envelope {
  /** The protocol version, which names the schema. */
  version: number;
  /** 0 PUT, 1 DELETE, 2 CONTROL, 3 UPDATE or 4 GLOBAL_RT_DIV. */
  messageType: number;
  /** Such as 2 for START_OF_SEGMENT. `null` for data, and in versions after 14. */
  controlType: number | null;
  /** The producer. */
  guid: Bytes;
  segment: number;
  sequence: number;
  /** Milliseconds since 1970, by the producer's clock. */
  timestamp: Int64;
  isHeartbeat: boolean;
  isDolStamp: boolean;
}

/** Reads the leading fields of a record, without its schema. */
export function peek(key: Binary, value: Binary): Envelope {
  const envelope = call("vtp.peek", recordBytes(key, value)) as Envelope;
  envelope.timestamp = narrow(envelope.timestamp as bigint);
  return envelope;
}
