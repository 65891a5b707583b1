// Copies and downloads the report, the body, its repaired copy and the content.

import type { Report } from "../js/src/inspect.js";
import { byId, element } from "./dom.js";
import type { Engine } from "./engine.js";
import { hex, size } from "./text.js";

const MAX_COPY = 8 << 20;
const TOAST_MILLISECONDS = 3000;

let toastTimer: number | undefined;

export function offerExports(
  engine: Engine,
  current: () => Report | undefined,
  currentFile: () => { name: string | undefined; size: number },
): void {
  /** Fetches from the worker, with a progress bar that outlasts the input it belongs to. */
  async function withProgress(name: "body" | "content", length: number): Promise<Blob> {
    const bar = element("progress");
    const line = element("label", "", `Preparing the ${name}, ${size(length)}`, bar);
    byId("downloads").append(line);
    try {
      return await engine.export((fraction) => (bar.value = fraction), name, length);
    } finally {
      line.remove();
    }
  }
  /** The report on a body is shown without its nodes, so the whole of it has to be fetched. */
  const reportText = async (report: Report) =>
    report.omitted
      ? engine.export(() => undefined, "report")
      : JSON.stringify(report, null, 2) + "\n";

  const actions: Record<string, (report: Report) => Promise<string>> = {
    "copy-report": async (report) => copy(await reportText(report), "the report"),
    "download-report": async (report) =>
      download(new Blob([await reportText(report)]), "report.json"),
    "copy-body": async ({ size }) => {
      checkCopyable(size);
      return copy(await toHex(await withProgress("body", size)), "the body as hex");
    },
    "download-body": async ({ size }) => download(await withProgress("body", size), "body.bin"),
    "download-repaired": async () => {
      const file = currentFile();
      const mended = await engine.export(() => undefined, "repair");
      if (typeof mended === "string") return mended;
      // A body that was taken out of a capture, a paste or gzip must not pass for the whole file.
      return download(mended, (mended.size === file.size && file.name) || "body.bin");
    },
    "copy-content": async ({ content }) => {
      checkCopyable(content?.size ?? 0);
      const bytes = await withProgress("content", content?.size ?? 0);
      const text = content?.encoding === "text" ? await toText(bytes) : undefined;
      return text ? copy(text, "the content") : copy(await toHex(bytes), "the content as hex");
    },
    "download-content": async ({ content }) =>
      download(
        await withProgress("content", content?.size ?? 0),
        `content.${content?.encoding === "text" ? "txt" : "bin"}`,
      ),
  };
  for (const [id, action] of Object.entries(actions)) {
    byId(id).onclick = () => {
      const report = current();
      if (report) action(report).then(toast, (error: Error) => toast(error.message));
    };
  }
}

function checkCopyable(length: number): void {
  if (length > MAX_COPY) throw new Error(`${size(length)} is too much to copy. Download it.`);
}

async function toHex(bytes: Blob): Promise<string> {
  return Array.from(new Uint8Array(await bytes.arrayBuffer()), (byte) => hex(byte)).join("");
}

/** Content that starts as text may go on otherwise, and decoding it would then lose bytes. */
async function toText(bytes: Blob): Promise<string | undefined> {
  const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
  return bytes
    .arrayBuffer()
    .then((buffer) => decoder.decode(buffer))
    .catch(() => undefined);
}

async function copy(text: string, what: string): Promise<string> {
  try {
    await navigator.clipboard.writeText(text);
    return `Copied ${what}.`;
  } catch {
    return "The browser did not allow copying. Download it instead.";
  }
}

export function download(bytes: Blob, path: string): string {
  const name = path.slice(path.lastIndexOf("/") + 1);
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  Object.assign(element("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return `Saving ${name}.`;
}

export function toast(message: string): void {
  byId("toast").textContent = message;
  clearTimeout(toastTimer);
  toastTimer = window.setTimeout(() => (byId("toast").textContent = ""), TOAST_MILLISECONDS);
}
