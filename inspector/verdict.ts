// The outcome in a sentence, each finding with its fix, and the facts.

import type { Finding, Report } from "../js/src/inspect.js";
import { type Audit, readerFailure } from "./audit.js";
import { byId, element } from "./dom.js";
import { grouped, size, visible } from "./text.js";

const FORMATS: Record<Report["format"], string> = {
  clickhouse: "ClickHouse",
  "clickhouse-part": "MergeTree part",
  mysql: "MySQL COMPRESS()",
  "vitess-position": "Vitess position",
  venice: "Venice",
  unknown: "Unknown",
};

/** Goes to a byte of the body, or of one file of a part. */
type Jump = (offset: number, file?: string) => void;

export function showVerdict(report: Report, onJump: Jump): void {
  const { format, verdict, capture, unexamined } = report;
  // The list of values has taken the place of that finding. Errors come before warnings.
  const findings = report.findings
    .filter(({ code }) => code !== "SEVERAL_VALUES")
    .sort((one, other) => one.severity.localeCompare(other.severity));
  const ok = findings.every(({ severity }) => severity !== "error");
  const failure = readerFailure(report.audit as Audit | null);
  const sentence = `${verdict} ${failure}`.trim();
  if (!ok) showOutcome("error", format === "unknown" ? "Unknown" : "Error", sentence);
  else if (findings.length || failure) showOutcome("warning", "Warning", sentence);
  else showOutcome("valid", "Valid", verdict);
  // A fix that has just been given is not repeated.
  const items = findings.map((each, at) =>
    finding(
      { ...each, hint: each.hint === findings[at - 1]?.hint ? "" : each.hint },
      report,
      onJump,
    ),
  );
  byId("findings").replaceChildren(...items);

  const facts = {
    Format: FORMATS[format],
    ...(report.part?.layout ? { Layout: report.part.layout } : { "Read as": report.spelling }),
    Size: size(report.size),
    Evidence: report.evidence,
    ...(capture?.status && { Status: String(capture.status) }),
    ...(capture?.statement && { Statement: visible(capture.statement) }),
    ...(unexamined && {
      "Not examined": `${size(unexamined.size)} of other text, from line ${grouped(unexamined.line)}`,
    }),
  };
  const entries = Object.entries(facts).map(([name, value]) =>
    element("div", "", element("dt", "", name), element("dd", "", value)),
  );
  byId("facts").replaceChildren(...entries);
  byId("summary").hidden = false;
  const hasFlip = findings.some(({ code }) => code === "BIT_FLIP");
  byId("download-repaired").hidden = !hasFlip || Boolean(report.part);
  byId("search").hidden = true;
}

/** Whether a finding lies in compressed content, so that its offset is only that of its block. */
export const isInContent = (code: string, { content, size }: Report) =>
  code === "BAD_ROW" && content?.size !== size;

export function showRefusal(reason: string): void {
  showOutcome("error", "Refused", `This input was not inspected: ${reason}.`);
  byId("findings").replaceChildren();
  byId("summary").hidden = true;
}

function showOutcome(tone: string, word: string, sentence: string): void {
  Object.assign(byId("verdict"), { className: `card verdict ${tone}`, hidden: false });
  byId("outcome").textContent = word;
  byId("sentence").textContent = visible(sentence);
}

function finding(
  { code, severity, offset, message, hint, file }: Finding,
  report: Report,
  onJump: Jump,
): HTMLElement {
  const { verdict, size } = report;
  const heading = element("p", "heading", element("code", "", code), element("span", "", severity));
  if (offset !== null && size > 0) {
    const where = `at byte ${grouped(offset)}${file ? ` of ${visible(file)}` : ""}`;
    const place = isInContent(code, report) ? `in the block ${where}` : where;
    const jump = element("button", "link", place);
    jump.onclick = () => onJump(Math.min(offset, size - 1), file);
    heading.append(jump);
  }
  const item = element("li", severity, heading);
  // The verdict may have said the first sentence, or all of it.
  const [opening = ""] = /^.*?\.(?= |$)/s.exec(message) ?? [];
  const rest = verdict.endsWith(opening.slice(1)) ? message.slice(opening.length).trim() : message;
  if (rest && !verdict.includes(message.slice(1))) {
    // A server's exception is shown whole, so a long one scrolls.
    const text = element("p", "message", visible(rest));
    if (rest.length > 400) text.tabIndex = 0;
    item.append(text);
  }
  if (hint) item.append(element("p", "", element("strong", "", "Fix: "), hint));
  return item;
}
