// Draws a report, and keeps the tree, the bytes and the chart pointing at the same place.

import type { Finding, Report } from "../js/src/inspect.js";
import { type Audit, showAudit } from "./audit.js";
import { barsThatFit, markBar, showChart } from "./chart.js";
import { ContentView } from "./content.js";
import { byId } from "./dom.js";
import type { Engine } from "./engine.js";
import { HexView } from "./hex.js";
import { showPart } from "./part.js";
import type { CheckedPart } from "./parts.js";
import { grouped, visible } from "./text.js";
import { holds, type Range, Tree } from "./tree.js";
import { markValue, showValues } from "./values.js";
import { isInContent, showVerdict } from "./verdict.js";

export class Results {
  report: Report | undefined;
  readonly #tree = new Tree(byId("tree"), (range) => this.#select(range));
  readonly #hex: HexView;
  readonly #content: ContentView;
  #lastMove = 0;
  /** The index of the part that the selection is in. */
  #part = -1;

  constructor(private readonly engine: Engine) {
    this.#hex = new HexView(byId("hex"), engine, (offset) => void this.#goToByte(offset));
    this.#content = new ContentView(engine);
    new ResizeObserver(() => void this.#drawChart()).observe(byId("chart"));
  }

  hide(): void {
    this.report = undefined;
    this.#hex.show(0, []);
    byId("values").hidden = byId("verdict").hidden = byId("details").hidden = true;
    byId("part").hidden = true;
  }

  /** `offset` is the byte to open on, in place of the first fault. */
  async show(report: Report, offset?: number): Promise<void> {
    showValues(report.values, "value", (value) => {
      void this.engine.call("select", value).then((chosen) => this.#showValue(chosen));
    });
    await this.#showValue(report);
    if (offset !== undefined && this.report === report && report.size > 0) {
      await this.#goToByte(Math.min(offset, report.size - 1));
    }
  }

  /** Shows the part at `index`. `onOpen` leads to one of its files. */
  showParts(
    parts: CheckedPart[],
    index: number,
    onChoose: (index: number) => void,
    onOpen: (path: string, offset?: number) => void,
  ): void {
    const choose = (index: number) => {
      const checked = parts[index] as CheckedPart;
      const { findings } = (this.report = checked.report);
      onChoose(index);
      markValue(index + 1);
      showVerdict(checked.report, (offset, path) => path && onOpen(path, offset));
      showPart(checked, onOpen);
      byId("search").hidden =
        checked.isDeep || !findings.some(({ code }) => code === "CHECKSUM_MISMATCH");
    };
    const values = parts.map(({ name, report }) => ({ ...report, label: name }));
    showValues(values, "part", (number) => choose(number - 1));
    choose(index);
  }

  async #showValue(report: Report): Promise<void> {
    [this.report, this.#part] = [report, -1];
    markValue(report.value);
    showVerdict(report, (offset) => {
      void this.#goToByte(offset);
      byId("hex").focus();
    });
    void this.engine.call("canSearch").then((can) => (byId("search").hidden = !can));
    // The verdict is painted before any of the rest is laid out.
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    if (this.report !== report) return;
    byId("details").hidden = report.size === 0;
    if (report.size === 0) return;

    const { format, audit, findings, omitted } = report;
    byId("blocks").hidden = format !== "clickhouse" || omitted === 0;
    byId("audit").hidden = !audit;
    byId("cursor").textContent = "Pick a byte to see its field.";
    if (audit) showAudit(audit as unknown as Audit);
    void this.#content.show(report);

    // The panels open on the first error, and on a warning only if no error has a place.
    const faults = ["error", "warning"].flatMap((wanted) =>
      findings.filter(({ severity, offset }) => severity === wanted && offset !== null),
    );
    const placeOf = ({ offset }: Finding) => Math.min(offset ?? 0, report.size - 1);
    const places = faults.filter(({ code }) => !isInContent(code, report)).map(placeOf);
    this.#hex.show(report.size, places);
    const slice = (start: number, end: number) => this.engine.call("nodes", start, end);
    const parts = { length: omitted, noun: audit ? "Records" : "Parts", slice };
    await Promise.all([this.#tree.show(parts, places), this.#drawChart()]);
    const [first] = faults;
    if (!first) return;
    if (!isInContent(first.code, report)) return this.#goToByte(placeOf(first));
    await this.#goToPart(await this.engine.call("partAt", placeOf(first)));
  }

  async #drawChart(): Promise<void> {
    const view = byId("chart");
    if (!this.report || view.clientWidth === 0) return;
    const bars = await this.engine.call("bars", barsThatFit(view));
    byId("blocks").hidden = !bars.some(({ raw }) => raw > 0);
    showChart(view, bars, (part) => void this.#goToPart(part));
    markBar(view, this.#part);
  }

  #markPart(part: number): void {
    this.#part = part;
    markBar(byId("chart"), part);
  }

  #select(range: Range): void {
    this.#lastMove++;
    this.#hex.select(range);
    void this.engine.call("partAt", range[0]).then((part) => this.#markPart(part));
    const [start, end] = range;
    const bytes = `Bytes ${grouped(start)} to ${grouped(end - 1)}`;
    byId("cursor").textContent = end - start === 1 ? `Byte ${grouped(start)}` : bytes;
  }

  async #goToPart(part: number): Promise<void> {
    const [node] = await this.#tree.reveal(part);
    if (node) this.#select(node.range);
  }

  async #goToByte(offset: number): Promise<void> {
    const move = ++this.#lastMove;
    const part = await this.engine.call("partAt", offset);
    const path = await this.#tree.reveal(part, offset);
    if (move !== this.#lastMove) return;
    this.#markPart(part);
    const fields = path.filter(({ range }) => holds(range, offset));
    this.#hex.select(fields.at(-1)?.range ?? [offset, offset + 1], offset);
    const names = fields.map(({ label }) => visible(label));
    byId("cursor").textContent = [`Byte ${grouped(offset)}`, ...names].join(" › ");
  }
}
