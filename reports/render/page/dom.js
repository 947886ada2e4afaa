// Builds elements. Strings become text nodes, so nothing in a report can turn into markup.

const PAGE_SIZE = 100;

// Control characters and direction overrides could hide or reorder what a reader sees.
// eslint-disable-next-line no-control-regex
const UNPRINTABLE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

function printable(text) {
  return text.replace(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

// Children may be nested lists. Empty ones are left out, so `condition && child` works.
export function fill(node, ...children) {
  const present = children.flat(Infinity).filter(Boolean);
  node.replaceChildren(...present.map((child) => (typeof child === "string" ? printable(child) : child)));
  return node;
}

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== undefined) node.setAttribute(name, value);
  }
  return fill(node, children);
}

// An attribute whose value is a function is a listener for the event of that name.
export const html = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);
export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const byId = (id) => document.getElementById(id);

// The body is built when it is first opened, so that large reports stay quick.
export function folded(summary, buildBody, isOpen = false) {
  const body = html("div", {});
  const buildOnce = () => body.hasChildNodes() || fill(body, buildBody());
  const details = html("details", { toggle: buildOnce }, html("summary", {}, summary), body);
  details.open = isOpen;
  if (isOpen) buildOnce();
  return details;
}

// Fills `list` with the first items, and returns a button that adds more. The item at the index
// `needed` is always among the first.
export function showMore(list, items, buildItem, needed = 0) {
  const button = html("button", { type: "button", class: "more" });
  const add = (count) => {
    const start = list.childElementCount;
    list.append(...items.slice(start, start + count).map(buildItem));
    button.textContent = `Show more (${items.length - list.childElementCount} left)`;
    button.hidden = list.childElementCount === items.length;
    return list.children[start];
  };
  button.addEventListener("click", () => {
    const first = add(PAGE_SIZE).querySelector("a, button, summary");
    if (first) first.focus();
  });
  add(Math.max(PAGE_SIZE, needed + 1));
  return button;
}

export function pagedList(className, items, buildItem, needed = 0) {
  const list = html("ul", { class: className });
  return [list, showMore(list, items, (item) => html("li", {}, buildItem(item)), needed)];
}
