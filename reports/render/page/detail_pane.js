// The pane that shows what is selected. It stands beside the results, or covers a small screen.
import { NO_SELECTION, currentState, navigate, selecting } from "address.js";
import { defectDetail } from "defect.js";
import { byId, fill, html } from "dom.js";
import { findingDetail, warningDetail } from "finding.js";
import { linkTo } from "links.js";
import { heading } from "parts.js";
import { cellsById, defectsById, findingsById, scenariosById, warningsById } from "report.js";
import { cellDetail, scenarioDetail } from "scenario.js";

const TYPES = {
  defect: [defectsById, defectDetail],
  finding: [findingsById, findingDetail],
  warning: [warningsById, warningDetail],
  cell: [cellsById, cellDetail],
  scenario: [scenariosById, scenarioDetail],
};

const pane = byId("detail");
const isSmallScreen = matchMedia("(max-width: 899px)"); // the same width as in page.css
const isSame = (first, second) => JSON.stringify(first) === JSON.stringify(second);
let shown;
let shownFilter;
let isChosen = false;
let opener;

function content({ type, id }, filter) {
  const [items, detail] = TYPES[type];
  return items.has(id) ? detail(items.get(id), filter)
    : [heading("Not in this report"), html("p", {}, `This report has no ${type} "${id}". The link may be for another run.`)];
}

function coverRest() {
  for (const id of ["header", "results"]) byId(id).inert = isChosen && isSmallScreen.matches;
}

function markLink() {
  for (const link of document.querySelectorAll("#view [aria-current]")) link.removeAttribute("aria-current");
  const link = linkTo(shown);
  if (link) link.setAttribute("aria-current", true);
  return link;
}

const close = () => navigate(NO_SELECTION);

function showOpenFinding(isNew) {
  const entry = [...pane.querySelectorAll("[data-finding]")].find(({ dataset }) => dataset.finding === currentState().open);
  if (!entry || (entry.open && !isNew)) return;
  entry.open = true;
  entry.scrollIntoView({ block: "start" });
}

// Shows what the user chose, or else the suggestion. What is already shown stays as it is, with
// whatever was opened in it. Only a cell follows the filter, as it does in the matrix.
export function updateDetailPane(chosen, suggestion, filter) {
  const selection = chosen || suggestion || undefined;
  const isNew = !isSame(selection, shown);
  const wasChosen = isChosen;
  if (isNew || (selection && selection.type === "cell" && filter.key !== shownFilter)) {
    fill(pane, selection && [html("button", { type: "button", id: "close", click: close }, "Close"), content(selection, filter)]);
    pane.scrollTop = 0;
  }
  shown = selection;
  shownFilter = filter.key;
  isChosen = Boolean(chosen);
  pane.hidden = !selection;
  pane.classList.toggle("chosen", isChosen);
  coverRest();
  const link = markLink();
  if (isChosen && (isNew || !wasChosen)) {
    opener = link ? selection : opener;
    if (link) link.scrollIntoView({ block: "nearest", inline: "nearest" });
    if (isNew || !pane.contains(document.activeElement)) byId("detail-heading").focus({ preventScroll: true });
  } else if (wasChosen && !isChosen && document.activeElement !== byId("search")) {
    (linkTo(opener) || byId("results")).focus();
  }
  showOpenFinding(isNew);
}

// Opening a part of a suggestion chooses it, so that a change of filter does not replace it. The
// address also keeps which finding was unfolded.
pane.addEventListener("click", (event) => {
  const summary = event.target.closest("summary");
  if (!summary) return;
  const entry = summary.closest("[data-finding]");
  const isFolding = entry === summary.parentElement && entry.open;
  const open = entry && !isFolding ? entry.dataset.finding : "";
  navigate({ ...selecting(shown.type, shown.id), open }, { replacesHistory: true });
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && isChosen && event.target !== byId("search")) close();
});

isSmallScreen.addEventListener("change", coverRest);
