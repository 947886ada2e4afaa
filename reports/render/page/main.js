// Keeps the page in step with the state in its address.
import { currentState, selectionOf } from "address.js";
import { defectList } from "defect_list.js";
import { updateDetailPane } from "detail_pane.js";
import { byId, fill, html } from "dom.js";
import { FACETS, NO_FILTER, filterOf } from "filter.js";
import { growth } from "growth.js";
import { buildHeader, updateHeader } from "header.js";
import { stateLink } from "links.js";
import { matrix } from "matrix.js";
import { notes } from "notes.js";
import { report } from "report.js";
import { wordsFor } from "words.js";

const order = report.status === "inconclusive" ? [defectList, notes, matrix, growth] : [defectList, matrix, growth, notes];
const views = order.filter((view) => view.exists);
let shownKey;
let suggestion;

function nothingFits(state) {
  const parts = [state.q && `the search "${state.q}"`,
    ...FACETS.map((facet) => state[facet] && `${facet} "${wordsFor(facet, state[facet])}"`)];
  return html("p", { id: "empty" }, `Nothing here fits ${parts.filter(Boolean).join(" and ")}.`);
}

// A view is rebuilt only when it has to be, so that it keeps its scroll position and its focus.
function updateView(state) {
  const view = views.find(({ name }) => name === state.view) || views[0];
  const filter = filterOf(state);
  if (shownKey === view.name + filter.key) return;
  shownKey = view.name + filter.key;
  const { status, isEmpty, content, first } = view.show(filter, selectionOf(state));
  suggestion = first;
  document.body.dataset.view = view.name;
  fill(byId("shown"), status, filter.isActive && [" ", stateLink(NO_FILTER, { id: "clear" }, "Clear the filters")]);
  fill(byId("view"), isEmpty ? nothingFits(state) : content);
  for (const link of byId("views").children) link.setAttribute("aria-current", link.dataset.view === view.name);
}

function update() {
  const state = currentState();
  updateHeader(state);
  if (views.length > 0) updateView(state);
  updateDetailPane(selectionOf(state), suggestion, filterOf(state));
}

buildHeader();
fill(byId("views"), views.map(({ name, label }) => stateLink({ view: name }, { "data-view": name }, label)));
byId("views").hidden = views.length < 2;
byId("search").hidden = views.every((view) => view === notes);
if (views.length === 0) {
  // One clean scenario: all there is to show is what ran.
  byId("results").hidden = byId("skip").hidden = true;
  suggestion = report.scenarios.length > 0 && { type: "scenario", id: report.scenarios[0].id };
}
addEventListener("hashchange", update);
update();
