// The details of one scenario, and of the cell of the matrix that it stands for.
import { html, pagedList } from "dom.js";
import { defectLink, evidence, findingList } from "finding.js";
import { selectionLink } from "links.js";
import { facts, heading, replay, stackList } from "parts.js";
import { worstFindingsOf } from "report.js";
import { cellName, counted, outcomeWords, wordsFor } from "words.js";

function resultWords(scenario) {
  const [worst] = worstFindingsOf([scenario]);
  return scenario.outcome === "findings" && worst ? wordsFor("kind", worst.kind) : outcomeWords(scenario);
}

function body(name, scenario) {
  const findings = worstFindingsOf([scenario]);
  return [
    heading(`${name}: ${resultWords(scenario)}`),
    facts([["scenario", scenario.id], ["rule", scenario.rule], ["path", scenario.path],
      ["ending", scenario.ending_text], ["note", scenario.note]]),
    replay(scenario.replay),
    stackList(scenario.waiting),
    scenario.output && [html("h3", {}, "The job's output"), html("pre", {}, scenario.output)],
    findings.length > 0 && html("h3", {}, counted(findings.length, "finding")),
    findingList(findings, (finding) => [defectLink(finding), evidence(finding, scenario)]),
  ];
}

export const scenarioDetail = (scenario) => body(`Scenario ${scenario.id}`, scenario);

export function cellDetail(cell) {
  const others = cell.scenarios.filter((scenario) => scenario !== cell.scenario)
    .sort((first, second) => second.findings.length - first.findings.length);
  return [
    body(cellName(cell), cell.scenario),
    others.length > 0 && html("h3", {}, `${counted(others.length, "more scenario")} of this call and site`),
    pagedList("plain", others, (scenario) =>
      selectionLink("scenario", scenario.id, {}, `${scenario.id}: ${resultWords(scenario)}`)),
  ];
}
