// Copies a row that cannot be encoded yet, because its table has not been described.
//
// A caller that does not await `add` may change the row at once. `structuredClone` would lose what
// the writers read from a class: getters, `toJSON` and the type of a `Typed`.

import { Typed } from "../rows/values.js";
import { isDate, isMap, isRecord } from "../rows/write/context.js";

/** What no column takes, such as a Set, is not copied. The encoder refuses it later. */
export function snapshot(value: unknown, copies = new Map<unknown, unknown>()): unknown {
  if (typeof value !== "object" || value === null) return value;
  // A value that contains itself stays one, for the encoder to refuse.
  if (copies.has(value)) return copies.get(value);
  const copy = (item: unknown) => snapshot(item, copies);
  const remember = <Copy>(made: Copy) => (copies.set(value, made), made);

  if (isDate(value)) return new Date(value.getTime());
  // The `slice` of a Buffer does not copy.
  if (ArrayBuffer.isView(value)) return "length" in value ? sliceOf.call(value) : value;
  if (value instanceof Typed) return new Typed(value.type, copy(value.value));
  if (Array.isArray(value)) {
    const items = remember<unknown[]>([]);
    for (const item of value) items.push(copy(item));
    return items;
  }
  if (isMap(value)) {
    const entries = remember(new Map<unknown, unknown>());
    for (const [key, item] of value) entries.set(copy(key), copy(item));
    return entries;
  }
  if (!isRecord(value)) return value;

  // A copy lacks the private fields of a class, so each getter and `toJSON` runs now.
  const object = remember(Object.create(Object.getPrototypeOf(value) as object | null) as object);
  const define = (key: string, property: PropertyDescriptor) =>
    Object.defineProperty(object, key, { ...property, configurable: true });
  // A getter may make a new instance of its class each time, so those are not followed.
  const shallow = (item: unknown) => (isInstance(item) ? item : copy(item));
  for (const name of isInstance(value) ? otherNamesOf(value) : []) {
    define(name, { get: outcomeOf(() => shallow(value[name])) });
  }
  const { toJSON } = value;
  if (typeof toJSON === "function") {
    define("toJSON", { value: outcomeOf(() => shallow(toJSON.call(value))) });
  }
  for (const key of Object.keys(value)) {
    if (key === "toJSON" && typeof toJSON === "function") continue;
    define(key, { value: copy(value[key]), enumerable: true });
  }
  return object;
}

// eslint-disable-next-line @typescript-eslint/unbound-method -- It fits every typed array.
const sliceOf = Uint8Array.prototype.slice as (this: ArrayBufferView) => ArrayBufferView;

function isInstance(value: unknown): boolean {
  return isRecord(value) && classesOf(value).length > 0;
}

/** The prototypes of an object, but for that of `Object`. */
function classesOf(object: object): object[] {
  const parent = Object.getPrototypeOf(object) as object | null;
  return parent && Object.getPrototypeOf(parent) ? [parent, ...classesOf(parent)] : [];
}

/** What a writer may read from an object beside its keys: getters and hidden properties. */
function otherNamesOf(object: object): string[] {
  const propertiesOf = (owner: object) => Object.entries(Object.getOwnPropertyDescriptors(owner));
  const getters = classesOf(object)
    .flatMap(propertiesOf)
    .filter(([, found]) => "get" in found);
  const hidden = propertiesOf(object).filter(([, found]) => !found.enumerable);
  return [...getters, ...hidden].map(([name]) => name);
}

/** Runs `read` now. Its result or its error comes only if somebody asks for it. */
function outcomeOf(read: () => unknown): () => unknown {
  try {
    const result = read();
    return () => result;
  } catch (error) {
    return () => {
      throw error;
    };
  }
}
