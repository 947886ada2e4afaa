// The table with a row for each MPI call, or for each test of a suite, and a column for each site.
import { html, showMore } from "dom.js";
import { selectionLink } from "links.js";
import { cellId, cellsById, grouped, isSuite, isWorse, report, scenarioFor } from "report.js";
import { cellName, counted, gravityOf, outcomeOf, outcomeWords, siteWords } from "words.js";

const cells = [...cellsById.values()];
const cellsByCall = grouped(cells, (cell) => cell.call);
const cellsBySite = grouped(cells, (cell) => cell.site);
const wasReached = (site) =>
  cellsBySite.get(site).some((cell) => cell.scenarios.some(({ outcome }) => outcome !== "not-reached"));
const sites = [...cellsBySite.keys()].filter(wasReached);
const unreached = [...cellsBySite.keys()].filter((site) => !wasReached(site));

function cellLink(cell, filter) {
  const findings = filter.findingsOfCell(cell);
  const scenario = scenarioFor(cell, findings);
  const outcome = outcomeOf(scenario);
  const worst = outcome !== "error" && findings[0];
  const words = worst ? worst.kind : outcomeWords(scenario);
  const remarks = [findings.some(isWorse) && "got worse",
    worst && findings.length > 1 && `and ${findings.length - 1} more`].filter(Boolean);
  const style = worst ? gravityOf(worst.kind) : outcome;
  return selectionLink("cell", cell.id, {
    class: filter.fitsCell(cell) ? style : "filtered-out",
    tabindex: -1,
    "aria-label": `${cellName(cell)}: ${[words, ...remarks].join(", ")}`,
  }, words, remarks.map((remark) => html("small", {}, remark)));
}

// Long names may break after an underscore or a colon.
const breakable = (name) => name.match(/[^_:]*[_:]|[^_:]+/g).map((part) => [part, html("wbr", {})]);

const row = (call, filter) => html("tr", {}, html("th", { scope: "row" }, breakable(call)), sites.map((site) => {
  const cell = cellsById.get(cellId(call, site));
  return html("td", {}, cell ? cellLink(cell, filter) : html("span", { class: "not-reached" }, "not run"));
}));

const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

function moveFocus(event) {
  const step = STEPS[event.key];
  let cell = event.target.closest("td");
  if (!step || !cell || event.altKey) return;
  event.preventDefault();
  do {
    const next = event.currentTarget.rows[cell.parentElement.rowIndex + step[0]];
    cell = next && next.cells[cell.cellIndex + step[1]];
  } while (cell && !cell.querySelector("a"));
  if (cell) cell.querySelector("a").focus();
}

// The whole table is one stop for Tab: the cell that last had the focus.
function keepTabStop(event) {
  event.currentTarget.querySelector("[tabindex='0']").tabIndex = -1;
  event.target.tabIndex = 0;
}

// A suite's clean tests come last, so that they do not bury its few failures.
const isClean = (members) => members.every((cell) => cell.scenarios.every((scenario) => outcomeOf(scenario) === "clean"));
const rows = [...cellsByCall].sort(([, one], [, other]) => (isSuite ? isClean(one) - isClean(other) : 0));
const label = isSuite ? "Tests" : "Calls and sites";
const noun = isSuite ? "test" : "call";

function show(filter, selection) {
  const calls = rows.filter(([, members]) => members.some(filter.fitsCell)).map(([call]) => call);
  const selected = selection && cellsById.get(selection.id);
  const body = html("tbody", {});
  const more = showMore(body, calls, (call) => row(call, filter), selected ? calls.indexOf(selected.call) : 0);
  const table = html("table", { id: "matrix", "aria-label": label, keydown: moveFocus, focusin: keepTabStop },
    html("thead", {}, html("tr", {},
      html("th", { scope: "col" }, isSuite ? "Test" : ["MPI call", html("small", {}, "and the step that fails")]),
      sites.map((site) => html("th", { scope: "col" }, siteWords(site), html("small", {}, report.sites[site]))))),
    body);
  if (body.querySelector("a")) body.querySelector("a").tabIndex = 0;
  return {
    status: `${filter.isActive ? `${calls.length} of ` : ""}${counted(cellsByCall.size, noun)}. ` +
      `Arrow keys move between cells.${unreached.length ? ` Never reached: ${unreached.join(", ")}.` : ""}`,
    isEmpty: calls.length === 0,
    content: html("div", { class: "scrolls" }, table, more),
  };
}

export const matrix = { name: "matrix", label, exists: report.scenarios.length > 1, show };
