// The bytes. Only the rows in sight exist, and they are fetched as the view moves.

import type { ReportNode } from "../js/src/inspect.js";
import { element } from "./dom.js";
import type { Engine } from "./engine.js";
import { hex } from "./text.js";
import { holds, placedChildren, type Range, tintOf } from "./tree.js";

const ROW_HEIGHT = 22;
/** Browsers cap an element's height, so past this the scroll bar is scaled. */
const MAX_HEIGHT = 8_000_000;
const WIDTH_FOR_16_COLUMNS = 570;

export class HexView {
  readonly #rows = element("div", "rows");
  readonly #spacer = element("div", "", this.#rows);
  #size = 0;
  #faults: number[] = [];
  #selection: Range = [0, 0];
  #cursor = 0;
  /** The first byte in sight, and where the scroll bar stood when that was set. */
  #top = { offset: 0, scroll: 0 };
  #lastDraw = 0;
  /** The part of a row that the wheel has turned but the view has not yet moved. */
  #wheelRows = 0;

  constructor(
    private readonly view: HTMLElement,
    private readonly engine: Engine,
    private readonly onPick: (offset: number) => void,
  ) {
    view.append(this.#spacer);
    new ResizeObserver(() => this.#scrollTo(this.#firstRow)).observe(view);
    view.onscroll = () => {
      if (view.scrollTop === this.#top.scroll) return;
      const row = Math.round((view.scrollTop / this.#maxScroll) * this.#maxFirstRow);
      this.#top = { offset: row * this.#columns, scroll: view.scrollTop };
      void this.#draw();
    };
    // On a scaled scroll bar a pixel stands for many rows, so the wheel moves by rows itself.
    view.addEventListener("wheel", (event) => this.#onWheel(event), { passive: false });
    view.onclick = ({ target }) => {
      const { offset } = (target as HTMLElement).dataset;
      if (offset) this.#pick(Number(offset));
    };
    view.onkeydown = (event) => {
      const step = this.#stepFor(event.key);
      if (step === undefined) return;
      event.preventDefault();
      this.#pick(Math.max(0, Math.min(this.#size - 1, this.#cursor + step)));
    };
  }

  show(size: number, faults: number[]): void {
    [this.#size, this.#faults, this.#selection, this.#cursor] = [size, faults, [0, 0], 0];
    this.#rows.replaceChildren();
    if (size) this.#scrollTo(0);
  }

  /** Highlights `range`, and brings `cursor` into sight. */
  select(range: Range, cursor = range[0]): void {
    [this.#selection, this.#cursor] = [range, cursor];
    const [row, first, rows] = [Math.floor(cursor / this.#columns), this.#firstRow, this.#inSight];
    const nearest = Math.min(Math.max(first, row - rows + 1), row);
    this.#scrollTo(Math.abs(nearest - first) > 1 ? row - Math.floor(rows / 3) : nearest);
  }

  get #columns(): number {
    return this.view.clientWidth >= WIDTH_FOR_16_COLUMNS ? 16 : 8;
  }

  get #firstRow(): number {
    return Math.min(Math.floor(this.#top.offset / this.#columns), this.#maxFirstRow);
  }

  get #inSight(): number {
    return Math.max(1, Math.floor(this.view.clientHeight / ROW_HEIGHT));
  }

  get #maxFirstRow(): number {
    return Math.max(0, Math.ceil(this.#size / this.#columns) - this.#inSight);
  }

  get #maxScroll(): number {
    return Math.max(1, this.view.scrollHeight - this.view.clientHeight);
  }

  #stepFor(key: string): number | undefined {
    const [row, page] = [this.#columns, this.#columns * this.#inSight];
    const steps: Record<string, number> = {
      ArrowLeft: -1,
      ArrowRight: 1,
      ArrowUp: -row,
      ArrowDown: row,
      PageUp: -page,
      PageDown: page,
      Home: -Infinity,
      End: Infinity,
      Enter: 0,
    };
    return steps[key];
  }

  #onWheel(event: WheelEvent): void {
    const isScaled = Math.ceil(this.#size / this.#columns) * ROW_HEIGHT > MAX_HEIGHT;
    const isAtEnd = this.#firstRow === (event.deltaY < 0 ? 0 : this.#maxFirstRow);
    if (!isScaled || isAtEnd || event.ctrlKey || !event.deltaY) return;
    event.preventDefault();
    this.#wheelRows += event.deltaY * ([1 / ROW_HEIGHT, 1, this.#inSight][event.deltaMode] ?? 1);
    const rows = Math.trunc(this.#wheelRows);
    this.#wheelRows -= rows;
    this.#scrollTo(this.#firstRow + rows);
  }

  #pick(offset: number): void {
    this.select(this.#selection, offset);
    this.onPick(offset);
  }

  #scrollTo(wanted: number): void {
    const height = Math.ceil(this.#size / this.#columns) * ROW_HEIGHT;
    this.#spacer.style.height = `${Math.min(height, MAX_HEIGHT)}px`;
    const row = Math.max(0, Math.min(wanted, this.#maxFirstRow));
    this.view.scrollTop = (row / Math.max(1, this.#maxFirstRow)) * this.#maxScroll;
    this.#top = { offset: row * this.#columns, scroll: this.view.scrollTop };
    void this.#draw();
  }

  async #draw(): Promise<void> {
    const [draw, columns] = [++this.#lastDraw, this.#columns];
    const start = this.#firstRow * columns;
    const end = Math.min(this.#size, start + this.#inSight * columns);
    if (start >= end) return;
    const { bytes, nodes, firstPart } = await this.engine.call("window", start, end);
    if (draw !== this.#lastDraw) return;
    const fields = nodes.flatMap((node, index) => tinted(node, firstPart + index));
    const rows = [];
    for (let at = 0; at < bytes.length; at += columns) {
      rows.push(this.#row(start + at, bytes.subarray(at, at + columns), fields));
    }
    this.#rows.style.setProperty("--columns", String(columns));
    this.#rows.replaceChildren(...rows);
  }

  #row(start: number, bytes: Uint8Array, fields: Field[]): HTMLElement {
    const [digits, letters] = [element("span", "digits"), element("span", "letters")];
    bytes.forEach((byte, index) => {
      const offset = start + index;
      const marks = [
        holds(this.#selection, offset) && "selected",
        offset === this.#cursor && "cursor",
        this.#faults.includes(offset) && "fault",
      ].filter(Boolean);
      const tint = fields.find(({ range }) => holds(range, offset))?.tint;
      const isPrintable = byte >= 0x20 && byte < 0x7f;
      const pair = element("span", [tint, ...marks].join(" "), hex(byte));
      const letter = element(
        "span",
        marks.join(" "),
        isPrintable ? String.fromCharCode(byte) : "·",
      );
      pair.dataset.offset = letter.dataset.offset = String(offset);
      digits.append(pair);
      letters.append(letter);
    });
    const address = String(start).padStart(Math.max(4, String(this.#size).length));
    return element("div", "", element("span", "address", address), digits, letters);
  }
}

type Field = { range: Range; tint: string };

/** The innermost fields of `node`, each in the tint that it has in the tree. */
function tinted(node: ReportNode, index: number): Field[] {
  const children = placedChildren(node);
  return children.length ? children.flatMap(tinted) : [{ ...node, tint: tintOf(node, index) }];
}
