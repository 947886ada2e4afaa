// The report's data, which page_data.c writes, and the ways to look things up in it.
import { byId } from "dom.js";

export const report = JSON.parse(byId("data").textContent);

const indexed = (items) => new Map(items.map((item) => [item.id, item]));
export const defectsById = indexed(report.defects);
export const findingsById = indexed(report.findings);
export const warningsById = indexed(report.warnings);
export const scenariosById = indexed(report.scenarios);

export function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return groups;
}

// Whether only the baseline has this defect or finding.
export const isGone = (item) => Boolean(item.is_gone);
export const isWorse = (item) => ["new", "grown"].includes(item.change);

const findingsByDefect = grouped(report.findings, (finding) => finding.defect);

// The first is the one that the others repeat or follow from. Those that are gone come last.
export const findingsOfDefect = (defect) => [
  ...new Set([...defect.findings.map((id) => findingsById.get(id)), ...(findingsByDefect.get(defect.id) || [])]),
];

export const scenariosOf = (finding) => (finding.scenarios || []).map((id) => scenariosById.get(id)).filter(Boolean);

// In a suite, each scenario is a test.
export const isSuite = report.scenarios.some((scenario) => scenario.part_of);

const kindNames = Object.keys(report.kinds);

export function worstFindingsOf(scenarios) {
  const ids = new Set(scenarios.flatMap((scenario) => scenario.findings));
  return [...ids].map((id) => findingsById.get(id)).sort((first, second) =>
    kindNames.indexOf(first.kind) - kindNames.indexOf(second.kind) || isWorse(second) - isWorse(first));
}

// A cell of the matrix has the scenarios of one call and site, and their findings.
function cellOf(id, scenarios) {
  return { id, call: scenarios[0].call, site: scenarios[0].site, scenarios, findings: worstFindingsOf(scenarios) };
}

// One scenario stands for a cell: one that could not be judged, or else the first with the worst of the
// findings that are shown, or else one that ran.
export function scenarioFor({ scenarios }, [worst]) {
  return scenarios.find(({ outcome }) => outcome === "error") ||
    scenarios.find(({ findings }) => worst && findings.includes(worst.id)) ||
    scenarios.find(({ outcome }) => ["suppressed", "set-aside"].includes(outcome)) ||
    scenarios.find(({ aborted }) => aborted) ||
    scenarios.find(({ outcome }) => outcome === "clean") ||
    scenarios[0];
}

export const cellId = (call, site) => `${call}/${site}`;
export const cellsById = indexed(
  [...grouped(report.scenarios, ({ call, site }) => cellId(call, site))].map((entry) => cellOf(...entry)));
