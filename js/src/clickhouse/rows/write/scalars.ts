// The writers of types that hold no other type.

import { call } from "../../../backend.js";
import type { TypeTree } from "../../../operations/rows.js";
import { Strings, type Writer } from "./buffers.js";
import { type Context, describe, isBytes, isDate, LONE_SURROGATE } from "./context.js";
import { fastPathOf, setInteger } from "./fast-paths.js";
import { type FixedType, PendingTexts } from "./pending-texts.js";
import { certainlyFits } from "./usual-texts.js";

export function stringWriter(type: TypeTree, context: Context): Writer {
  const strings = new Strings(context.newSink);
  return {
    push(value) {
      if (typeof value === "string") {
        if (!strings.pushText(value)) throw context.misfit(LONE_SURROGATE, type);
      } else if (isBytes(value)) strings.pushBytes(value);
      else throw context.misfit(describe(value), type);
    },
    pushDefault: () => void strings.pushText(""),
    truncate: (rows) => strings.truncate(rows),
    take: (buffers) => void buffers.push(...strings.take()),
  };
}

export function fixedWriter(type: FixedType, context: Context, isEager: boolean): Writer {
  const { width, members, family } = type.details;
  const sink = context.newSink();
  const fastPath = fastPathOf(type.details, sink);
  const canWait = isEager ? certainlyFits(type.details, context.zones) : () => true;
  let texts: PendingTexts | undefined;

  const pushText = (text: string, at: number) => {
    texts ??= new PendingTexts(type, context, sink);
    if (canWait(text)) return texts.push(text, at);
    // A refusal would take the waiting texts with it, so they go first.
    texts.convert();
    texts.push(text, at);
    texts.convert();
  };

  const pushSlowly = (value: unknown, at: number) => {
    if (typeof value === "string") return pushText(value, at);
    // Text is the quicker way for these, and the only one for integers beyond 128 bits.
    const isDecimal =
      family === "decimal" && typeof value === "number" && Number.isSafeInteger(Math.trunc(value));
    if (
      isDecimal ||
      (typeof value === "bigint" &&
        (family === "decimal" || family === "wideInt" || BigInt.asIntN(128, value) !== value))
    ) {
      return pushText(String(value), at);
    }
    const plain = isDate(value) ? value.getTime() : value;
    if (isDate(value) && Number.isNaN(plain)) throw context.misfit("an invalid Date", type);
    if (!(
      typeof plain === "number" ||
      typeof plain === "bigint" ||
      typeof plain === "boolean" ||
      isBytes(plain)
    )) {
      throw context.misfit(describe(value), type);
    }
    const cell = { type: type.name, row: context.row, column: context.column };
    sink.bytes.set(call("rows.encodeValue", { ...cell, value: plain, isDate: isDate(value) }), at);
  };

  return {
    push(value) {
      const at = sink.extend(width);
      if (!fastPath(value, at)) pushSlowly(value, at);
    },
    pushDefault() {
      const at = sink.extend(width);
      if (members[0]) setInteger(sink.view, at, width, members[0][1]);
      else for (let index = 0; index < width; index++) sink.bytes[at + index] = 0;
    },
    truncate(rows) {
      sink.length = rows * width;
      texts?.dropFrom(sink.length);
    },
    take: (buffers) => void buffers.push(sink.take()),
  };
}
