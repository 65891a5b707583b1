// Compressed files as an insert's data.
//
// The server would take their bytes for rows. In a format with a header line it may then store
// nothing and report success.

import type { Input } from "../../arguments.js";
import { call } from "../../backend.js";
import { TightwireError } from "../../error.js";

/**
 * Whether `data` is a `File` or a `fs.ReadStream` whose name ends in `.gz`. It throws for the suffix
 * of any other compression.
 */
export function isGzipFile(data: unknown): boolean {
  const file = Object(data) as { name?: unknown; path?: string | Uint8Array };
  const name = "lastModified" in file ? file.name : "bytesRead" in file ? file.path : undefined;
  const text = name instanceof Uint8Array ? new TextDecoder().decode(name) : name;
  return typeof text === "string" && call("http.isGzipFile", { name: text });
}

export function gunzip(compressed: Iterator<Input> | AsyncIterator<Input>): AsyncIterator<Input> {
  let failedRead: { error: unknown } | undefined;
  const pull = async (output: ReadableStreamDefaultController<BufferSource>) => {
    try {
      const next = await compressed.next();
      if (next.done) output.close();
      else output.enqueue(next.value as BufferSource);
    } catch (error) {
      failedRead = { error };
      throw error;
    }
  };
  const input = new ReadableStream({ pull });
  const reader = input.pipeThrough(new DecompressionStream("gzip")).getReader();
  return {
    next: () =>
      (reader.read() as Promise<IteratorResult<Input>>).catch((cause: unknown) => {
        if (failedRead) throw failedRead.error;
        const message = `the .gz file cannot be read as gzip: ${(cause as Error).message}`;
        throw new TightwireError("CORRUPT", message, { cause });
      }),
    return: async () => {
      await Promise.allSettled([reader.cancel(), compressed.return?.()]);
      return { done: true, value: undefined };
    },
  };
}
