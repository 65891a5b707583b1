// Builds elements. Strings only ever become text nodes, so no input can turn into markup.

type Child = Node | string;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className = "",
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

export function byId<Kind extends HTMLElement = HTMLElement>(id: string): Kind {
  return document.getElementById(id) as Kind;
}

/** Makes `chosen` the one child of its parent that the Tab key stops at. */
export function makeTabStop(chosen: HTMLElement): void {
  chosen.parentElement?.querySelector('[tabindex="0"]')?.setAttribute("tabindex", "-1");
  chosen.tabIndex = 0;
}
