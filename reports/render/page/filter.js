// Decides which defects and findings fit the search and the filters.
import { defectsById, findingsOfDefect } from "report.js";

export const FACETS = ["kind", "owner", "class", "change"];
export const NO_FILTER = Object.fromEntries(["q", ...FACETS].map((name) => [name, ""]));

function remembered(compute) {
  const known = new Map();
  return (item) => (known.has(item) ? known : known.set(item, compute(item))).get(item);
}

const searchable = (...texts) => texts.flat(Infinity).filter(Boolean).join("\n").toLowerCase();

const placeText = (defect) => searchable(defect.id, defect.title, defect.full_place);

const findingText = remembered((finding) => searchable(
  finding.id, finding.title, finding.call, finding.location, finding.library, finding.objects,
  finding.stacks.map((stack) => stack.frames.map((frame) => [frame.text, frame.file])),
  defectsById.has(finding.defect) && placeText(defectsById.get(finding.defect))));

const defectText = remembered((defect) => searchable(defect.sites, findingsOfDefect(defect).map(findingText)));

export function filterOf(state) {
  const words = (state.q || "").toLowerCase().split(/\s+/).filter(Boolean);
  const facets = FACETS.filter((name) => state[name]);
  const hasWords = (text) => words.every((word) => text().includes(word));
  const hasFacets = (item) => facets.every((name) => item[name] === state[name]);
  const fitsFinding = (finding, context) =>
    hasFacets(finding) && hasWords(() => findingText(finding) + searchable("\n", context));

  return {
    isActive: words.length + facets.length > 0,
    key: JSON.stringify(Object.keys(NO_FILTER).map((name) => state[name])),
    fitsDefect: (defect) => hasFacets(defect) && hasWords(() => defectText(defect)),
    fitsFinding: (finding) => fitsFinding(finding),
    // A cell without findings can still be found by its name.
    fitsCell: (cell) => cell.findings.some((finding) => fitsFinding(finding, cell.id)) ||
      (facets.length === 0 && hasWords(() => searchable(cell.id))),
  };
}
