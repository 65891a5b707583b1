// Texts such as ISO times, decimals and addresses, which the core parses. A call into Rust
// costs far more than parsing one, so they are gathered and converted together.

import { call } from "../../../backend.js";
import type { FixedDetails, TypeTree } from "../../../operations/rows.js";
import { view } from "../values.js";
import { ByteSink, Strings } from "./buffers.js";
import { type Context, LONE_SURROGATE } from "./context.js";

export type FixedType = TypeTree & { details: FixedDetails };

/** Converting so many takes a fraction of a millisecond. */
const MAX_PENDING = 2048;

export class PendingTexts {
  // These sinks are not the context's, since each text already has its place in the column's.
  readonly #texts = new Strings(() => new ByteSink());
  /** For each text, its row and the place of its value in the column's sink. */
  readonly #rows = new ByteSink();
  readonly #places = new ByteSink();
  readonly #column: string;

  constructor(
    private readonly type: FixedType,
    private readonly context: Context,
    private readonly sink: ByteSink,
  ) {
    this.#column = context.column;
    context.pending.push(() => this.convert());
  }

  push(text: string, at: number): void {
    if (!this.#texts.pushText(text)) throw this.context.misfit(LONE_SURROGATE, this.type);
    this.#rows.pushFloat64(this.context.row);
    this.#places.pushUint32(at);
    if (this.#places.length >= 4 * MAX_PENDING) this.convert();
  }

  /** Forgets the texts whose place is `end` or later. */
  dropFrom(end: number): void {
    let kept = this.#places.length / 4;
    while (kept > 0 && this.#places.uint32At(kept - 1) >= end) kept--;
    this.#texts.truncate(kept);
    this.#rows.length = 8 * kept;
    this.#places.length = 4 * kept;
  }

  convert(): void {
    if (this.#places.length === 0) return;
    const places = view(Uint32Array, this.#places.take());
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
