// What the vtp header costs in each partition under each mode, and which readers it fails.

import { byId, element } from "./dom.js";
import { count, grouped, visible } from "./text.js";

interface Outcome {
  headers: number;
  header_bytes: number;
  saved_bytes: number;
  first_failure: string | null;
  failing_starts: [string, string][];
}

export interface Audit {
  reader_version: number;
  assumptions: string[];
  partitions: { topic: string; partition: number; modes: Record<string, Outcome> }[];
}

const MAX_PARTITIONS = 100;
const MAX_RANGES = 4;

export function showAudit({ reader_version, partitions, assumptions }: Audit): void {
  const rows = partitions.slice(0, MAX_PARTITIONS).flatMap(({ topic, partition, modes }) => {
    const rows = Object.entries(modes).map(([mode, outcome]) => row(mode, outcome));
    const name = element("th", "", visible(`${topic} [${partition}]`));
    rows[0]?.prepend(Object.assign(name, { rowSpan: rows.length, scope: "rowgroup" }));
    return rows;
  });
  byId("audit-rows").replaceChildren(...rows);
  byId<HTMLInputElement>("reader").valueAsNumber = reader_version;
  const unlisted = partitions.length - MAX_PARTITIONS;
  const more = unlisted > 0 ? [`The report has ${count(unlisted, "more partition")}.`] : [];
  byId("audit-note").textContent = [...more, ...assumptions].join(" ");
}

function row(mode: string, outcome: Outcome): HTMLElement {
  const { headers, header_bytes, saved_bytes, first_failure, failing_starts } = outcome;
  const ranges = failing_starts.map(([from, to]) => (from === to ? from : `${from}–${to}`));
  if (ranges.length > MAX_RANGES) ranges.splice(MAX_RANGES, Infinity, "…");
  return element(
    "tr",
    "",
    element("td", "", mode === "AS_WRITTEN" ? "As written" : element("code", "", mode)),
    ...[headers, header_bytes, saved_bytes].map((sum) => element("td", "number", grouped(sum))),
    first_failure === null
      ? element("td", "works", "Works")
      : element("td", "fails", `Fails at offset ${first_failure}`),
    element("td", "", ranges.join(", ") || "None"),
  );
}
