// Turns the buffers of a column into JavaScript values.
//
// Rust has checked every offset and index against its column, so no lookup here can miss.

import type { ColumnData, MapData } from "../../../operations/rows.js";
import { type Row, Typed, view } from "../values.js";
import { texts } from "./texts.js";

/** Makes the value of one row. */
export type Getter = (row: number) => unknown;

const ARRAYS = {
  Uint8: Uint8Array,
  Int8: Int8Array,
  Uint16: Uint16Array,
  Int16: Int16Array,
  Uint32: Uint32Array,
  Int32: Int32Array,
  BigUint64: BigUint64Array,
  BigInt64: BigInt64Array,
  Float32: Float32Array,
  Float64: Float64Array,
};

export function getterOf(column: ColumnData, exact: boolean): Getter {
  const child = (data: ColumnData) => getterOf(data, exact);
  switch (column.kind) {
    case "numbers": {
      const numbers = view<ArrayLike<unknown>>(ARRAYS[column.array], column.bytes);
      return (row) => numbers[row];
    }
    case "wideIntegers": {
      const digits = child(column.digits);
      return (row) => BigInt(digits(row) as string);
    }
    case "booleans": {
      const { bytes } = column;
      return (row) => bytes[row] !== 0;
    }
    case "dates": {
      const milliseconds = view(Float64Array, column.milliseconds);
      return (row) => new Date(milliseconds[row]!);
    }
    case "texts":
      return texts(column);
    case "nothing":
      return () => null;
    case "nullable": {
      const [nulls, value] = [column.nulls, child(column.values)];
      return (row) => (nulls[row] === 0 ? value(row) : null);
    }
    case "dictionary": {
      const [indexes, value] = [view(Uint32Array, column.indexes), child(column.values)];
      return (row) => value(indexes[row]!);
    }
    case "array":
      return lists(column.offsets, child(column.items));
    case "map":
      return exact ? pairLists(column, exact) : maps(column);
    case "tuple": {
      const elements = column.elements.map(child);
      return column.names ? objects(column.names, elements) : arrays(elements);
    }
    case "variant": {
      const [choices, positions] = [
        view(Uint32Array, column.choices),
        view(Uint32Array, column.positions),
      ];
      const { types } = column;
      const members = column.members.map(child);
      return (row) => {
        const choice = choices[row]!;
        if (choice >= members.length) return null;
        const value = members[choice]!(positions[row]!);
        return exact ? new Typed(types[choice]!, value) : value;
      };
    }
    case "json": {
      const typed = arrays(column.typed.map(child));
      const others = pairLists(column.others, exact);
      return (row) => {
        const declared = typed(row).map((value, index): Pair => [column.paths[index], value]);
        const pairs = [...declared, ...others(row)];
        return exact ? new Typed(column.type, new Map(pairs)) : nest(pairs);
      };
    }
    case "jsonText":
      return child(column.texts);
  }
}

/** Makes an array with a value from each getter. */
export function arrays(getters: readonly Getter[]): (row: number) => unknown[] {
  return (row) => {
    const values = new Array<unknown>(getters.length);
    for (let index = 0; index < getters.length; index++) values[index] = getters[index]!(row);
    return values;
  };
}

/** Makes an object with a value from each getter. */
export function objects(
  names: readonly string[],
  getters: readonly Getter[],
): (row: number) => Row {
  // Copying a template is quicker than adding keys, and it makes `__proto__` an ordinary key.
  const template: Row = Object.fromEntries(names.map((name) => [name, null]));
  return (row) => {
    const object = { ...template };
    for (let index = 0; index < getters.length; index++)
      object[names[index]!] = getters[index]!(row);
    return object;
  };
}

type Pair = [unknown, unknown];

function lists<Item>(
  offsetBytes: Uint8Array,
  item: (row: number) => Item,
): (row: number) => Item[] {
  const offsets = view(Uint32Array, offsetBytes);
  return (row) => {
    const start = offsets[row]!;
    const items = new Array<Item>(offsets[row + 1]! - start);
    for (let index = 0; index < items.length; index++) items[index] = item(start + index);
    return items;
  };
}

function pairLists(column: MapData, exact: boolean): (row: number) => Pair[] {
  const [key, value] = [getterOf(column.keys, exact), getterOf(column.values, exact)];
  return lists(column.offsets, (entry): Pair => [key(entry), value(entry)]);
}

function maps(column: MapData): Getter {
  const offsets = view(Uint32Array, column.offsets);
  const [key, value] = [getterOf(column.keys, false), getterOf(column.values, false)];
  return (row) => {
    const map = new Map<unknown, unknown>();
    // Of repeated keys the first wins, as it does for `map[key]` in SQL.
    for (let entry = offsets[row]!; entry < offsets[row + 1]!; entry++) {
      const name = key(entry);
      if (map.size === 0 || !map.has(name)) map.set(name, value(entry));
    }
    return map;
  };
}

/** Builds nested objects from dotted paths. A path below another's value keeps its dots. */
function nest(pairs: Pair[]): Row {
  const paths = new Set(pairs.map(([path]) => String(path)));
  const root: Row = {};
  for (const [path, value] of pairs) {
    const keys = String(path).split(".");
    let [object, prefix] = [root, ""];
    while (keys.length > 1 && !paths.has(prefix + keys[0])) {
      const key = keys.shift()!;
      if (!Object.hasOwn(object, key)) define(object, key, {});
      [object, prefix] = [object[key] as Row, `${prefix}${key}.`];
    }
    define(object, keys.join("."), value);
  }
  return root;
}

/** As an assignment, but `__proto__` is an ordinary key. */
function define(object: Row, key: string, value: unknown): void {
  Object.defineProperty(object, key, {
    value,
    enumerable: true,
    writable: true,
    configurable: true,
  });
}
