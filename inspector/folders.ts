// The files of the folders that a user picks or drops. None of them is read here.

import type { Entry } from "./parts.js";

type Handle = Promise<FileSystemHandle | null | undefined>;
type Item = DataTransferItem & { getAsFileSystemHandle?: () => Handle };

export function pickedEntries({ files }: HTMLInputElement): Entry[] {
  return Array.from(files ?? [], (file) => [file.webkitRelativePath || file.name, file]);
}

/** All that was dropped, unless that is text or a single file. */
export function droppedEntries({ items, files }: DataTransfer): Promise<Entry[]> | undefined {
  // The items are gone once the event has been handled, so they are all taken at once.
  const roots = Array.from(items).flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (roots.some((root) => root.isDirectory)) {
    // Chrome cannot list entries for a page that was opened from disk. It alone has handles.
    const handles = Array.from(items, async (item: Item) => item.getAsFileSystemHandle?.());
    return listHandles(handles).catch(() => listAll(roots));
  }
  if (files.length < 2) return undefined;
  return Promise.resolve(Array.from(files, (file) => [file.name, file]));
}

async function listHandles(handles: Handle[]): Promise<Entry[]> {
  const entries: Entry[] = [];
  async function add(handle: FileSystemHandle, path: string): Promise<void> {
    if (handle instanceof FileSystemFileHandle)
      return void entries.push([path, await handle.getFile()]);
    for await (const child of (handle as FileSystemDirectoryHandle).values()) {
      await add(child, `${path}/${child.name}`);
    }
  }
  for (const handle of await Promise.all(handles)) {
    if (!handle) throw new Error("the browser gave no handle");
    await add(handle, handle.name);
  }
  return entries;
}

const listAll = async (entries: FileSystemEntry[]) => (await Promise.all(entries.map(list))).flat();

async function list(entry: FileSystemEntry): Promise<Entry[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) =>
      (entry as FileSystemFileEntry).file(resolve, reject),
    );
    return [[entry.fullPath.slice(1), file]];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const children: FileSystemEntry[] = [];
  // Chrome gives a hundred at a time.
  for (;;) {
    const more = await new Promise<FileSystemEntry[]>((resolve, reject) =>
      reader.readEntries(resolve, reject),
    );
    if (more.length === 0) return listAll(children);
    children.push(...more);
  }
}
