// The body's structure. Long lists fold into groups, which load when they are opened.

import type { ReportNode } from "../js/src/inspect.js";
import { element, makeTabStop } from "./dom.js";
import { grouped, visible } from "./text.js";

export type Range = ReportNode["range"];

/** A list of nodes that may be too long to fetch whole. */
export interface NodeList {
  length: number;
  noun: string;
  slice(start: number, end: number): Promise<ReportNode[]> | ReportNode[];
}

interface Item {
  row: HTMLElement;
  parent: Item | undefined;
  level: number;
  /** The indexes that it covers in its parent's list. */
  span: [number, number];
  node: ReportNode | undefined;
  load: (() => Promise<Item[]>) | undefined;
  children?: Promise<Item[]>;
}

const GROUP_SIZE = 100;
const TINTS = 5;

/** Neighbouring fields differ in tint, and the bulk of the data takes the palest. */
export const tintOf = ({ label }: ReportNode, index: number) =>
  `tint-${/^(Payload|Deflate data|Unread)/.test(label) ? TINTS - 1 : index % TINTS}`;

export const holds = ([start, end]: Range, offset: number) => start <= offset && offset < end;

/** The children that have bytes of their own, unlike those inside compressed or escaped data. */
export const placedChildren = ({ range, children }: ReportNode) =>
  children.filter((child) => child.range[0] !== range[0] || child.range[1] !== range[1]);

export class Tree {
  #items = new WeakMap<Element, Item>();
  #roots: Item[] = [];
  #faults: number[] = [];

  constructor(
    private readonly view: HTMLElement,
    private readonly onSelect: (range: Range) => void,
  ) {
    view.onclick = ({ target }) => {
      const item = this.#items.get((target as Element).closest("[role=treeitem]") ?? view);
      if (!item) return;
      const isToggle = (target as Element).matches(".toggle") || item.row.ariaSelected === "true";
      this.#choose(item);
      void this.#setOpen(item, !isToggle || item.row.ariaExpanded === "false");
    };
    view.onkeydown = (event) => {
      const item = this.#items.get(event.target as Element);
      if (item && this.#press(item, event.key)) event.preventDefault();
    };
  }

  async show(parts: NodeList, faults: number[]): Promise<void> {
    this.#faults = faults;
    this.view.replaceChildren();
    this.#roots = await this.#list(parts, 0, parts.length, undefined);
    this.view.replaceChildren(...this.#roots.map((item) => item.row));
    const [first] = this.#roots;
    if (!first) return;
    makeTabStop(first.row);
    const foldable = this.#roots.filter((item) => item.load);
    // The page goes on to open the first fault, which should not be pushed out of sight.
    for (const item of foldable.slice(0, faults.length && foldable.length > 1 ? 0 : 1)) {
      const [child, sibling] = await this.#setOpen(item, true);
      if (child && !sibling) await this.#setOpen(child, true);
    }
  }

  /** Opens the way to the innermost field that holds `offset`, in part number `index`. */
  async reveal(index: number, offset?: number): Promise<ReportNode[]> {
    const path: Item[] = [];
    for (let siblings = this.#roots; ;) {
      const outer = path.findLast((item) => item.node)?.node;
      const inner = outer && placedChildren(outer).find((it) => holds(it.range, offset ?? -1));
      const wanted = outer ? outer.children.indexOf(inner as ReportNode) : index;
      if (wanted < 0) break;
      const last = path.at(-1);
      if (last) siblings = await this.#setOpen(last, true);
      const next = siblings.find(({ span }) => holds(span, wanted));
      if (!next) break;
      path.push(next);
    }
    const found = path.at(-1);
    if (found) this.#mark(found);
    return path.flatMap((item) => item.node ?? []);
  }

  async #list(nodes: NodeList, start: number, end: number, parent?: Item): Promise<Item[]> {
    let step = 1;
    while (step * GROUP_SIZE < end - start) step *= GROUP_SIZE;
    const fetched = step === 1 ? await nodes.slice(start, end) : [];
    const length = Math.ceil((end - start) / step);
    return Array.from({ length }, (_, index) => {
      const span: Item["span"] = [start + index * step, Math.min(end, start + (index + 1) * step)];
      const node = fetched[index];
      const label = node?.label ?? `${nodes.noun} ${grouped(span[0] + 1)} to ${grouped(span[1])}`;
      const level = (parent?.level ?? 0) + 1;
      const row = this.#row(label, node, parent?.node, span[0]);
      const item: Item = { row, parent, level, span, node, load: undefined };
      if (!node) item.load = () => this.#list(nodes, ...span, item);
      else if (node.children.length) item.load = () => this.#childrenOf(node, item);
      if (item.load) row.ariaExpanded = "false";
      Object.assign(row, { ariaLevel: level, ariaPosInSet: index + 1, ariaSetSize: length });
      row.style.setProperty("--level", String(level - 1));
      this.#items.set(row, item);
      return item;
    });
  }

  #childrenOf({ children }: ReportNode, parent: Item): Promise<Item[]> {
    const list = { length: children.length, noun: "Entries", slice: children.slice.bind(children) };
    return this.#list(list, 0, list.length, parent);
  }

