// Lists a folder in any of the forms in which Node or a browser gives one.

import { type Input, invalid, toBytes, wrongType } from "../arguments.js";

/**
 * A folder: its path or `file:` URL in Node, a browser's directory handle, the files of an
 * `<input webkitdirectory>`, or a `Map` from each file's path in the folder to its content.
 */
export type Folder =
  string | URL | DirectoryHandle | Iterable<File | readonly [path: string, content: Blob | Input]>;

/** A `FileSystemDirectoryHandle`, declared here so that our types need none of the browser's. */
export interface DirectoryHandle {
  readonly kind: "directory";
  readonly name: string;
}

export interface FolderFile {
  /** From the folder, with `/` after a subfolder. */
  path: string;
  size: number;
  read: (offset: number, length: number) => Promise<Uint8Array<ArrayBuffer>>;
}

export async function listFolder(folder: Folder): Promise<FolderFile[]> {
  if (typeof folder === "string" || folder instanceof URL) return listOnDisk(folder);
  const given = Object(folder) as Partial<DirectoryHandle>;
  if (given.kind === "directory") return listHandle(folder as FileSystemDirectoryHandle, "");
  if (!(Symbol.iterator in given)) throw wrongType("folder", "a path, a handle or files", folder);
  return Array.from(folder as Iterable<unknown>, (entry) => {
    if (entry instanceof File) {
      // The relative path starts with the name of the folder that was picked.
      return fromBlob(entry.webkitRelativePath?.replace(/^[^/]*\//, "") || entry.name, entry);
    }
    if (!Array.isArray(entry)) throw wrongType("each file", "a File or [path, content]", entry);
    const [path, content] = entry as [string, Blob | Input];
    if (content instanceof Blob) return fromBlob(path, content);
    return fromBlob(path, new Blob([toBytes(content, path) as Uint8Array<ArrayBuffer>]));
  });
}

export function fromBlob(path: string, blob: Blob): FolderFile {
  const read = async (offset: number, length: number) =>
    new Uint8Array(await blob.slice(offset, offset + length).arrayBuffer());
  return { path, size: blob.size, read };
}

// A part has one level of subfolders, its projections, so neither listing goes any deeper.

async function listHandle(
  folder: FileSystemDirectoryHandle,
  prefix: string,
): Promise<FolderFile[]> {
  const files = [];
  for await (const entry of folder.values()) {
    const path = prefix + entry.name;
    if (entry.kind === "file") {
      files.push(fromBlob(path, await entry.getFile()));
    } else if (!prefix) {
      files.push(...(await listHandle(entry, `${path}/`)));
    }
  }
  return files;
}

async function listOnDisk(folder: string | URL, prefix = ""): Promise<FolderFile[]> {
  // Asking this way keeps bundlers from looking for `node:fs`.
  const host = (globalThis as { process?: Partial<NodeJS.Process> }).process;
  const fs = host?.getBuiltinModule?.("node:fs/promises");
  if (!fs) throw invalid("a path needs Node: in a browser, pass a directory handle or its files");
  const [root, files] = [await fs.realpath(folder), [] as FolderFile[]];
  for (const name of await fs.readdir(root)) {
    const place = `${root}/${name}`;
    // A link that leads nowhere is listed, and fails when it is read.
    const stats = await fs.stat(place).catch(() => fs.lstat(place));
    const read = async (position: number, length: number) => {
      const file = await fs.open(place);
      try {
        const { buffer, bytesRead } = await file.read(new Uint8Array(length), { position });
        return buffer.subarray(0, bytesRead);
      } finally {
        await file.close();
      }
    };
    if (!stats.isDirectory()) files.push({ path: prefix + name, size: stats.size, read });
    else if (!prefix) files.push(...(await listOnDisk(place, `${name}/`)));
  }
  return files;
}
