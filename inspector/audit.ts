// What the vtp header costs in each partition under each mode, and which readers it fails.

import { byId, element } from "./dom.js";
import { count, grouped, visible } from "./text.js";

interface Cost {
  headers: number;
  header_bytes: number;
  saved_bytes: number;
  /** Headers that the bytes leave out, since no record shows their schema. */
  unsized_headers: number;
}

interface Outcome extends Cost {
  first_failure: string | null;
  failing_starts: [string, string][];
}

export interface Audit {
  reader_version: number;
  starts: number;
  assumptions: string[];
  totals: Record<string, Cost & { failing_partitions: number }>;
  verdicts: Record<string, { failing_starts: number }>;
  partitions: { topic: string; partition: number; modes: Record<string, Outcome> }[];
}

const MAX_PARTITIONS = 100;
const MAX_RANGES = 4;

/** A sentence for the verdict if the reader fails on the dump as it was written, or else "". */
export function readerFailure(audit: Audit | null): string {
  const failing = audit?.totals.AS_WRITTEN?.failing_partitions;
  if (!audit || !failing) return "";
  return `A reader of version ${audit.reader_version} fails in ${count(failing, "partition")}.`;
}

export function showAudit(audit: Audit): void {
  const { reader_version, partitions, assumptions, totals, verdicts, starts } = audit;
  const sums = Object.entries(totals).map(([mode, total]) => {
    const failure =
      total.failing_partitions && `Fails in ${count(total.failing_partitions, "partition")}`;
    const failing = verdicts[mode]?.failing_starts;
    return row(
      mode,
      total,
      failure || "",
      failing ? `${grouped(failing)} of ${grouped(starts)}` : "",
    );
  });
  const rows = partitions.slice(0, MAX_PARTITIONS).flatMap(({ topic, partition, modes }) => {
    const rows = Object.entries(modes).map(([mode, outcome]) => partitionRow(mode, outcome));
    return group(visible(`${topic} [${partition}]`), rows);
  });
  byId("audit-rows").replaceChildren(...group("Total", sums), ...rows);
  byId<HTMLInputElement>("reader").valueAsNumber = reader_version;
  const unlisted = partitions.length - MAX_PARTITIONS;
  const more = unlisted > 0 ? [`The report has ${count(unlisted, "more partition")}.`] : [];
  byId("audit-note").textContent = [...more, ...assumptions].join(" ");
}

function group(name: string, rows: HTMLElement[]): HTMLElement[] {
  rows[0]?.prepend(
    Object.assign(element("th", "", name), { rowSpan: rows.length, scope: "rowgroup" }),
  );
  return rows;
}

function partitionRow(mode: string, outcome: Outcome): HTMLElement {
  const { first_failure, failing_starts } = outcome;
  const ranges = failing_starts.map(([from, to]) => (from === to ? from : `${from}–${to}`));
  if (ranges.length > MAX_RANGES) ranges.splice(MAX_RANGES, Infinity, "…");
  const failure = first_failure === null ? "" : `Fails at offset ${first_failure}`;
  return row(mode, outcome, failure, ranges.join(", "));
}

function row(mode: string, cost: Cost, failure: string, failingStarts: string): HTMLElement {
  const bytes = (sum: number) => (cost.unsized_headers ? "unknown" : grouped(sum));
  const figures = [grouped(cost.headers), bytes(cost.header_bytes), bytes(cost.saved_bytes)];
  return element(
    "tr",
    "",
    element("td", "", mode === "AS_WRITTEN" ? "As written" : element("code", "", mode)),
    element("td", failure ? "fails" : "works", failure || "Works"),
    ...figures.map((figure) => element("td", "number", figure)),
    element("td", "", failingStarts || "None"),
  );
}
