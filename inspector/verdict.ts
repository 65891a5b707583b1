// The outcome in a sentence, each finding with its fix, and the facts.

import type { Finding, Report } from "../js/src/inspect.js";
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
  const { ok, format, findings, verdict } = report;
  if (!ok) showOutcome("error", format === "unknown" ? "Unknown" : "Error", verdict);
  else if (findings.length) showOutcome("warning", "Warning", verdict);
  else showOutcome("sound", "Sound", verdict);
  byId("findings").replaceChildren(...findings.map((each) => finding(each, report, onJump)));

  const facts = {
    Format: FORMATS[format],
    "Read as": report.spelling,
    Size: size(report.size),
    Evidence: report.evidence,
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
  if (!verdict.endsWith(message.slice(1))) item.append(element("p", "", visible(message)));
  item.append(element("p", "", element("strong", "", "Fix: "), hint));
  return item;
}
