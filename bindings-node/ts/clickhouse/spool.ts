// The temporary file in which a large insert waits, so that memory stays flat.

import { type FileHandle, open, unlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

import type { Spool } from "../../../js/src/clickhouse/client/types.js";

const CHUNK_SIZE = 256 << 10;

/** Gives nothing where no file can be made, as in a read-only container. */
export async function openSpool(): Promise<Spool | undefined> {
  let file: FileHandle | undefined;
  try {
    const path = join(tmpdir(), `tightwire-${crypto.randomUUID()}`);
    file = await open(path, "ax+", 0o600);
    // Without a name, the file disappears however the process ends.
    await unlink(path);
    return new FileSpool(file);
  } catch {
    await file?.close();
    return undefined;
  }
}

class FileSpool implements Spool {
  length = 0;

  constructor(private readonly file: FileHandle) {}

  async append(bytes: Uint8Array): Promise<void> {
    await this.file.appendFile(bytes);
    this.length += bytes.length;
  }

  async *chunks(): AsyncIterable<Uint8Array> {
    for (let position = 0; position < this.length;) {
      const { buffer, bytesRead } = await this.file.read({
        buffer: Buffer.allocUnsafe(CHUNK_SIZE),
        position,
      });
      if (bytesRead === 0) throw new Error("the insert's temporary file has shrunk");
      position += bytesRead;
      yield buffer.subarray(0, bytesRead);
    }
  }

  close(): Promise<void> {
    return this.file.close();
  }
}
