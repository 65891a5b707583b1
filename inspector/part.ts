// A MergeTree part: its columns with the rows that each has lost, and its files.

import type { ReportPart, ReportPartFile, RowRange } from "../js/src/inspect.js";
import { byId, element } from "./dom.js";
import { download, toast } from "./export.js";
import type { CheckedPart } from "./parts.js";
import { count, grouped, size, visible } from "./text.js";

/** The report has the rest. What is faulty comes first. */
const MAX_LISTED = 1000;
const MAX_RANGES = 6;

const STATES: Record<ReportPartFile["state"], [tone: string, word: string]> = {
  damaged: ["error", "Damaged"],
  missing: ["error", "Missing"],
  unexpected: ["error", "Unexpected"],
  unchecked: ["warning", "Unchecked"],
  valid: ["valid", "Valid"],
};

export function showPart({ report, mended }: CheckedPart, onOpen: (path: string) => void): void {
  const { part } = report;
  byId("part").hidden = !part;
  if (!part) return;
  showColumns(part);
  const order = Object.keys(STATES);
  const files = part.files.toSorted((a, b) => order.indexOf(a.state) - order.indexOf(b.state));
  const rows = files.slice(0, MAX_LISTED).map((it) => fileRow(it, mended.get(it.path), onOpen));
  byId("part-files").replaceChildren(...rows);
  const faulty = files.filter(({ state }) => STATES[state][0] === "error").length;
  byId("files-title").textContent =
    `${count(files.length, "file")}, ${faulty ? grouped(faulty) : "none"} faulty` +
    unlisted(files.length);
}

const unlisted = (length: number) =>
  length > MAX_LISTED ? `. The report has the ${grouped(length - MAX_LISTED)} not listed` : "";

function showColumns({ columns, lost, rows, intact }: ReportPart): void {
  const types = new Map(columns.map(({ name, type }) => [name, type ?? ""]));
  const faulty = new Set(lost.map(({ column }) => column));
  const lines = lost.map(({ column, rows: ranges }) => {
    const text = ranges ? describe(ranges, rows) : "All";
    const cell = element(
      "td",
      "",
      strip(ranges ?? [[0, 1]], rows ?? 1),
      element("span", "fails", text),
    );
    return columnRow(column ?? "Unknown column", types.get(column ?? "") ?? "", cell);
  });
  for (const [name, type] of types) {
    if (faulty.has(name) || lines.length >= MAX_LISTED) continue;
    // Damage whose owner is unknown may be in any column.
    const isKnown = intact && !faulty.has(null);
    const content = isKnown ? [strip([], 1), "None"] : ["Not known"];
    lines.push(columnRow(name, type, element("td", "", ...content)));
  }
  byId("part-columns").replaceChildren(...lines.slice(0, MAX_LISTED));
  byId("columns-title").textContent =
    count(types.size, "column") +
    (rows === null ? "" : ` of ${count(rows, "row")}`) +
    unlisted(types.size);
  byId("part-intact").textContent = intact
    ? `Rows that are intact in every column: ${describe(intact, rows).toLowerCase()}.`
    : "It cannot be told which rows are intact.";
}

function columnRow(name: string, type: string, cell: HTMLElement): HTMLElement {
  const heading = element("th", "", visible(name), " ", element("small", "", visible(type)));
  return element("tr", "", Object.assign(heading, { scope: "row" }), cell);
}

function describe(ranges: RowRange[], rows: number | null): string {
  if (ranges[0]?.[0] === 0 && ranges[0][1] === rows) return "All";
  const texts = ranges
    .slice(0, MAX_RANGES)
    .map(([start, end]) => `${grouped(start)} to ${grouped(end - 1)}`);
  if (ranges.length > MAX_RANGES) texts.push(count(ranges.length - MAX_RANGES, "more range"));
  return texts.join("; ") || "None";
}

/** All the rows as a bar, with the lost ones marked. The text beside it says the same. */
function strip(lost: RowRange[], rows: number): HTMLElement {
  const marks = lost.slice(0, MAX_LISTED).map(([start, end]) => {
    const mark = element("span", "faulty");
    mark.style.left = `${(100 * start) / rows}%`;
    mark.style.width = `${(100 * (end - start)) / rows}%`;
    return mark;
  });
  return element("span", "strip", ...marks);
}

function fileRow(
  file: ReportPartFile,
  mended: Blob | undefined,
  onOpen: (path: string) => void,
): HTMLElement {
  const [tone, word] = STATES[file.state];
  const name = element(file.size ? "button" : "span", file.size ? "link" : "", visible(file.path));
  if (file.size) name.onclick = () => onOpen(file.path);
  const heading = Object.assign(element("th", "", name), { scope: "row" });
  // A long column's files are named after its hash.
  const owners = file.columns.filter((column) => !file.path.startsWith(column));
  if (owners.length) heading.append(" ", element("small", "", visible(owners.join(", "))));
  if (mended) {
    const button = element("button", "primary", "Download repaired");
    button.onclick = () => toast(download(mended, file.path));
    heading.append(button);
  }
  const figures = [
    file.size === null ? "" : size(file.size),
    file.blocks ? grouped(file.blocks) : "",
  ];
  const cells = figures.map((figure) => element("td", "number", figure));
  return element("tr", "", heading, element("td", `state ${tone}`, word), ...cells);
}
