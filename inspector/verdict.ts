// The outcome in a sentence, each finding with its fix, and the facts.

import type { Finding, Report } from "../js/src/inspect.js";
import { type Audit, readerFailure } from "./audit.js";
import { byId, element } from "./dom.js";
import { grouped, size, visible } from "./text.js";

const FORMATS: Record<Report["format"], string> = {
  clickhouse: "ClickHouse",
  mysql: "MySQL COMPRESS()",
  "vitess-position": "Vitess position",
  venice: "Venice",
  unknown: "Unknown",
};

export function showVerdict(report: Report, onJump: (offset: number) => void): void {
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
  byId("findings").replaceChildren(...findings.map((each) => finding(each, report, onJump)));

  const facts = {
    Format: FORMATS[format],
    "Read as": report.spelling,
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
}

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
  { code, severity, offset, message, hint }: Finding,
  { verdict, size }: Report,
  onJump: (offset: number) => void,
): HTMLElement {
  const heading = element("p", "heading", element("code", "", code), element("span", "", severity));
  if (offset !== null && size > 0) {
    const jump = element("button", "link", `at byte ${grouped(offset)}`);
    jump.onclick = () => onJump(Math.min(offset, size - 1));
    heading.append(jump);
  }
  const item = element("li", severity, heading);
  if (!verdict.endsWith(message.slice(1))) {
    // A server's exception is shown whole, so a long one scrolls.
    const text = element("p", "message", visible(message));
    if (message.length > 400) text.tabIndex = 0;
    item.append(text);
  }
  item.append(element("p", "", element("strong", "", "Fix: "), hint));
  return item;
}
