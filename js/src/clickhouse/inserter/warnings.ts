// Warnings about rows that would otherwise be lost in silence.

const CODE = "TIGHTWIRE_INSERTER";
const host = (globalThis as { process?: Partial<NodeJS.Process> }).process;

/** For each inserter that has something to lose, a function that warns of it. */
const atExit = new Set<() => void>();
let isListening = false;
let isExiting = false;

export function warn(table: string, what: string): void {
  const message = `tightwire's inserter into ${JSON.stringify(table)} ${what}`;
  if (!host?.emitWarning) console.warn(message);
  else if (!isExiting) host.emitWarning(message, { code: CODE });
  // `emitWarning` waits for the next tick, and there is none.
  else host.emit?.("warning", Object.assign(new Error(message), { name: "Warning", code: CODE }));
}

/** Calls `check` when Node's process ends, until `forgetAtExit` is called with it. */
export function callAtExit(check: () => void): void {
  atExit.add(check);
  if (isListening) return;
  isListening = true;
  host?.on?.("exit", () => {
    isExiting = true;
    for (const check of atExit) check();
  });
}

export function forgetAtExit(check: () => void): void {
  atExit.delete(check);
}
