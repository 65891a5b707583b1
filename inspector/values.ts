// The list of values, or of parts, when an input holds more than one.

import type { ReportValue } from "../js/src/inspect.js";
import { byId, element, makeTabStop } from "./dom.js";
import { count, grouped, visible } from "./text.js";

/** Past this many, only faulty values are listed. */
const MAX_LISTED = 500;

export function showValues(
  values: ReportValue[],
  noun: string,
  onPick: (value: number) => void,
): void {
  byId("values").hidden = values.length < 2;
  const faulty = values.filter(({ ok }) => !ok).length;
  const all = values.map((value, index) => ({ value, number: index + 1 }));
  const listed = all.filter(({ value, number }) => number <= MAX_LISTED || !value.ok);
  listed.splice(2 * MAX_LISTED);
  const unlisted = values.length - listed.length;
  byId("values-title").textContent =
    `${count(values.length, noun)}, ${faulty ? grouped(faulty) : "none"} faulty` +
    (unlisted ? `. ${grouped(unlisted)} are not listed` : "");
  const buttons = listed.map(({ value, number }) => {
    const button = entry(value, number);
    button.onclick = () => onPick(number);
    return button;
  });
  const list = byId("value-list");
  list.replaceChildren(...buttons);
  list.onkeydown = (event) => {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const next = step && buttons[buttons.indexOf(event.target as HTMLButtonElement) + step];
    if (!next) return;
    event.preventDefault();
    next.focus();
    next.click();
  };
}

export function markValue(number: number): void {
  const list = byId("value-list");
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const chosen = list.querySelector<HTMLElement>(`[value="${number}"]`);
  if (!chosen) return;
  chosen.ariaCurrent = "true";
  makeTabStop(chosen);
  const lowest = chosen.offsetTop + chosen.offsetHeight - list.clientHeight;
  list.scrollTop = Math.min(Math.max(list.scrollTop, lowest), chosen.offsetTop);
}

function entry({ label, ok, verdict, findings }: ReportValue, number: number): HTMLButtonElement {
  const [tone, word] = !ok
    ? ["error", "Faulty"]
    : findings.length
      ? ["warning", "Warning"]
      : ["valid", "Valid"];
  const parts = { state: word, label: visible(label), said: visible(verdict) };
  const spans = Object.entries(parts).flatMap(([name, text]) => [element("span", name, text), " "]);
  return Object.assign(element("button", tone, ...spans), { value: String(number), tabIndex: -1 });
}
