// The writers of Nullable, Array, Map and Tuple. Each is given the writers of its children.

import type { TypeTree } from "../../../operations/rows.js";
import { Offsets, type Writer } from "./buffers.js";
import { type Context, describe, isList, isMap, isRecord } from "./context.js";

export function nullableWriter(context: Context, inner: Writer): Writer {
  const nulls = context.newSink();
  const pushNull = () => {
    nulls.pushUint8(1);
    inner.pushDefault();
  };
  return {
    push(value) {
      if (value === null || value === undefined) return pushNull();
      nulls.pushUint8(0);
      inner.push(value);
    },
    pushDefault: pushNull,
    truncate(rows) {
      nulls.length = rows;
      inner.truncate(rows);
    },
    take(buffers) {
      buffers.push(nulls.take());
      inner.take(buffers);
    },
  };
}

export function arrayWriter(type: TypeTree, context: Context, item: Writer): Writer {
  return sequenceWriter(context, [item], (value) => {
    if (!isList(value)) throw context.misfit(describe(value), type);
    const { length } = value;
    for (let index = 0; index < length; index++) item.push(value[index]);
    return length;
  });
}

export function mapWriter(type: TypeTree, context: Context, keys: Writer, values: Writer): Writer {
  return sequenceWriter(context, [keys, values], (map) => {
    let count = 0;
    if (isRecord(map)) {
      for (const key in map) {
        if (!Object.prototype.hasOwnProperty.call(map, key) || map[key] === undefined) continue;
        keys.push(key);
        values.push(map[key]);
        count++;
      }
    } else if (isMap(map) || Array.isArray(map)) {
      for (const pair of map as Iterable<unknown>) {
        if (!Array.isArray(pair) || pair.length !== 2) {
          throw context.misfit("an array of anything but [key, value] pairs", type);
        }
        keys.push(pair[0]);
        values.push(pair[1]);
        count++;
      }
    } else throw context.misfit(describe(map), type);
    return count;
  });
}

/** `pushItems` adds a value's items to `children`, and returns how many there were. */
function sequenceWriter(
  context: Context,
  children: Writer[],
  pushItems: (value: unknown) => number,
): Writer {
  const offsets = new Offsets(context.newSink());
  return {
    push: (value) => offsets.push(pushItems(value)),
    pushDefault: () => offsets.push(0),
    truncate(rows) {
      offsets.truncate(rows);
      for (const child of children) child.truncate(offsets.end);
    },
    take(buffers) {
      buffers.push(offsets.take());
      for (const child of children) child.take(buffers);
    },
  };
}

export function tupleWriter(
  type: TypeTree & { kind: "tuple" },
  context: Context,
  elements: Writer[],
): Writer {
  const names = type.details;
  // A tuple without elements still has a byte for each row.
  const filler = elements.length === 0 ? context.newSink() : undefined;

  const pushNamed = (names: string[], object: Record<string, unknown>) => {
    const unknown = Object.keys(object).find((key) => !names.includes(key));
    if (unknown !== undefined) throw context.misfit(`the key ${JSON.stringify(unknown)}`, type);
    names.forEach((name, index) => {
      // A class may have an element as a getter, but what every object inherits is none.
      const isGiven = Object.hasOwn(object, name) || !(name in Object.prototype);
      const value = isGiven ? object[name] : undefined;
      if (value === undefined) elements[index]!.pushDefault();
      else elements[index]!.push(value);
    });
  };

  return {
    push(value) {
      if (names && isRecord(value)) return pushNamed(names, value);
      if (!isList(value)) throw context.misfit(describe(value), type);
      if (value.length !== elements.length) throw context.misfit(`${value.length} values`, type);
      for (let index = 0; index < elements.length; index++) elements[index]!.push(value[index]);
      filler?.pushUint8(0);
    },
    pushDefault() {
      for (const element of elements) element.pushDefault();
      filler?.pushUint8(0);
    },
    truncate(rows) {
      for (const element of elements) element.truncate(rows);
      if (filler) filler.length = rows;
    },
    take(buffers) {
      for (const element of elements) element.take(buffers);
      if (filler) buffers.push(filler.take());
    },
  };
}
