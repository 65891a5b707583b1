// Takes input by paste, drop, file, folder or example, and has it inspected.

import type { InspectOptions, Spelling } from "../js/src/inspect.js";
import { byId, element } from "./dom.js";
import { Engine } from "./engine.js";
import { offerExports } from "./export.js";
import { droppedEntries, pickedEntries } from "./folders.js";
import type { CheckedPart, Entry } from "./parts.js";
import { Results } from "./results.js";
import { count, fromBase64, size, visible } from "./text.js";
import { showRefusal } from "./verdict.js";

declare const EXAMPLES: { group: string; name: string; text?: string; file?: string }[];

type InputOptions = InspectOptions & { suspectedBits?: number[] };

/** The core's limit, checked here too so that the refusal can be put in the page's words. */
const MAX_INPUT = 2 ** 30;
/** A text box with more than this in it makes the whole page slow. */
const MAX_SHOWN_PASTE = 200_000;
const TYPING_PAUSE_MILLISECONDS = 150;

const paste = byId<HTMLTextAreaElement>("paste");
const file = byId<HTMLInputElement>("file");
const folder = byId<HTMLInputElement>("folder");
const examples = byId<HTMLSelectElement>("examples");
const spelling = byId<HTMLSelectElement>("spelling");
const reader = byId<HTMLInputElement>("reader");
const structure = byId<HTMLInputElement>("structure");
const progress = byId<HTMLProgressElement>("progress");

const engine = new Engine((fraction, isSearching) => {
  if (fraction < 1) progress.value = fraction;
  else progress.removeAttribute("value");
  const status = isSearching ? "Searching for a flipped bit…" : label;
  if (isBusy && byId("status").textContent !== status) byId("status").textContent = status;
});
const results = new Results(engine);
offerExports(
  engine,
  () => results.report,
  () => ({ name: input?.options.name, size: input?.bytes.size ?? 0 }),
);

/** The body that is open. `label` is what the status calls it. */
let input: { bytes: Blob; label: string; options: InputOptions } | undefined;
/** The folder that is open. If there is an `input` too, that is a file of the chosen part. */
let opened: { parts: CheckedPart[]; chosen: number } | undefined;
/** What the status says of the input. */
let label = "";
let isBusy = false;
/** Whether the work at hand is a search for a flipped bit. */
let isSearch = false;
let typingTimer: number | undefined;

function setStatus(text: string, busy = false): void {
  [label, isBusy, isSearch] = [text, busy, false];
  const hasInput = Boolean(input ?? opened);
  byId("status").textContent = text;
  byId("cancel").hidden = progress.hidden = !busy;
  byId("clear").hidden = busy || !hasInput;
  byId("back").hidden = busy || !input || !opened;
  byId("welcome").hidden = hasInput || busy;
  byId<HTMLButtonElement>("search").disabled = busy;
  spelling.disabled = Boolean(opened);
  progress.removeAttribute("value");
}

function stopWork(): void {
  clearTimeout(typingTimer);
  if (isBusy) engine.restart();
  engine.abandon();
}

function refuse(error: unknown): void {
  engine.restart();
  results.hide();
  setStatus(label);
  showRefusal((error as Error).message.replace(/\.$/, ""));
}

/** Without `refinement`, the results so far are about another input or spelling, and are hidden. */
async function examine(refinement?: InspectOptions, offset?: number): Promise<void> {
  stopWork();
  // The field in which a refinement was typed must keep the focus.
  if (!refinement) results.hide();
  if (!input) return setStatus("");
  const { bytes } = input;
  const text = input.label && `${visible(input.label)}, ${size(bytes.size)}`;
  if (bytes.size > MAX_INPUT) {
    setStatus(text);
    return showRefusal(`it is ${size(bytes.size)}, and the limit is ${size(MAX_INPUT)}`);
  }
  // A search is long, so it is run only when it is asked for. The other refinements add up.
  const { deep, ...lasting } = refinement ?? {};
  Object.assign(input.options, lasting);
  const chosen = (spelling.value as Spelling) || null;
  const pending = engine.call("examine", bytes, { spelling: chosen, ...input.options, deep });
  setStatus(text, true);
  try {
    const report = await pending;
    setStatus(text);
    await results.show(report, offset);
  } catch (error) {
    if (!refinement?.structure) return refuse(error);
    await examine({ structure: null });
    structure.setCustomValidity(`The ${(error as Error).message.replace(/^[A-Z_]+: /, "")}`);
    structure.reportValidity();
  }
}

