// The writers of Variant and Dynamic, in which each value has a type of its own.

import { call } from "../../../backend.js";
import type { Buffers, Kind, TypeTree } from "../../../operations/rows.js";
import { Typed } from "../values.js";
import type { ByteSink, Writer } from "./buffers.js";
import {
  type Context,
  describe,
  isBytes,
  isDate,
  isInvalidRow,
  isList,
  isMap,
  isRecord,
} from "./context.js";

const NULL = 2 ** 32 - 1;

/** The core's limit on the nesting of types. It also ends a value that contains itself. */
export const MAX_DEPTH = 100;

/** Which member each row has, and the members' own values. */
class Members {
  readonly #choices: ByteSink;
  readonly #counts: number[] = [];

  constructor(
    context: Context,
    readonly writers: Writer[],
  ) {
    this.#choices = context.newSink();
  }

  /** If the member refuses the value, nothing has changed. */
  push(member: number, value: unknown): void {
    const [writer, count] = [this.writers[member]!, this.#counts[member] ?? 0];
    try {
      writer.push(value);
    } catch (error) {
      writer.truncate(count);
      throw error;
    }
    this.#counts[member] = count + 1;
    this.#choices.pushUint32(member);
  }

  readonly pushNull = (): void => this.#choices.pushUint32(NULL);

  readonly truncate = (rows: number): void => {
    for (let row = this.#choices.length / 4 - 1; row >= rows; row--) {
      const member = this.#choices.uint32At(row);
      if (member !== NULL) this.writers[member]!.truncate(--this.#counts[member]!);
    }
    this.#choices.length = 4 * rows;
  };

  readonly take = (buffers: Buffers): void => {
    buffers.push(this.#choices.take());
    for (const writer of this.writers) writer.take(buffers);
    this.#counts.length = 0;
  };
}

export function variantWriter(
  type: TypeTree & { kind: "variant" },
  context: Context,
  writers: Writer[],
): Writer {
  const members = new Members(context, writers);
  const names = type.children.map(({ name }) => name);
  const pushTyped = (typed: Typed) => {
    const name = names.includes(typed.type) ? typed.type : parseType(typed, type, context).name;
    if (!names.includes(name)) throw context.misfit(`a value of the type ${name}`, type);
    members.push(names.indexOf(name), typed.value);
  };
  return {
    push(value) {
      if (value === null || value === undefined) return members.pushNull();
      if (value instanceof Typed) return pushTyped(value);
      let refusal;
      for (const member of type.details[kindOf(value, type, context)]) {
        try {
          return members.push(member, value);
        } catch (error) {
          if (!isInvalidRow(error)) throw error;
          refusal ??= error;
        }
      }
      throw refusal ?? context.misfit(describe(value), type);
    },
    pushDefault: members.pushNull,
    truncate: members.truncate,
    take: members.take,
  };
}

export function dynamicWriter(
  type: TypeTree,
  context: Context,
  writerOf: (type: TypeTree) => Writer,
): Writer {
  const members = new Members(context, []);
  const names: string[] = [];
  const memberByName = new Map<string, number>();
  const typeOf = inference(type, context);

  const memberFor = (typed: Typed) => {
    if (!memberByName.has(typed.type)) {
      const found = parseType(typed, type, context);
      if (["nullable", "variant", "dynamic"].includes(found.kind)) {
        throw context.misfit(`a value of the type ${found.name}`, type);
      }
      if (!names.includes(found.name)) {
        names.push(found.name);
        members.writers.push(writerOf(found));
      }
      memberByName.set(typed.type, names.indexOf(found.name));
    }
    return memberByName.get(typed.type)!;
  };

  return {
    push(value) {
      if (value === null || value === undefined) return members.pushNull();
      const typed = value instanceof Typed ? value : new Typed(typeOf(value, 0)!, value);
      members.push(memberFor(typed), typed.value);
    },
    pushDefault: members.pushNull,
    truncate: members.truncate,
    take(buffers) {
      buffers.push(names);
      members.take(buffers);
    },
  };
}

/** Names the type that the core gives a value in a Dynamic column, or null for a null. */
function inference(type: TypeTree, context: Context) {
  const answers = new Map<string, string>();
  const ask = (question: { kind: Kind; keys?: (string | null)[]; values?: (string | null)[] }) => {
    const key = question.values ? JSON.stringify(question) : question.kind;
    if (!answers.has(key)) answers.set(key, call("rows.dynamicType", question));
    return answers.get(key)!;
  };

  return function typeOf(value: unknown, depth: number): string | null {
    if (value === null || value === undefined) return null;
    // Only a Dynamic column takes a value with its type.
    if (value instanceof Typed) return "Dynamic";
    if (depth === MAX_DEPTH) throw context.misfit("a value that is nested so deeply", type);
    const typesOf = (items: Iterable<unknown> | ArrayLike<unknown>) => [
      ...new Set(Array.from(items, (item) => typeOf(item, depth + 1))),
    ];
    const kind = kindOf(value, type, context);
    if (kind === "list") return ask({ kind, values: typesOf(value as unknown[]) });
    if (kind === "mapping") {
      const map = isMap(value) ? value : new Map(Object.entries(value));
      return ask({ kind, keys: typesOf(map.keys()), values: typesOf(map.values()) });
    }
    if (typeof value === "bigint" && BigInt.asIntN(64, value) !== value) {
      return call("rows.dynamicType", { kind, digits: String(value) });
    }
    return ask({ kind });
  };
}

function kindOf(value: unknown, type: TypeTree, context: Context): Kind {
  if (typeof value === "string") return "text";
  if (typeof value === "boolean") return "bool";
  if (typeof value === "bigint" || (Number.isSafeInteger(value) && !Object.is(value, -0)))
    return "int";
  if (typeof value === "number") return "float";
  if (isBytes(value)) return "bytes";
  if (isList(value)) return "list";
  if (isRecord(value) || isMap(value)) return "mapping";
  if (isDate(value)) return "instant";
  throw context.misfit(describe(value), type);
}

function parseType(typed: Typed, column: TypeTree, context: Context): TypeTree {
  try {
    return call("rows.parseType", { type: String(typed.type) });
  } catch (cause) {
    const found = `a value of the unknown type ${JSON.stringify(typed.type)}`;
    throw Object.assign(context.misfit(found, column), { cause });
  }
}