  #row(label: string, node: ReportNode | undefined, outer: ReportNode | undefined, index: number) {
    const name = element("span", "label", visible(label));
    const row = element("div", "", element("span", "toggle"), name);
    Object.assign(row, { role: "treeitem", tabIndex: -1, ariaSelected: "false" });
    if (!node) return row;
    const [start, end] = node.range;
    const isPlaced = !outer || placedChildren(outer).includes(node);
    if (isPlaced && !placedChildren(node).length) name.classList.add(tintOf(node, index));
    if (isPlaced && this.#faults.some((offset) => holds(node.range, offset))) {
      name.append(Object.assign(element("span", "flag"), { role: "img", ariaLabel: "finding" }));
    }
    row.append(element("span", "value", visible(node.value)));
    if (isPlaced)
      row.append(element("span", "range", end - start > 1 ? `${start}–${end - 1}` : `${start}`));
    return row;
  }

  async #setOpen(item: Item, open: boolean): Promise<Item[]> {
    if (!item.load) return [];
    const children = await (item.children ??= item.load());
    if (item.row.ariaExpanded === String(open)) return children;
    item.row.ariaExpanded = String(open);
    if (open) item.row.after(...children.map((child) => child.row));
    for (let next; !open && (next = this.#after(item)) && next.level > item.level;) {
      if (next.load) next.row.ariaExpanded = "false";
      next.row.remove();
    }
    return children;
  }

  #after(item: Item): Item | undefined {
    return this.#items.get(item.row.nextElementSibling ?? this.view);
  }

  #press(item: Item, key: string): boolean {
    const isOpen = item.row.ariaExpanded === "true";
    const rows: Record<string, Element | null | undefined> = {
      ArrowDown: item.row.nextElementSibling,
      ArrowUp: item.row.previousElementSibling,
      ArrowRight: isOpen ? item.row.nextElementSibling : item.row,
      ArrowLeft: isOpen ? item.row : item.parent?.row,
      Home: this.view.firstElementChild,
      End: this.view.lastElementChild,
      Enter: item.row,
      " ": item.row,
    };
    if (!(key in rows)) return false;
    const target = this.#items.get(rows[key] ?? this.view);
    if (target) this.#choose(target);
    if (target === item && key !== "Home" && key !== "End") void this.#setOpen(item, !isOpen);
    return true;
  }

  #choose(item: Item): void {
    this.#mark(item);
    item.row.focus({ preventScroll: true });
    if (item.node) this.onSelect(item.node.range);
  }

  /** Scrolls the tree alone: `scrollIntoView` would move the page under the pointer too. */
  #mark({ row }: Item): void {
    this.view.querySelector("[aria-selected=true]")?.setAttribute("aria-selected", "false");
    row.ariaSelected = "true";
    makeTabStop(row);
    const lowest = row.offsetTop + row.offsetHeight - this.view.clientHeight;
    this.view.scrollTop = Math.min(Math.max(this.view.scrollTop, lowest), row.offsetTop);
  }
}
