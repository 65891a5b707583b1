// Each block's raw and wire size as a bar, with its ratio above. Many blocks share a bar.

import { element, makeTabStop } from "./dom.js";
import { grouped, size } from "./text.js";
import type { Bar } from "./worker.js";

const MIN_BAR_WIDTH = 42;

export const barsThatFit = (view: HTMLElement) =>
  Math.max(1, Math.floor(view.clientWidth / MIN_BAR_WIDTH));

export function showChart(view: HTMLElement, bars: Bar[], onPick: (part: number) => void): void {
  const tallest = Math.max(...bars.map(({ raw, wire }) => Math.max(raw, wire)));
  const buttons = bars.map((bar, index) => {
    const button = drawBar(bar, tallest);
    button.tabIndex = index === 0 ? 0 : -1;
    button.value = String(bar.first);
    button.onclick = () => {
      makeTabStop(button);
      onPick(bar.faulty ?? bar.first);
    };
    return button;
  });
  view.replaceChildren(...buttons);
  view.onkeydown = ({ key, target }) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    const next = step && buttons[buttons.indexOf(target as HTMLButtonElement) + step];
    if (!next) return;
    next.focus();
    next.click();
  };
}

/** Marks the bar that holds part number `part`. */
export function markBar(view: HTMLElement, part: number): void {
  const buttons = [...view.querySelectorAll("button")];
  const chosen = buttons.findLast(({ value }) => Number(value) <= part);
  for (const button of buttons) button.ariaCurrent = button === chosen ? "true" : null;
}

function drawBar({ first, count, raw, wire, faulty }: Bar, tallest: number): HTMLButtonElement {
  const ratio = raw ? `${(raw / wire).toFixed(raw < 10 * wire ? 1 : 0)}×` : "–";
  const column = element("span", "column", element("span", "ratio", ratio));
  column.append(element("span", "raw"), element("span", "wire"));
  column.style.setProperty("--raw", String(raw / tallest));
  column.style.setProperty("--wire", String(wire / tallest));
  const number = first < 9999 ? String(first + 1) : `${Math.round(first / 1000)}k`;
  const button = element(
    "button",
    faulty === null ? "" : "faulty",
    column,
    " ",
    element("span", "tick", number),
  );
  const parts = count > 1 ? `Parts ${grouped(first + 1)} to` : "Part";
  const sizes = `${size(raw)} raw, ${size(wire)} on the wire, ratio ${ratio}`;
  button.title = `${parts} ${grouped(first + count)}: ${sizes}${faulty === null ? "" : ", faulty"}`;
  // Voice control goes by what is on the screen, so the name starts with that.
  button.ariaLabel = `${ratio} ${number}, ${button.title}`;
  return button;
}
