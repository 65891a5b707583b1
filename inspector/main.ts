// Takes input by paste, drop, file or example, and has it inspected.

import type { InspectOptions, Spelling } from "../js/src/inspect.js";
import { byId, element } from "./dom.js";
import { Engine } from "./engine.js";
import { offerExports } from "./export.js";
import { Results } from "./results.js";
import { fromBase64, size, visible } from "./text.js";
import { showRefusal } from "./verdict.js";

declare const EXAMPLES: { group: string; name: string; text?: string; file?: string }[];

/** The core's limit, checked here too so that the refusal can be put in the page's words. */
const MAX_INPUT = 2 ** 30;
/** A text box with more than this in it makes the whole page slow. */
const MAX_SHOWN_PASTE = 200_000;
const TYPING_PAUSE_MILLISECONDS = 150;

const paste = byId<HTMLTextAreaElement>("paste");
const file = byId<HTMLInputElement>("file");
const examples = byId<HTMLSelectElement>("examples");
const spelling = byId<HTMLSelectElement>("spelling");
const reader = byId<HTMLInputElement>("reader");
const structure = byId<HTMLInputElement>("structure");
const progress = byId<HTMLProgressElement>("progress");

const engine = new Engine((fraction) => {
  if (fraction < 1) progress.value = fraction;
  else progress.removeAttribute("value");
});
const results = new Results(engine);
offerExports(engine, () => results.report);

let input: { bytes: Blob; name: string } | undefined;
let isBusy = false;
let typingTimer: number | undefined;

function setStatus(text: string, busy = false): void {
  isBusy = busy;
  byId("status").textContent = text;
  byId("cancel").hidden = progress.hidden = !busy;
  byId("clear").hidden = busy || !input;
  byId("welcome").hidden = Boolean(input);
  progress.removeAttribute("value");
}

/** Without `refinement`, the results so far are about another input or spelling, and are hidden. */
async function examine(refinement?: InspectOptions): Promise<void> {
  clearTimeout(typingTimer);
  if (isBusy) engine.restart();
  engine.abandon();
  // The field in which a refinement was typed must keep the focus.
  if (!refinement) results.hide();
  if (!input) return setStatus("");
  const { bytes, name } = input;
  const label = name && `${visible(name)}, ${size(bytes.size)}`;
  if (bytes.size > MAX_INPUT) {
    setStatus(label);
    return showRefusal(`it is ${size(bytes.size)}, and the limit is ${size(MAX_INPUT)}`);
  }
  const options: InspectOptions = { spelling: (spelling.value as Spelling) || null, ...refinement };
  const pending = engine.call("examine", bytes, options);
  setStatus(label, true);
  try {
    const report = await pending;
    setStatus(label);
    await results.show(report);
  } catch (error) {
    if (refinement?.structure) {
      await examine({ structure: null });
      structure.setCustomValidity(`The ${(error as Error).message.replace(/^[A-Z_]+: /, "")}`);
      return void structure.reportValidity();
    }
    engine.restart();
    results.hide();
    setStatus(label);
    showRefusal((error as Error).message.replace(/\.$/, ""));
  }
}

/** What was chosen for one input must not apply to the next. */
function forgetChoices(): void {
  spelling.value = structure.value = "";
}

function takeText(): void {
  input = paste.value ? { bytes: new Blob([paste.value]), name: "" } : undefined;
  void examine();
}

function takeBytes(bytes: Blob, name: string): void {
  paste.value = "";
  // A choice that was made on the empty page is meant for this input.
  if (input) forgetChoices();
  input = { bytes, name };
  void examine();
}

function takeFile(chosen: File | undefined): void {
  if (!chosen) return;
  examples.value = "";
  takeBytes(chosen, chosen.name);
}

/** Takes a file, or text that the box should not or does not receive. Says whether it did. */
function takeTransfer(data: DataTransfer | null, isInBox: boolean): boolean {
  const [dropped, text] = [data?.files[0], data?.getData("text/plain") ?? ""];
  if (dropped) {
    takeFile(dropped);
  } else if (text.length > MAX_SHOWN_PASTE || /\r(?!\n)/.test(text)) {
    // The box would turn a lone carriage return, which may be data, into a line feed.
    takeFile(new File([text], "Pasted text"));
  } else if (text && !isInBox) {
    [paste.value, examples.value] = [text, ""];
    if (input) forgetChoices();
    takeText();
  } else {
    return false;
  }
  return true;
}

paste.onbeforeinput = () => {
  // Editing the text keeps the choices, but replacing it does not.
  if (input && paste.selectionEnd - paste.selectionStart === paste.value.length) forgetChoices();
};
paste.oninput = () => {
  examples.value = "";
  clearTimeout(typingTimer);
  typingTimer = window.setTimeout(takeText, TYPING_PAUSE_MILLISECONDS);
};
document.onpaste = (event) => {
  if (event.target instanceof HTMLInputElement) return;
  if (takeTransfer(event.clipboardData, event.target === paste)) event.preventDefault();
};
document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
};
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  takeTransfer(event.dataTransfer, false);
};

byId("open").onclick = () => file.click();
file.onchange = () => {
  takeFile(file.files?.[0]);
  file.value = "";
};
spelling.onchange = () => void examine();
reader.onchange = () =>
  void (reader.reportValidity() && examine({ readerVersion: reader.valueAsNumber }));
structure.oninput = () => structure.setCustomValidity("");
structure.onchange = () => void examine({ structure: structure.value.trim() || null });

byId("cancel").onclick = () => {
  engine.restart();
  results.hide();
  setStatus("Cancelled.");
  byId("open").focus();
};
byId("clear").onclick = () => {
  paste.value = examples.value = "";
  forgetChoices();
  engine.restart();
  takeText();
  paste.focus();
};

for (const group of new Set(EXAMPLES.map((example) => example.group))) {
  const members = EXAMPLES.filter((example) => example.group === group);
  const options = members.map(({ name }) => element("option", "", name));
  examples.append(Object.assign(element("optgroup", "", ...options), { label: group }));
}
examples.onchange = () => {
  const example = EXAMPLES.find(({ name }) => name === examples.value);
  if (!example) return;
  forgetChoices();
  if (example.file) return takeBytes(new Blob([fromBase64(example.file)]), "Example file");
  paste.value = example.text ?? "";
  takeText();
};
