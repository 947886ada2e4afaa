// The top of the page: what was tested, the verdict, and the totals, which are also the filters.
import { currentState, navigate } from "address.js";
import { byId, fill, html } from "dom.js";
import { FACETS, valuesOf } from "filter.js";
import { grouped, isGone, report } from "report.js";
import { wordsFor } from "words.js";

const FACET_NAMES = { trigger: "Trigger", kind: "Kind", owner: "Owner", class: "Object", change: "Since the baseline" };
const STATUS_WORDS = { passed: "Passed", failed: "Failed", inconclusive: "Inconclusive" };

function filterButton(facet, value, count) {
  const toggle = () => navigate({ [facet]: currentState()[facet] === value ? "" : value });
  return html("button", { type: "button", class: facet === "change" ? value : undefined, name: facet, value, click: toggle },
    wordsFor(facet, value), " ", html("b", {}, `${count}`));
}

// Defects that are gone count only in the comparison with the baseline.
function totals(facet) {
  const defects = report.defects.filter((defect) => facet === "change" || !isGone(defect));
  const groups = [...grouped(defects.flatMap((defect) => valuesOf(defect, facet)), (value) => value)];
  return groups.length > 0 && html("div", { role: "group", "aria-label": `Filter: ${FACET_NAMES[facet]}` },
    html("span", { class: "quiet" }, FACET_NAMES[facet]),
    groups.map(([value, members]) => filterButton(facet, value, members.length)));
}

// A search adds one entry to the browser's history, not one for each letter.
function search(event) {
  navigate({ q: event.target.value }, { replacesHistory: Boolean(currentState().q) });
}

export function buildHeader() {
  document.title = `${report.subject}: commfault report`;
  fill(byId("subject"), report.subject, report.build && [" ", html("small", {}, report.build)]);
  fill(byId("verdict"),
    html("p", { id: "status" }, html("strong", { class: report.status }, STATUS_WORDS[report.status]), " ",
      report.reason || report.tally),
    report.reason && html("p", {}, report.tally),
    report.opening && html("p", { id: "opening" }, report.opening));
  fill(byId("totals"), FACETS.map(totals));
  // A small screen keeps its room for the list.
  const isSmallScreen = matchMedia("(max-width: 899px)"); // the same width as in page.css
  const foldFilters = () => (byId("filters").open = !isSmallScreen.matches);
  foldFilters();
  isSmallScreen.addEventListener("change", foldFilters);
  byId("filters").hidden = !byId("totals").hasChildNodes();
  byId("search").addEventListener("input", search);
  byId("skip").addEventListener("click", () => byId("results").focus());
}

export function updateHeader(state) {
  for (const button of byId("totals").querySelectorAll("button"))
    button.setAttribute("aria-pressed", state[button.name] === button.value);
  if (byId("search").value !== (state.q || "")) byId("search").value = state.q || "";
}
