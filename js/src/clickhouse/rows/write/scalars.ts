// The writers of types that hold no other type.

import { call } from "../../../backend.js";
import type { FixedDetails, TypeTree } from "../../../operations/rows.js";
import { view } from "../values.js";
import { type ByteSink, Strings, type Writer } from "./buffers.js";
import { type Context, describe, isBytes, isDate, LONE_SURROGATE } from "./context.js";
import { fastPathOf, setInteger } from "./fast-paths.js";

type FixedType = TypeTree & { details: FixedDetails };

export function stringWriter(type: TypeTree, context: Context, isEager: boolean): Writer {
  const strings = new Strings(context.newSink, isEager);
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

/** An eager writer refuses a bad text at once. Any other may do so only in `context.settle`. */
export function fixedWriter(type: FixedType, context: Context, isEager: boolean): Writer {
  const { width, members, family } = type.details;
  const sink = context.newSink();
  const fastPath = fastPathOf(type.details, sink);
  let texts: PendingTexts | undefined;

  const pushText = (text: string, at: number) => {
    texts ??= new PendingTexts(type, context, sink);
    texts.push(text, at);
    if (isEager) texts.convert();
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
    truncate: (rows) => void (sink.length = rows * width),
    take: (buffers) => void buffers.push(sink.take()),
  };
}

/**
 * Texts such as UUIDs, ISO times, decimals and addresses, which the core parses. A call into Rust costs
 * far more than parsing one, so they are gathered and converted together.
 */
class PendingTexts {
  readonly #texts: Strings;
  /** For each text, its row and the place of its value in the column's sink. */
  readonly #rows: ByteSink;
  readonly #places: ByteSink;
  readonly #column: string;

  constructor(
    private readonly type: FixedType,
    private readonly context: Context,
    private readonly sink: ByteSink,
  ) {
    this.#texts = new Strings(context.newSink, false);
    this.#rows = context.newSink();
    this.#places = context.newSink();
    this.#column = context.column;
    context.pending.push(() => this.convert());
  }

  push(text: string, at: number): void {
    if (!this.#texts.pushText(text)) throw this.context.misfit(LONE_SURROGATE, this.type);
    this.#rows.pushFloat64(this.context.row);
    this.#places.pushUint32(at);
  }

  convert(): void {
    const places = view(Uint32Array, this.#places.take());
    if (places.length === 0) return;
    const { width, zone } = this.type.details;
    const [lengths, bytes] = this.#texts.take();
    const texts = {
      type: this.type.name,
      column: this.#column,
      lengths,
      bytes,
      rows: this.#rows.take(),
    };
    let result = call("rows.encodeTexts", { ...texts, resolved: new Uint8Array() });
    if (result.naive.length > 0) {
      const seconds = view(Float64Array, result.naive).map(this.context.zones.of(zone));
      result = call("rows.encodeTexts", { ...texts, resolved: new Uint8Array(seconds.buffer) });
    }
    const [from, to] = [result.stored, this.sink.bytes];
    const isContiguous = places.at(-1)! + width - places[0]! === from.length;
    if (isContiguous) return to.set(from, places[0]);
    for (let index = 0, source = 0; index < places.length; index++) {
      for (let at = places[index]!, end = at + width; at < end;) to[at++] = from[source++]!;
    }
  }
}
