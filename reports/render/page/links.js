// Links that change a part of the page's state and keep the rest.
import { addressWith, selecting } from "address.js";
import { html } from "dom.js";

const changesOf = new WeakMap();

export function stateLink(changes, attributes, ...children) {
  const link = html("a", { ...attributes, href: addressWith(changes) }, children);
  changesOf.set(link, changes);
  return link;
}

export const selectionLink = (type, id, attributes, ...children) =>
  stateLink(selecting(type, id), { ...attributes, "data-type": type, "data-id": id }, children);

// Links outlive the state in which they were made, so each gets its address again before any use.
function refresh(event) {
  const link = event.target.closest && event.target.closest("a");
  if (changesOf.has(link)) link.href = addressWith(changesOf.get(link));
}

for (const name of ["pointerover", "focusin", "click"]) document.addEventListener(name, refresh, true);

export const linkTo = (selection) => selection && [...document.querySelectorAll(`#view [data-type=${selection.type}]`)]
  .find((link) => link.dataset.id === selection.id);
