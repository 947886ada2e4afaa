"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const filters = document.getElementById("filters");
const PAGE_SIZE = 100;
let chosenCell = null;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(2).filter((child) => child || child === 0));
  return node;
}

const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Bodies are built when opened, and long lists a page at a time, so that size costs nothing.
function folded(summary, buildBody, isOpen = false) {
  const details = html("details", {}, html("summary", {}, summary));
  const build = () => details.childElementCount === 1 && fill(details, {}, buildBody());
  details.addEventListener("toggle", build);
  details.open = isOpen;
  if (isOpen) build();
  return details;
}

function paged(items, buildItem) {
  const list = html("div", {});
  const more = html("button", { type: "button" });
  const showMore = () => {
    const shown = list.childElementCount;
    items.slice(shown, shown + PAGE_SIZE).forEach((item, index) => list.append(buildItem(item, shown + index)));
    more.textContent = `Show more (${items.length - list.childElementCount} left)`;
    more.hidden = list.childElementCount === items.length;
  };
  more.addEventListener("click", showMore);
  showMore();
  return html("div", {}, list, more);
}

const frameList = (frames) => html("ol", {}, frames.map((frame) =>
  html("li", {}, frame.link ? html("a", { href: frame.link }, frame.text) : frame.text)));
const stackList = (stacks) =>
  stacks.map((stack) => [html("h3", {}, stack.label), frameList(stack.frames)]);

// Holders on the left, what they hold to the right. Each node follows its holder in the list.
function drawGraph(nodes) {
  const [width, height, across, down] = [165, 40, 200, 50];
  const places = [];
  let rows = 0;
  nodes.forEach((node, index) => {
    const holder = places[node.holder - 1];
    const row = holder && node.holder === index ? holder.row : rows++;
    places.push({ column: holder ? holder.column + 1 : 0, row, holder });
  });
  const shapes = nodes.map((node, index) => {
    const { column, row, holder } = places[index];
    const [x, y] = [column * across + 2, row * down + 2];
    const isWrong = node.expected !== node.actual;
    const name = node.label ? `${node.class} ${node.label}` : node.class;
    return svg("g", {},
      svg("title", {}, name),
      holder && svg("path", { d: `M${x - across + width} ${holder.row * down + 2 + height / 2}h15V${y + height / 2}H${x}m-7 -4l7 4l-7 4` }),
      svg("rect", { x, y, width, height, rx: 5, class: isWrong ? "wrong" : "" }),
      svg("text", { x: x + width / 2, y: y + 16, "font-weight": 700 }, name.slice(0, 22)),
      svg("text", { x: x + width / 2, y: y + 32 }, `expected ${node.expected} ${isWrong ? "≠" : "="} actual ${node.actual}`));
  });
  const size = [Math.max(...places.map((place) => place.column)) * across + width + 4, rows * down];
  return svg("svg", { role: "img", class: "graph", width: size[0], viewBox: `0 0 ${size.join(" ")}`,
    "aria-label": "The object, what it holds, and their reference counts" }, shapes);
}

function drawGrowth(counts) {
  const most = Math.max(...counts, 1);
  const points = [0, ...counts].map((count, index) => `${index * 150 / counts.length + 2},${34 - count * 32 / most}`);
  return svg("svg", { role: "img", width: 154, viewBox: "0 0 154 36", "aria-label": `Live objects over the run: ${counts.join(", ")}` },
    svg("polyline", { points: points.join(" ") }));
}

const historyEntry = (change) => folded(
  `${change.change > 0 ? "+" : ""}${change.change}, to ${change.count}, in ${change.call || "a call that is not wrapped"}${change.folded ? "" : " (unbalanced)"}`,
  () => [frameList(change.stack)]);

function findingEntry(finding, index) {
  return folded([finding.change && html("span", { class: "badge" }, finding.change), finding.title], () => [
    finding.graph && drawGraph(finding.graph),
    html("dl", {}, finding.facts.map(([label, text]) => [html("dt", {}, label), html("dd", {}, text)])),
    stackList(finding.stacks),
    finding.history && folded(`Every retain and release (${finding.history.length})`, () => [paged(finding.history, historyEntry)]),
    finding.replay && [html("h3", {}, "replay"), html("pre", {}, finding.replay)],
    html("p", { class: "quiet" }, `${finding.advice} Id ${finding.id}.`),
  ], index === 0);
}

