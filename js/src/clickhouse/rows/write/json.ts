// The writer of JSON, which has two forms: text for plain objects, and a column for each path for
// what an exact read gave. One block has only one form.

import { call } from "../../../backend.js";
import type { TypeTree } from "../../../operations/rows.js";
import { Typed } from "../values.js";
import type { Writer } from "./buffers.js";
import { type Context, describe, isMap } from "./context.js";

/** `writerOf` makes the writers of the paths. */
export function jsonWriter(
  type: TypeTree & { kind: "json" },
  context: Context,
  texts: Writer,
  writerOf: (type: TypeTree) => Writer,
): Writer {
  const declared = type.children.map(writerOf);
  const others = writerOf(call("rows.parseType", { type: "Map(String, Dynamic)" }));
  const byPath = [...declared, others];
  /** The first value that is not a default settles the form. The other form gets placeholders. */
  let form: { isByPath: boolean; row: number } | undefined;
  let rows = 0;

  const pushPaths = (paths: unknown) => {
    if (!isMap(paths)) throw context.misfit(`a Typed that holds ${describe(paths)}`, type);
    type.details.forEach((path, index) => {
      if (paths.has(path)) declared[index]!.push(paths.get(path));
      else declared[index]!.pushDefault();
    });
    others.push([...paths].filter(([path]) => !type.details.includes(path as string)));
  };

  return {
    push(value) {
      const isByPath = value instanceof Typed;
      form ??= { isByPath, row: rows };
      if (form.isByPath !== isByPath)
        throw context.misfit("both Typed values and plain objects", type);
      if (isByPath) pushPaths(value.value);
      else texts.push(value);
      for (const unused of isByPath ? [texts] : byPath) unused.pushDefault();
      rows++;
    },
    pushDefault() {
      for (const writer of [texts, ...byPath]) writer.pushDefault();
      rows++;
    },
    truncate(kept) {
      for (const writer of [texts, ...byPath]) writer.truncate(kept);
      if (form && form.row >= kept) form = undefined;
      rows = kept;
    },
    take(buffers) {
      if (form?.isByPath) buffers.push([]);
      texts.take(form?.isByPath ? [] : buffers);
      for (const writer of byPath) writer.take(form?.isByPath ? buffers : []);
      [form, rows] = [undefined, 0];
    },
  };
}
