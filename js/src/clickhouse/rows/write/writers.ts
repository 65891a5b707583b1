// Chooses the writer of a type.

import type { TypeTree } from "../../../operations/rows.js";
import type { Writer } from "./buffers.js";
import { arrayWriter, mapWriter, nullableWriter, tupleWriter } from "./containers.js";
import type { Context } from "./context.js";
import { jsonTextWriter } from "./json-text.js";
import { jsonWriter } from "./json.js";
import { fixedWriter, stringWriter } from "./scalars.js";
import { dynamicWriter, variantWriter } from "./variants.js";

/** An eager writer refuses every bad value at once. Any other may do so in `context.settle`. */
export function writerOf(type: TypeTree, context: Context, isEager: boolean): Writer {
  const child = (index: number) => writerOf(type.children[index]!, context, isEager);
  // A Variant tries its members in turn, so each has to answer at once.
  const member = (memberType: TypeTree) => writerOf(memberType, context, true);
  switch (type.kind) {
    case "fixed":
      return fixedWriter(type, context, isEager);
    case "string":
      return stringWriter(type, context);
    case "nullable":
      return nullableWriter(context, child(0));
    case "array":
      return arrayWriter(type, context, child(0));
    case "map":
      return mapWriter(type, context, child(0), child(1));
    case "tuple":
      return tupleWriter(
        type,
        context,
        type.children.map((_, index) => child(index)),
      );
    case "variant":
      return variantWriter(type, context, type.children.map(member));
    case "dynamic":
      return dynamicWriter(type, context, member);
    case "json":
      return jsonWriter(
        type,
        context,
        jsonTextWriter(type, context, stringWriter(type, context), member),
        member,
      );
  }
}
