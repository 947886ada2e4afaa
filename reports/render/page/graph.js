// An object and what it holds, drawn as nested lists so that labels wrap and can be read aloud.
import { html } from "dom.js";
import { counted } from "words.js";

function box(node) {
  // This node stands for all the procs of a group.
  if (node.class === "proc" && node.label === "references")
    return html("span", { class: "node" }, html("b", {}, counted(node.actual, "proc")));
  const isNamed = node.label && node.label.startsWith(`${node.class} `);
  const isWrong = node.expected !== node.actual;
  return html("span", { class: isWrong ? "node grave" : "node" },
    html("b", {}, isNamed ? node.label : [node.class, node.label].filter(Boolean).join(" ")), " ",
    `${counted(node.actual, "reference")}, ${isWrong ? `but ${node.expected}` : "as"} expected`);
}

// A node's `holder` is a position in the list, counted from 1. It is 0 for the object itself.
function heldBy(nodes, holder) {
  const items = nodes.map((node, index) => node.holder === holder && index >= holder &&
    html("li", {}, box(node), heldBy(nodes, index + 1)));
  return items.some(Boolean) && html("ul", {}, items);
}

export const graph = (nodes) => html("figure", { class: "graph" },
  heldBy(nodes, 0),
  html("figcaption", { class: "quiet" },
    nodes.length > 1 && "An arrow leads from an object to one that it holds. ",
    "Each box gives the object's reference count, and the count that its holders account for. ",
    "A red box has a wrong count."));
