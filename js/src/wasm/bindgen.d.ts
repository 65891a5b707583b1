// The module that wasm-bindgen writes for the crate tightwire-wasm.

import type { Answer } from "../backend.js";
import type { Arguments } from "../operations/plain.js";

export interface Host {
  copy(bytes: Uint8Array): Uint8Array;
  answer?: Answer;
}

export function call(name: string, args: Arguments, host: Host): void;
export function initSync(options: { module: BufferSource }): unknown;
export default function init(options: { module_or_path: WebAssembly.Module }): Promise<unknown>;
/** Added by the build: false in the stand-in that it writes if Rust has no wasm target. */
export const isBuilt: boolean;
/** False after an install from source on a machine without clang. */
export const hasReferenceZstd: boolean;
