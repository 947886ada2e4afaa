// The details of one scenario, and of a cell of the matrix.
import { html, pagedList } from "dom.js";
import { defectLink, evidence, findingList } from "finding.js";
import { selectionLink } from "links.js";
import { facts, heading, replay, stackList } from "parts.js";
import { scenarioFor, worstFindingsOf } from "report.js";
import { cellName, counted, outcomeWords } from "words.js";

const resultWords = (scenario, [worst] = worstFindingsOf([scenario])) =>
  (scenario.outcome === "findings" && worst ? worst.kind : outcomeWords(scenario));

// Each finding is shown with the first of the scenarios that has it.
function body(name, scenarios, findings) {
  const [scenario] = scenarios;
  const entry = (finding) => {
    const own = scenarios.find((each) => each.findings.includes(finding.id));
    return [defectLink(finding), own !== scenario && facts([["scenario", own.id], ["path", own.path]]), evidence(finding, own)];
  };
  return [
    heading(`${name}: ${resultWords(scenario, findings)}`),
    facts([["scenario", scenario.id], ["rule", scenario.rule], ["path", scenario.path],
      ["ending", scenario.ending_text], ["note", scenario.note]]),
    replay(scenario.replay),
    stackList(scenario.waiting),
    scenario.output && [html("h3", {}, "The job's output"), html("pre", {}, scenario.output)],
    findings.length > 0 && html("h3", {}, counted(findings.length, "finding")),
    findingList(findings, entry),
  ];
}

export const scenarioDetail = (scenario) => body(`Scenario ${scenario.id}`, [scenario], worstFindingsOf([scenario]));

export function cellDetail(cell, filter) {
  const findings = filter.findingsOfCell(cell);
  const first = scenarioFor(cell, findings);
  const others = cell.scenarios.filter((scenario) => scenario !== first)
    .sort((one, other) => other.findings.length - one.findings.length);
  return [
    body(cellName(cell), [first, ...others], findings),
    others.length > 0 && html("h3", {}, `${counted(others.length, "more scenario")} of this call and site`),
    pagedList("plain", others, (scenario) =>
      selectionLink("scenario", scenario.id, {}, `${scenario.id}: ${resultWords(scenario)}`)),
  ];
}
