// Decides which defects and findings fit the search and the filters.
import { defectsById, findingsOfDefect, scenariosOf } from "report.js";
import { changeWords, wordsFor } from "words.js";

export const FACETS = ["trigger", "kind", "owner", "class", "change"];
export const NO_FILTER = Object.fromEntries(["q", ...FACETS].map((name) => [name, ""]));

// A defect's findings may differ in these. The other facets are those of the defect as a whole.
const OF_FINDINGS = ["kind", "class"];

const facetOf = (finding, facet) =>
  (OF_FINDINGS.includes(facet) ? finding : defectsById.get(finding.defect) || finding)[facet];

// A defect counts under each value that one of its findings has.
export const valuesOf = (defect, facet) =>
  [...new Set(findingsOfDefect(defect).map((finding) => facetOf(finding, facet)))].filter(Boolean);

function remembered(compute) {
  const known = new Map();
  return (item) => (known.has(item) ? known : known.set(item, compute(item))).get(item);
}

const searchable = (...texts) => texts.flat(Infinity).filter(Boolean).join("\n").toLowerCase();

const defectText = (defect) => defect && [defect.id, defect.title, defect.full_place, defect.trigger,
  wordsFor("owner", defect.owner), changeWords(defect)];

const findingText = remembered((finding) => searchable(
  finding.id, finding.title, finding.kind, changeWords(finding), finding.call, finding.location, finding.library,
  finding.objects, finding.scope, finding.stacks.map((stack) => stack.frames.map((frame) => [frame.text, frame.file])),
  defectText(defectsById.get(finding.defect))));

const scenarioText = remembered((finding) =>
  searchable("\n", scenariosOf(finding).map(({ id, name, call, site }) => [id, name, call, site])));

export function filterOf(state) {
  const words = (state.q || "").toLowerCase().split(/\s+/).filter(Boolean);
  const facets = FACETS.filter((name) => state[name]);
  const hasWords = (text) => words.every((word) => text().includes(word));
  const fitsIn = (finding, context) => facets.every((name) => facetOf(finding, name) === state[name]) &&
    hasWords(() => findingText(finding) + context());
  const fitsFinding = (finding) => fitsIn(finding, () => scenarioText(finding));
  const fittingIn = (cell) => cell.findings.filter((finding) => fitsIn(finding, () => searchable("\n", cell.id)));

  return {
    isActive: words.length + facets.length > 0,
    key: JSON.stringify(Object.keys(NO_FILTER).map((name) => state[name])),
    fitsFinding,
    fitsDefect: (defect) => findingsOfDefect(defect).some(fitsFinding),
    // A cell without findings can still be found by its name.
    fitsCell: (cell) => fittingIn(cell).length > 0 || (facets.length === 0 && hasWords(() => searchable(cell.id))),
    // A cell that does not fit shows all that it has.
    findingsOfCell: (cell) => (fittingIn(cell).length > 0 ? fittingIn(cell) : cell.findings),
  };
}
