// Draws a report, and keeps the tree, the bytes and the chart pointing at the same place.

import type { Report, ReportContent } from "../js/src/inspect.js";
import { type Audit, showAudit } from "./audit.js";
import { barsThatFit, showChart } from "./chart.js";
import { byId } from "./dom.js";
import type { Engine } from "./engine.js";
import { HexView } from "./hex.js";
import { grouped, size, visible } from "./text.js";
import { holds, type Range, Tree } from "./tree.js";
import { showVerdict } from "./verdict.js";

export class Results {
  report: Report | undefined;
  readonly #tree = new Tree(byId("tree"), (range) => this.#select(range));
  readonly #hex: HexView;
  #lastMove = 0;

  constructor(private readonly engine: Engine) {
    this.#hex = new HexView(byId("hex"), engine, (offset) => void this.#goToByte(offset));
    new ResizeObserver(() => void this.#drawChart()).observe(byId("chart"));
  }

  hide(): void {
    this.report = undefined;
    this.#hex.show(0, []);
    byId("verdict").hidden = byId("details").hidden = true;
  }

  async show(report: Report): Promise<void> {
    this.report = report;
    showVerdict(report, (offset) => {
      void this.#goToByte(offset);
      byId("hex").focus();
    });
    // The verdict is painted before any of the rest is laid out.
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    if (this.report !== report || report.size === 0) return;

    const { format, content, audit, findings, omitted } = report;
    byId("blocks").hidden = format !== "clickhouse" || omitted === 0;
    byId("audit").hidden = !audit;
    byId("content").hidden = !content;
    byId("details").hidden = false;
    byId("cursor").textContent = "Pick a byte to see its field.";
    if (audit) showAudit(audit as unknown as Audit);
    if (content) showContent(content);

    const faults = findings.flatMap(({ offset }) => offset ?? []);
    const places = faults.map((offset) => Math.min(offset, report.size - 1));
    this.#hex.show(report.size, places);
    const slice = (start: number, end: number) => this.engine.call("nodes", start, end);
    const parts = { length: omitted, noun: audit ? "Records" : "Parts", slice };
    await Promise.all([this.#tree.show(parts, places), this.#drawChart()]);
    if (places[0] !== undefined) await this.#goToByte(places[0]);
  }

  async #drawChart(): Promise<void> {
    const view = byId("chart");
    if (!this.report || view.clientWidth === 0) return;
    const bars = await this.engine.call("bars", barsThatFit(view));
    byId("blocks").hidden = !bars.some(({ raw }) => raw > 0);
    showChart(view, bars, (part) => void this.#goToPart(part));
  }

  #select(range: Range): void {
    this.#lastMove++;
    this.#hex.select(range);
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
    const path = await this.#tree.reveal(await this.engine.call("partAt", offset), offset);
    if (move !== this.#lastMove) return;
    const fields = path.filter(({ range }) => holds(range, offset));
    this.#hex.select(fields.at(-1)?.range ?? [offset, offset + 1], offset);
    const names = fields.map(({ label }) => visible(label));
    byId("cursor").textContent = [`Byte ${grouped(offset)}`, ...names].join(" › ");
  }
}

function showContent({ size: length, complete, encoding, preview }: ReportContent): void {
  const isText = encoding === "text";
  byId("preview").textContent = isText ? visible(preview) : preview.replace(/../g, "$& ");
  byId("preview").scrollTop = 0;
  const shown = isText ? new Blob([preview]).size : preview.length / 2;
  byId("content-note").textContent = [
    `${size(length)} of ${isText ? "text" : "binary data, in hex"}.`,
    complete ? "" : "The rest could not be decoded.",
    shown < length ? `The first ${size(shown)} are shown: download it for all.` : "",
  ].join(" ");
}
