// What a body holds: its rows as a table, its text, or a hex dump. Holes are listed above it.

import type { Report, ReportContent, ReportRows } from "../js/src/inspect.js";
import { byId, element } from "./dom.js";
import type { Engine } from "./engine.js";
import { count, grouped, hex, size, visible } from "./text.js";

const MAX_HOLES = 5;
/** The rows just before a bad one often show what went wrong. */
const ROWS_BEFORE_BAD = 2;
/** A hex dump then has room for only 8 bytes on a line. */
const NARROW = matchMedia("(width < 680px)");

export class ContentView {
  readonly #row = byId<HTMLInputElement>("row");
  readonly #view = byId<HTMLSelectElement>("view");
  #report: Report | undefined;

  constructor(private readonly engine: Engine) {
    this.#row.onchange = () => {
      if (this.#row.reportValidity() && this.#row.value)
        void this.#goToRow(this.#row.valueAsNumber);
    };
    this.#view.onchange = () => this.#draw();
    NARROW.onchange = () => this.#draw();
  }

  async show(report: Report): Promise<void> {
    const { content, rows, format } = (this.#report = report);
    byId("content").hidden = !content;
    if (!content) return;
    const holes = content.holes.slice(0, MAX_HOLES).map(({ message }) => message);
    const unlisted = content.holes.length - holes.length;
    if (unlisted) holes.push(`The report has ${count(unlisted, "more hole")}.`);
    byId("holes").replaceChildren(...holes.map((text) => element("li", "", text)));
    byId("row-controls").hidden = format !== "clickhouse";
    byId("row-label").hidden = this.#view.hidden = !rows;
    this.#view.value = rows ? "rows" : "bytes";
    Object.assign(this.#row, { value: "", max: rows?.count ?? "" });
    if (rows) showRows(rows);
    this.#draw();
    if (rows?.bad) await this.#goToRow(Math.max(1, rows.bad.row - ROWS_BEFORE_BAD));
  }

  async #goToRow(row: number): Promise<void> {
    const report = this.#report;
    const rows = await this.engine.call("rows", row);
    if (!rows || !report || report !== this.#report) return;
    this.#report = { ...report, rows };
    this.#view.value = "rows";
    showRows(rows);
    this.#draw();
  }

  #draw(): void {
    const { content, rows } = this.#report ?? {};
    if (!content) return;
    const table = this.#view.value === "rows" ? rows : undefined;
    byId("rows").hidden = !table;
    byId("preview").hidden = Boolean(table);
    byId("content-note").textContent = table ? describeRows(table) : showPreview(content);
  }
}

function showRows({ columns, first, preview, bad }: ReportRows): void {
  const heading = (...children: (Node | string)[]) =>
    Object.assign(element("th", "", ...children), { scope: "col" });
  const names = columns.map(({ name, type }) =>
    heading(visible(name), " ", element("small", "", visible(type ?? ""))),
  );
  const lines = preview.map((cells, index) => {
    const isBad = first + index === bad?.row;
    const number = element("th", "", grouped(first + index), isBad ? " ▲ bad" : "");
    const cell = (text: string, at: number) =>
      element("td", isBad && columns[at]?.name === bad.column ? "fails" : "", visible(text));
    return element(
      "tr",
      isBad ? "bad" : "",
      Object.assign(number, { scope: "row" }),
      ...cells.map(cell),
    );
  });
  const head = element("thead", "", element("tr", "", heading("Row"), ...names));
  byId("rows").replaceChildren(element("table", "", head, element("tbody", "", ...lines)));
  byId("rows").scrollTop = 0;
}

function describeRows({ format, count: total, first, preview }: ReportRows): string {
  const last = first + preview.length - 1;
  const shown = `Rows ${grouped(first)} to ${grouped(last)} are shown.`;
  const isPart = preview.length > 0 && preview.length < total;
  return `${count(total, "row")} as ${visible(format)}. ${isPart ? shown : ""}`;
}

/** Draws the preview, and returns a note about it. */
function showPreview({ size: length, encoding, preview }: ReportContent): string {
  const isText = encoding === "text";
  const view = byId("preview");
  view.textContent = isText ? visible(preview) : hexDump(preview, NARROW.matches ? 8 : 16);
  view.className = isText ? "" : "dump";
  view.scrollTop = 0;
  const shown = isText ? new Blob([preview]).size : preview.length / 2;
  const rest = shown < length ? ` The first ${size(shown)} are shown: download it for all.` : "";
  return `${size(length)} of ${isText ? "text" : "binary data"}.${rest}`;
}

function hexDump(digits: string, width: number): string {
  const pairs = digits.match(/../g) ?? [];
  const lines = [];
  for (let at = 0; at < pairs.length; at += width) {
    const line = pairs.slice(at, at + width);
    const text = String.fromCharCode(...line.map((pair) => parseInt(pair, 16)));
    lines.push(
      `${hex(at, 4)}  ${line.join(" ").padEnd(3 * width)} ${text.replace(/[^ -~]/g, "·")}`,
    );
  }
  return lines.join("\n");
}