/** With `deep`, `entries` are those of the chosen part, and the new report takes its place. */
async function checkFolder(entries: Entry[], deep = false): Promise<void> {
  stopWork();
  if (!deep) results.hide();
  const pending = engine.call("checkParts", entries, deep);
  setStatus(`Checking ${count(entries.length, "file")}`, true);
  try {
    const parts = await pending;
    const faulty = parts.findIndex(({ report }) => !report.ok);
    if (deep && opened) opened.parts.splice(opened.chosen, 1, ...parts);
    else opened = { parts, chosen: Math.max(0, faulty) };
    showFolder();
  } catch (error) {
    refuse(error);
  }
}

function showFolder(): void {
  const shown = opened;
  if (!shown) return;
  stopWork();
  input = undefined;
  results.hide();
  const onChoose = (index: number) => {
    if (isBusy) stopWork();
    const { name, report } = shown.parts[(shown.chosen = index)] as CheckedPart;
    setStatus(`${visible(name || "Folder")}, ${size(report.size)}`);
  };
  results.showParts(shown.parts, shown.chosen, onChoose, openFileOfPart);
}

function openFileOfPart(path: string, offset?: number): void {
  const { name, entries, report } = opened?.parts[opened.chosen] as CheckedPart;
  const [fullPath, flips] = [name ? `${name}/${path}` : path, report.part?.flips ?? []];
  const [, bytes] = entries.find((entry) => entry[0] === fullPath) ?? [];
  if (!bytes) return;
  const suspectedBits = flips.flatMap((it) => (it.file === path ? 8 * it.offset + it.bit : []));
  forgetChoices();
  input = { bytes, label: fullPath, options: { name: fullPath, spelling: "raw", suspectedBits } };
  void examine(undefined, offset).then(() => byId(offset === undefined ? "back" : "hex").focus());
}

/** What was chosen for one input must not apply to the next. */
function forgetChoices(): void {
  spelling.value = structure.value = "";
}

function takeText(): void {
  const options = { structure: structure.value.trim() || null };
  input = paste.value ? { bytes: new Blob([paste.value]), label: "", options } : undefined;
  opened = undefined;
  void examine();
}

function takeBytes(bytes: Blob, label: string, name?: string): void {
  paste.value = "";
  // A choice that was made on the empty page is meant for this input.
  if (input) forgetChoices();
  [input, opened] = [{ bytes, label, options: { name } }, undefined];
  void examine();
}

function takeFile(chosen: File | undefined): void {
  if (!chosen) return;
  examples.value = "";
  takeBytes(chosen, chosen.name, chosen.name);
}

function takeFolder(entries: Entry[]): void {
  paste.value = examples.value = "";
  forgetChoices();
  input = opened = undefined;
  void checkFolder(entries);
}

/** Takes a file, or text that the box should not or does not receive. Says whether it did. */
function takeTransfer(data: DataTransfer | null, isInBox: boolean): boolean {
  const [dropped, text] = [data?.files[0], data?.getData("text/plain") ?? ""];
  const entries = data && droppedEntries(data);
  if (entries) {
    entries.then(takeFolder, () =>
      refuse(new Error("the browser cannot list it. Press “Open a folder”")),
    );
  } else if (dropped) {
    takeFile(dropped);
  } else if (text.length > MAX_SHOWN_PASTE || /\r(?!\n)/.test(text)) {
    // The box would turn a lone carriage return, which may be data, into a line feed.
    examples.value = "";
    takeBytes(new Blob([text]), "Pasted text");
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
byId("open-folder").onclick = () => folder.click();
folder.onchange = () => {
  takeFolder(pickedEntries(folder));
  folder.value = "";
};
byId("back").onclick = () => {
  showFolder();
  byId("open-folder").focus();
};
byId("search").onclick = () => {
  const part = opened?.parts[opened.chosen];
  if (input) void examine({ deep: true });
  else if (part) void checkFolder(part.entries, true);
  isSearch = true;
  byId("cancel").focus();
};
spelling.onchange = () => void examine();
reader.onchange = () =>
  void (reader.reportValidity() && examine({ readerVersion: reader.valueAsNumber }));
structure.oninput = () => structure.setCustomValidity("");
structure.onchange = () => void examine({ structure: structure.value.trim() || null });

byId("cancel").onclick = () => {
  const wasSearch = isSearch;
  engine.restart();
  results.hide();
  setStatus("Cancelled.");
  byId("open").focus();
  // What was known before a search is not lost with it.
  if (wasSearch && input) void examine();
  else if (wasSearch) showFolder();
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
