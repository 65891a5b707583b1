// Gets a compiled module from wherever the user keeps it.

import { toBytes } from "../../js/src/arguments.js";

/** The wasm file: its URL, a response that holds it, its bytes, or the compiled module. */
export type WasmSource = string | URL | Response | BufferSource | WebAssembly.Module;

const MAGIC = [0x00, 0x61, 0x73, 0x6d];

export async function compile(source: WasmSource): Promise<WebAssembly.Module> {
  if (source instanceof WebAssembly.Module) return source;
  if (typeof source === "string" || source instanceof URL) return compileUrl(String(source));
  if (source instanceof Response) return compileResponse(source);
  return compileBytes(toBytes(source, "the wasm source"), "the source");
}

async function compileUrl(url: string): Promise<WebAssembly.Module> {
  // Node's `fetch` reads no files. Asking this way keeps bundlers from looking for `node:fs`.
  const host = (globalThis as { process?: Partial<NodeJS.Process> }).process;
  const files = url.startsWith("file:") ? host?.getBuiltinModule?.("node:fs/promises") : undefined;
  let found;
  try {
    found = await (files ? files.readFile(new URL(url)) : fetch(url));
  } catch (cause) {
    throw notWasm(url, String(cause), { cause });
  }
  return found instanceof Uint8Array ? compileBytes(found, url) : compileResponse(found);
}

// Not `compileStreaming`: the file is small, and many servers give it the wrong content type.
async function compileResponse(response: Response): Promise<WebAssembly.Module> {
  const place = response.url || "the response";
  if (!response.ok) throw notWasm(place, `HTTP status ${response.status}`);
  return compileBytes(new Uint8Array(await response.arrayBuffer()), place);
}

function compileBytes(bytes: Uint8Array, place: string): Promise<WebAssembly.Module> {
  if (MAGIC.some((byte, index) => bytes[index] !== byte)) {
    const start = new TextDecoder().decode(bytes.subarray(0, 16));
    throw notWasm(place, `${bytes.length} bytes that start with ${JSON.stringify(start)}`);
  }
  return WebAssembly.compile(bytes as BufferSource);
}

function notWasm(place: string, found: string, options?: ErrorOptions): Error {
  const hint = "Serve the file tightwire/tightwire.wasm, and pass its URL to init().";
  return new Error(`expected tightwire's wasm file in ${place}, found ${found}. ${hint}`, options);
}
