// Chooses Node's backend: the addon, else WebAssembly with a warning, else an error.

import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

import { instantiateSync } from "../../js/src/wasm/backend.js";
import { type Backend, useBackend } from "../../js/src/backend.js";
import { platformName } from "./platform.js";

const HOW_TO_MEND =
  "Reinstall tightwire on this machine with its optional dependencies, or build it from " +
  "source with `npm run build`. A bundler must treat tightwire as external.";

export function loadBackend(): "native" | "wasm" {
  const wanted = wantedBackend();
  if (!["", "native", "wasm"].includes(wanted)) {
    throw new Error(`TIGHTWIRE_BACKEND must be native or wasm, found ${JSON.stringify(wanted)}`);
  }

  const addonFailure = wanted === "wasm" ? "TIGHTWIRE_BACKEND is wasm" : tryToUse(loadAddon);
  if (addonFailure === undefined) return "native";

  const wasmFailure = wanted === "native" ? "TIGHTWIRE_BACKEND is native" : tryToUse(loadWasm);
  if (wasmFailure !== undefined) {
    const reasons = `The addon: ${addonFailure}\nWebAssembly: ${wasmFailure}`;
    throw new Error(`tightwire could not load a backend.\n${reasons}\n${HOW_TO_MEND}`);
  }
  if (wanted === "") {
    process.emitWarning(`tightwire is using WebAssembly, which is slower: ${addonFailure}`, {
      code: "TIGHTWIRE_WASM_FALLBACK",
      detail: `${HOW_TO_MEND} To accept WebAssembly, set TIGHTWIRE_BACKEND=wasm.`,
    });
  }
  return "wasm";
}

interface Deno {
  permissions: { querySync(permission: { name: "env"; variable: string }): { state: string } };
}

/** Deno would throw, or stop to ask the user, if it had no permission to read the variable. */
function wantedBackend(): string {
  const variable = "TIGHTWIRE_BACKEND";
  const permissions = (globalThis as { Deno?: Deno }).Deno?.permissions;
  if (permissions && permissions.querySync({ name: "env", variable }).state !== "granted")
    return "";
  return process.env[variable] ?? "";
}

/** Returns why it failed, if it did. */
function tryToUse(load: () => Backend): string | undefined {
  try {
    useBackend(load());
    return undefined;
  } catch (error) {
    return error instanceof Error ? error.message : String(error);
  }
}

function loadAddon(): Backend {
  const require = createRequire(import.meta.url);
  const platform = platformName();
  const bundled = fileURLToPath(new URL(`tightwire.${platform}.node`, import.meta.url));
  if (existsSync(bundled)) return require(bundled) as Backend;

  const separate = `tightwire-${platform}`;
  try {
    return require(separate) as Backend;
  } catch (cause) {
    if ((cause as { code?: string }).code !== "MODULE_NOT_FOUND") throw cause;
    throw new Error(`found neither ${bundled} nor the package ${separate}`, { cause });
  }
}

function loadWasm(): Backend {
  return instantiateSync(() => readFileSync(new URL("tightwire.wasm", import.meta.url)));
}