const scenarioEntry = (scenario) => folded(`${scenario.id}: ${scenario.outcome}`, () => [
  [scenario.path, scenario.note].map((text) => text && html("p", {}, text)),
  stackList(scenario.waiting),
  [scenario.output, scenario.replay].map((text) => text && html("pre", {}, text)),
]);

function showFindings() {
  const scenarios = chosenCell && data.scenarios.filter((scenario) =>
    scenario.call === chosenCell.dataset.call && scenario.site === chosenCell.dataset.site);
  const ids = scenarios && new Set(scenarios.flatMap((scenario) => scenario.findings));
  const fits = (finding, name) => ["", finding[name]].includes(filters.elements[name].value);
  const findings = data.findings.filter((finding) =>
    ["kind", "class", "owner"].every((name) => fits(finding, name)) && (!ids || ids.has(finding.id)) &&
    (!filters.elements.new.checked || ["new", "grown"].includes(finding.change)));
  const place = chosenCell ? `, in ${chosenCell.dataset.call} at ${chosenCell.dataset.site}` : "";
  document.getElementById("shown").textContent = `Showing ${findings.length} of ${data.findings.length}${place}`;
  document.getElementById("findings").replaceChildren(paged(findings, findingEntry));
  document.getElementById("scenarios").replaceChildren(
    ...(scenarios ? [html("h2", {}, "Scenarios"), paged(scenarios, scenarioEntry)] : []));
}

function chooseCell(button) {
  chosenCell?.setAttribute("aria-pressed", false);
  chosenCell = button === chosenCell ? null : button;
  chosenCell?.setAttribute("aria-pressed", true);
  showFindings();
}

function cellButton(call, site, text) {
  const gravity = { ok: "clean", "-": "" }[text] ?? (/leak|ref\+|heap/.test(text) ? "mild" : "grave");
  const meaning = text === "-" ? "not reached" : text;
  return html("button", { type: "button", class: gravity, tabindex: -1, "aria-pressed": false,
    "aria-label": `${call} at ${site}: ${meaning}`, "data-call": call, "data-site": site }, text);
}

// The table is one stop for Tab; the arrow keys move within it.
function moveFocus(event) {
  const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
  if (!step) return;
  const cell = event.target.parentElement;
  const row = event.currentTarget.rows[cell.parentElement.rowIndex + step[0]];
  const next = row?.cells[cell.cellIndex + step[1]]?.querySelector("button");
  event.preventDefault();
  if (!next) return;
  event.currentTarget.querySelector("[tabindex='0']").tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
}

function showMatrix({ sites, rows, legend }) {
  const table = fill(document.getElementById("matrix"), {}, [
    html("tr", {}, ["call", ...sites].map((site) => html("th", { scope: "col" }, site))),
    rows.map(({ call, cells }) => html("tr", {}, html("th", { scope: "row" }, call),
      cells.map((text, column) => html("td", {}, cellButton(call, sites[column], text))))),
  ]);
  table.querySelector("button")?.setAttribute("tabindex", 0);
  table.addEventListener("keydown", moveFocus);
  table.addEventListener("click", (event) => event.target.matches("button") && chooseCell(event.target));
  document.getElementById("legend").textContent = legend;
  document.getElementById("overview").hidden = false;
}

function showGrowth() {
  const sites = [...data.live, ...data.findings].filter((site) => site.growth);
  const entry = (site) => html("div", { class: "growth" }, drawGrowth(site.growth),
    data.live.includes(site) ? site.title
      : `${site.growing ? "growing: " : ""}${site.count} × ${site.class} from ${site.call} at ${site.location || "?"}`);
  if (sites.length)
    fill(document.getElementById("growth"), {}, [html("h2", {}, "Growth by creation site"), paged(sites, entry)]);
}

function setUpFilters() {
  for (const name of ["kind", "class", "owner"]) {
    const values = [...new Set(data.findings.map((finding) => finding[name]))].filter(Boolean).sort();
    fill(filters.elements[name], {}, [html("option", { value: "" }, "any"), values.map((value) => html("option", {}, value))]);
  }
  filters.elements.new.parentElement.hidden = !data.findings.some((finding) => finding.change);
  filters.addEventListener("change", showFindings);
  filters.addEventListener("reset", () => setTimeout(() => chooseCell(null)));
}

document.getElementById("verdict").textContent = data.verdict;
fill(document.getElementById("notes"), {}, [
  data.notes.map((note) => html("p", {}, note)),
  paged(data.scenarios.filter((scenario) => scenario.needsAttention), scenarioEntry),
]);
if (data.matrix) showMatrix(data.matrix);
setUpFilters();
showFindings();
showGrowth();
