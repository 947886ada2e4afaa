// The evidence for one finding: its facts, object graph, stacks and history.
import { currentState } from "address.js";
import { folded, html, pagedList } from "dom.js";
import { graph } from "graph.js";
import { selectionLink } from "links.js";
import { facts, frameList, heading, replay, stackList } from "parts.js";
import { cellId, defectsById, findingsById, isGone, report, scenariosOf } from "report.js";
import { changeBadge, counted } from "words.js";

const changeEntry = (change) => folded(
  `${change.change > 0 ? "+" : ""}${change.change}, to ${change.count}, in ${change.call || "an unknown call"}` +
    (change.folded ? "" : " (unbalanced)"),
  () => frameList(change.stack));

const history = (finding) => finding.history_note && html("div", { class: "history" },
  html("h4", {}, "history"),
  html("p", {}, finding.history_note),
  finding.history && folded(`Every retain and release (${finding.history.length})`,
    () => pagedList("plain", finding.history, changeEntry)));

function scenarioLinks(finding) {
  const scenarios = scenariosOf(finding);
  return report.scenarios.length > 1 && folded(`Seen in ${counted(scenarios.length, "scenario")}`, () =>
    pagedList("plain", scenarios, ({ id }) => selectionLink("scenario", id, {}, id)));
}

// Where a scenario is shown, its own path stands above, and the finding's may be another's.
export function evidence(finding, scenario) {
  const pairs = finding.facts.filter(([label]) =>
    !["history", "seen in"].includes(label) && !(scenario && label === "path"));
  const cause = findingsById.get(finding.caused_by);
  const causeLink = cause && selectionLink("finding", cause.id, {}, cause.title);
  const common = facts([...pairs, ["follows from", causeLink], ["id", finding.id]]);
  if (isGone(finding)) return [html("p", {}, "This is how the baseline recorded it."), common, stackList(finding.stacks)];
  const [first] = scenariosOf(finding);
  return [
    scenario && first && cellId(first.call, first.site) !== cellId(scenario.call, scenario.site) &&
      html("p", { class: "quiet" }, `Counts and stacks are from ${first.id}, the first scenario with this finding.`),
    common,
    replay((scenario || finding).replay),
    finding.graph && graph(finding.graph),
    stackList(finding.stacks),
    history(finding),
    scenarioLinks(finding),
    html("p", { class: "advice" }, report.kinds[finding.kind].advice),
  ];
}

export function defectLink(finding) {
  const defect = defectsById.get(finding.defect);
  return html("p", {}, "Defect: ", selectionLink("defect", defect.id, {}, `${defect.title} (${defect.place})`));
}

// One finding is open: that of the address, or else the preferred one. The others fold.
export function findingList(findings, buildBody, preferred = findings[0]) {
  const open = findings.find(({ id }) => id === currentState().open) || (preferred && !isGone(preferred) && preferred);
  return pagedList("findings", findings, (finding) => {
    const entry = folded([changeBadge(finding), " ", finding.title], () => buildBody(finding), finding === open);
    entry.dataset.finding = finding.id;
    return entry;
  }, findings.indexOf(open));
}

export const findingDetail = (finding) => [
  heading(changeBadge(finding), " ", finding.title),
  defectLink(finding),
  evidence(finding),
];

export const warningDetail = (warning) =>
  [heading(`Warning: ${warning.title}`), facts([...warning.facts, ["id", warning.id]]),
    replay(warning.replay), stackList(warning.stacks)];
